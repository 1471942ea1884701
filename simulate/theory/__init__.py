"""What is known without a sweep: the theorems that cover a case, their bounds, and the limits at n = ∞."""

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
