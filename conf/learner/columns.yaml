# The coordinates of X themselves (exact).
_target_: simulate.learners.Columns
