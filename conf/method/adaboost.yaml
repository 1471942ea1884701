# Greedy descent on the exponential loss.
_target_: simulate.methods.AdaBoost
