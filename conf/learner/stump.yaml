# The stump of least weighted error (exact).
_target_: simulate.learners.Stump
