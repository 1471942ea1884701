# Two interleaving half circles, as in scikit-learn.
_target_: simulate.distributions.Moons
