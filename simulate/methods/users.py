"""What a user's function and a user's generator have in common as methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simulate.adapters.reading import Declared
from simulate.core.identity import added
from simulate.core.score import Probabilistic, Score
from simulate.losses import Loss, catalogue
from simulate.losses.classes import ClassLoss, LogLoss
from simulate.methods.base import CapacityGrowth, Method, Problem
from simulate.methods.reading import WithSoftmax, score_of


@dataclass(frozen=True)
class UsersFunction(Method):
    """`declared` is `Probability` or `Signed`, if the user has put one around the whole function."""

    function: Callable[..., Any]
    declared: type[Declared] | None = added(None)

    gives_users_score = True
    takes_loss = True

    @property
    def capacity_growth(self) -> CapacityGrowth:
        return CapacityGrowth.UNKNOWN

    def class_loss(self, loss: Loss | None) -> ClassLoss | None:
        return LogLoss() if isinstance(loss, catalogue.Logistic) else None

    def read(self, output: Any, problem: Problem) -> Score:
        """One output of the function."""
        if self.declared and not isinstance(output, Declared):
            output = self.declared(output if not hasattr(output, "predict") else _values_of(output, self.declared))
        score = score_of(output, problem)
        if problem.reading.has_loss and not problem.labelling.is_binary and not isinstance(score, Probabilistic):
            return WithSoftmax(score)
        return score


def _values_of(model: Any, declared: type[Declared]) -> Any:
    """The method of a fitted model that gives values of the declared kind."""
    name = "predict_proba" if hasattr(declared, "probability") else "decision_function"
    return getattr(model, name, model.predict)
