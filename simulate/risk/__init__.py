"""The true risks of a score."""

from simulate.risk.evaluator import Risks
from simulate.risk.metrics import Brier, Cost, Metric
from simulate.risk.models import evaluate
from simulate.risk.population import Reference, reference

__all__ = ["Brier", "Cost", "Metric", "Reference", "Risks", "evaluate", "reference"]
