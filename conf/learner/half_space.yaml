# A half-space (exact for d ≤ 2).
_target_: simulate.learners.HalfSpace
