# (m−a)², with m = loss.target.
_target_: simulate.losses.Quadratic
