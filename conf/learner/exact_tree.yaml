# The best tree with 3 leaves, or of depth 2 (exact).
_target_: simulate.learners.ExactTree
