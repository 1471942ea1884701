# A noisy half-space in 5 of 20 uniform coordinates.
_target_: simulate.distributions.MeaseWyner
