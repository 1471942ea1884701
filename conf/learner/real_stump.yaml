# A stump with a real confidence on each side (exact).
_target_: simulate.learners.RealStump
