# A Gaussian in 10 dimensions, labelled by its radius; R* = 0.
_target_: simulate.distributions.NestedSpheres
