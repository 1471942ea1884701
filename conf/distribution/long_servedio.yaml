# 21 binary features on which label noise defeats convex boosting.
_target_: simulate.distributions.LongServedio
