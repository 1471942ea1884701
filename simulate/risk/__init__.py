"""The true risks of a score.

Since η is known, an excess risk is an integral over X, and needs no test labels. An `Evaluator` computes it exactly
where the score and the distribution allow, and otherwise on quasi-Monte Carlo points; it returns `Risks`. A `Metric` is
any further excess, such as the Brier score's. `evaluate` offers all this for one fitted model.
"""

from simulate.risk.evaluator import Risks
from simulate.risk.metrics import Auc, Balanced, Brier, Cost, Metric, Ranking
from simulate.risk.models import evaluate
from simulate.risk.population import Reference, reference

__all__ = ["Auc", "Balanced", "Brier", "Cost", "Metric", "Ranking", "Reference", "Risks", "evaluate", "reference"]
