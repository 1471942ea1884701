"""What is proved: which theorem covers a case, and the bounds on training and generalisation error."""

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
