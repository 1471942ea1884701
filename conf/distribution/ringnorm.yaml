# A narrow Gaussian inside a wide one, in 20 dimensions.
_target_: simulate.distributions.Ringnorm
