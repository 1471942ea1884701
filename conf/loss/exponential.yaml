# exp(−a).
_target_: simulate.losses.Exponential
