# Your own vectorised function loss.phi.
_target_: simulate.losses.FunctionLoss
