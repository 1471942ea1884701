# Two Gaussians to a class in the plane.
_target_: simulate.distributions.Ripley
