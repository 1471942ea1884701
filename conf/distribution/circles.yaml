# A small circle inside a large one, as in scikit-learn.
_target_: simulate.distributions.Circles
