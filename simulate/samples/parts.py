"""The four parts of a fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulate.core.arrays import Floats
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.errors import InputError
from simulate.core.seeds import seed_of
from simulate.core.trust import is_built_in
from simulate.distributions import Distribution
from simulate.distributions.scenario import Scenario
from simulate.learners import Columns, Learner, RealStump, Stump
from simulate.losses import Exponential, Loss
from simulate.losses.classes import ClassLoss
from simulate.methods import Boost, Method, Problem, RealAdaBoost
from simulate.methods.base import Fitted, Model, Stops
from simulate.methods.one_vs_rest import OneVsRest
from simulate.methods.samme import Samme
from simulate.outside.models import Decisions
from simulate.outside.scales import on_its_scale


@dataclass(frozen=True, eq=False)
class Parts:
    """A learner or loss that the method does not use is None."""

    distribution: Distribution
    method: Method
    learner: Learner | None
    loss: Loss | None

    @cached_property
    def stream(self) -> int:
        """The distribution's share in the seed of a sample."""
        return seed_of(self.distribution)

    @property
    def revision(self) -> int:
        """A bit for each correction that has changed the rows of such parts."""
        is_searched = isinstance(self.method, Boost) and not isinstance(self.method, RealAdaBoost)
        corrections = [
            is_searched and isinstance(self.learner, Columns | RealStump),  # an infinite step where h is partly zero
            self.shares_test_points,
            isinstance(self.method, Samme | OneVsRest) or not self._is_binary,  # the columns of several classes
        ]
        return sum(2**bit for bit, applies in enumerate(corrections) if applies)

    @property
    def _is_binary(self) -> bool:
        """A law that moves is not asked."""
        return self.scenario.fixed is None or self.scenario.fixed.test.labelling.is_binary

    @property
    def acting_method(self) -> Method:
        """The method, or the binary one that it amounts to on two labels."""
        if self._is_binary:
            return self.method.for_two_classes
        return self.method

    def loss_for(self, labelling: Classes) -> Loss | ClassLoss | None:
        """The loss whose risk is the φ-risk."""
        if labelling.is_binary:
            return self.loss or self.method.for_two_classes.default_loss
        return self.method.class_loss(self.loss)

    @property
    def at_infinity(self) -> Method | None:
        """The method that is fitted to P itself, if there is one that takes its classes."""
        method = self.method.on_population()
        if method is None or self._is_binary:
            return method and method.for_two_classes
        return method if method.max_classes > 2 else None

    @cached_property
    def shares_test_points(self) -> bool:
        """Whether one set serves a whole replicate. It cannot if the law moves, and need not if risks are exact."""
        laws = self.scenario.fixed
        return laws is not None and laws.test.support is None and (self.learner is None or laws.test.d > 2)

    @cached_property
    def scenario(self) -> Scenario:
        return Scenario(self.distribution, two_labels=self.method.max_classes == 2)

    @property
    def fitting(self) -> tuple[Learner, Loss]:
        """The learner and the loss, with stand-ins where the method ignores them."""
        return self.learner or self.method.base_class or Stump(), self.loss or Exponential()

    def at(self, n: int) -> "Parts":
        """With the plain law that judges at this n, for questions of shape, cost and risk."""
        law = self.scenario.at(n).test
        if law is self.distribution:
            return self
        return replace(self, distribution=law)

    def fit(
        self,
        X: Floats,
        y: Floats,
        mass: Floats,
        rounds: int,
        rng: np.random.Generator,
        size: int | None = None,
        labelling: Classes = TWO_CLASSES,
        stops: Stops = None,
    ) -> Model:
        def to(labels: Floats) -> Model:
            data = (X, labels, mass)
            if not is_built_in(type(self.method)):  # which may overwrite them
                data = (X.copy(), labels.copy(), mass.copy())
            model = self.method.fit(Problem(*data, *self.fitting, rounds, rng, size, labelling, stops))
            if not (hasattr(model, "score") and hasattr(model, "notes")):
                raise TypeError(f"{type(self.method).__name__}.fit must return Fitted(score), not {model!r:.80}")
            return model

        model = to(y)
        if isinstance(model, Fitted) and self._has_unknown_scale(model):
            return replace(model, function=on_its_scale(model.function, labelling, X, y, lambda: to(-y).score()))
        return model

    def _has_unknown_scale(self, model: Fitted) -> bool:
        """Whether the score is a user's or a stranger's, to which no loss gives a meaning."""
        return self.loss is None and (self.method.gives_users_score or isinstance(model.function, Decisions))

    def memory(self, n: int, d: int, rounds: int) -> float:
        """Peak bytes of a fit to n rows: the sample and its copies, the learner's tables and the method's own."""
        return 24.0 * n * d + self.method.memory(n, d, rounds) + (self.learner.memory(n, d) if self.learner else 0)

    def require_boosting(self, purpose: str) -> None:
        if not self.method.is_boosting:
            raise InputError(f"method: {purpose} needs a boosting method, not {type(self.method).__name__}")
