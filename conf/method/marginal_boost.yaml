# AdaBoost*, which comes within method.nu of the maximum margin.
_target_: simulate.methods.MarginalBoost
