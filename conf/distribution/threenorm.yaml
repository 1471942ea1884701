# Two Gaussians against a third, in 20 dimensions.
_target_: simulate.distributions.Threenorm
