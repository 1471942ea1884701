# Greedy descent on the quadratic loss.
_target_: simulate.methods.L2Boost
