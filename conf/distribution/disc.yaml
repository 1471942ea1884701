# A noisy disc in the unit square.
_target_: simulate.distributions.Disc
