"""The true risks of a score."""

from simulate.risk.evaluator import Risks, evaluate
from simulate.risk.population import Reference, reference

__all__ = ["Reference", "Risks", "evaluate", "reference"]
