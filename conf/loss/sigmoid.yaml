# 1 − tanh a, which is not convex.
_target_: simulate.losses.Sigmoid
