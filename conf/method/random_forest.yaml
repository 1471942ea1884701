# A random forest whose leaves grow with n.
_target_: simulate.methods.RandomForest
