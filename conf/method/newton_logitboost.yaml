# Friedman, Hastie and Tibshirani's LogitBoost: Newton steps by least-squares stumps or trees.
_target_: simulate.methods.NewtonLogitBoost
