# max(0, m−a)², with m = loss.target.
_target_: simulate.losses.TruncatedQuadratic
