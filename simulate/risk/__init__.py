"""The true risks of a score."""

from simulate.risk.evaluator import Evaluator, Risks, evaluate

__all__ = ["Evaluator", "Risks", "evaluate"]
