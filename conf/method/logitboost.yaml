# Greedy descent on the logistic loss.
_target_: simulate.methods.LogitBoost
