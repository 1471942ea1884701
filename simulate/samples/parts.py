"""The four parts of a fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulate.adapters.reading import UNDECIDED, Reading
from simulate.adapters.recipe import recipes_in
from simulate.core.arrays import Floats
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.errors import InputError
from simulate.core.identity import unkeyed
from simulate.core.seeds import seed_of
from simulate.distributions import Distribution
from simulate.distributions.scenario import Scenario
from simulate.learners import Columns, Learner, RealStump, Stump
from simulate.losses import Exponential, Loss
from simulate.losses.classes import ClassLoss
from simulate.methods import Boost, Method, Problem, RealAdaBoost
from simulate.methods.base import Model, Stops
from simulate.methods.one_vs_rest import OneVsRest
from simulate.methods.reading import fit_and_read
from simulate.methods.samme import Samme
from simulate.pilot import SIZE, Pilot, decide, needs_pilot


@dataclass(frozen=True, eq=False)
class Parts:
    """A learner or loss that the method does not use is None."""

    distribution: Distribution
    method: Method
    learner: Learner | None
    loss: Loss | None
    reading: Reading | None = unkeyed(None)
    """How its outside code is read. It is the one thing that changes: a run sets it, from the pilot, before any fit."""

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
            not self._is_binary and any(recipe.names_classes for recipe in recipes_in(self.method)),  # a missing class
        ]
        return sum(2**bit for bit, applies in enumerate(corrections) if applies)

    @property
    def _is_binary(self) -> bool:
        """A distribution that moves is not asked."""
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
        """Whether one set serves a whole replicate.

        It cannot if the distribution moves, and need not if risks are exact.
        """
        distributions = self.scenario.fixed
        return (
            distributions is not None
            and distributions.test.support is None
            and (self.learner is None or distributions.test.d > 2)
        )

    @cached_property
    def scenario(self) -> Scenario:
        return Scenario(self.distribution, two_labels=self.method.max_classes == 2)

    @property
    def fitting(self) -> tuple[Learner, Loss]:
        """The learner and the loss, with stand-ins where the method ignores them."""
        return self.learner or self.method.base_class or Stump(), self.loss or Exponential()

    def at(self, n: int) -> "Parts":
        """With the plain distribution that judges at this n, for questions of shape, cost and risk."""
        distribution = self.scenario.at(n).test
        if distribution is self.distribution:
            return self
        return replace(self, distribution=distribution)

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
        if self.reading is None and needs_pilot(self.method, self.learner):  # for a fit that is part of no run
            n = size or len(y)
            self.follow(decide(self.pilot(n if size is None else min(n, SIZE), rounds, n)))
        problem = Problem(X, y, mass, *self.fitting, rounds, rng, size, labelling, stops, self.reading or UNDECIDED)
        return fit_and_read(self.method, problem)

    def pilot(self, n: int, rounds: int, at: int) -> Pilot:
        """With samples of n points from the distribution that it has at size `at`."""
        P = self.scenario.at(at).train
        return Pilot(self.method, *self.fitting, P, n, rounds, has_loss=self.loss is not None)

    def follow(self, reading: Reading | None) -> None:
        object.__setattr__(self, "reading", reading)

    def memory(self, n: int, d: int, rounds: int) -> float:
        """Peak bytes of a fit to n rows: the sample and its copies, the learner's tables and the method's own."""
        return 24.0 * n * d + self.method.memory(n, d, rounds) + (self.learner.memory(n, d) if self.learner else 0)

    def require_boosting(self, purpose: str) -> None:
        if not self.method.is_boosting:
            raise InputError(f"method: {purpose} needs a boosting method, not {type(self.method).__name__}")
