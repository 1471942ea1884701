"""The true risks of a score."""

from simulate.risk.evaluator import Risks
from simulate.risk.metrics import Auc, Balanced, Brier, Cost, Metric, Ranking
from simulate.risk.models import evaluate
from simulate.risk.population import Reference, reference

__all__ = ["Auc", "Balanced", "Brier", "Cost", "Metric", "Ranking", "Reference", "Risks", "evaluate", "reference"]
