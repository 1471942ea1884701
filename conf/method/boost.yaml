# Greedy descent on any differentiable, convex, calibrated loss.
_target_: simulate.methods.Boost
