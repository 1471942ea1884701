# Adds least-squares stumps or trees under the exponential weights.
_target_: simulate.methods.GentleAdaBoost
