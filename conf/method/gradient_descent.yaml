# A linear score, by gradient descent from zero.
_target_: simulate.methods.GradientDescent
