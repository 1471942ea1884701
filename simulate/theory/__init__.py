"""What can be known of a curve at n = ∞.

A `LimitMethod` is one way to compute the limit of a curve, such as solving for the best score in the span of the base
learner. It says which jobs to run, and reads a `LimitInterval` from their rows. Where several apply, their intervals
are intersected. `large_n` runs real samples far beyond the sweep, to check a limit or to stand in for one, and
`coverage` says which theorem covers a case.
"""

from simulate.methods.max_margin import MaxMargin, max_l1_margin, max_l2_margin
from simulate.theory.bounds import (
    TrainingBounds,
    margin_bound,
    margin_distribution,
    training_bounds,
    vc_bound,
    vc_dimension,
)

__all__ = [
    "MaxMargin",
    "TrainingBounds",
    "margin_bound",
    "margin_distribution",
    "max_l1_margin",
    "max_l2_margin",
    "training_bounds",
    "vc_bound",
    "vc_dimension",
]
