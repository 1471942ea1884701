"""What every method offers."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from simulate.adapters.reading import UNDECIDED, Reading
from simulate.adapters.recipe import Recipe, recipes_in
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats
from simulate.core.classes import ANY_NUMBER, TWO_CLASSES, Classes
from simulate.core.errors import InputError
from simulate.core.power_law import PowerLaw
from simulate.core.score import Score
from simulate.core.trust import acts_as, is_built_in
from simulate.learners import Learner, Stump
from simulate.learners.base import Search, known_facts
from simulate.losses import Exponential, Loss
from simulate.losses.classes import ClassLoss

Remarks: TypeAlias = Mapping[str, float | bool | str]
Stops: TypeAlias = Collection[int] | None
NO_SCHEDULE = "fixed"
"""The `schedule` of a method that has no power law in n. It is a column's text, and names nothing in a sentence."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A weighted sample and the parts to fit it with. A method ignores the parts that it does not use.

    Parameters
    ----------
    X, y, mass : the points, their labels ±1, and positive masses that sum to 1.
    learner, loss, rng : the parts, and the only random numbers to use.
    rounds : the stopping time; 0 unless the method has rounds.
    size : n, where a row stands for mass·n equal points.
    labelling : how labels and scores look. With more than two classes, labels are 0 to K−1.
    stops : the only stopping times that will be asked for; None if any may be.
    reading : how the pilot has decided to read the scores of outside code.
    """

    X: Floats
    y: Floats
    mass: Floats
    learner: Learner = field(default_factory=Stump)
    loss: Loss = field(default_factory=Exponential)
    rounds: int = 0
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    size: int | None = None
    labelling: Classes = TWO_CLASSES
    stops: Stops = None
    reading: Reading = UNDECIDED

    @property
    def n(self) -> int:
        """The sample size, which power laws in n take."""
        return len(self.y) if self.size is None else self.size

    @property
    def counts(self) -> Floats | None:
        """How many points each row stands for; None if each is one."""
        return None if self.size is None else self.size * self.mass

    def search(self) -> Search:
        """The learner's search, prepared for this sample."""
        if self.size is None or not known_facts(self.learner, self.X.shape[1]).counts:
            return self.learner.prepare(self.X, self.rng)
        return self.learner.prepare_counts(self.X, self.size * self.mass, self.rng)


def uniform(n: int) -> Floats:
    """The masses of an ordinary sample."""
    return np.full(n, 1 / n)


class Model(Protocol):
    """The outcome of a fit. `t` is a stopping time, or None for all of the fit."""

    def score(self, t: int | None = None) -> Score: ...

    def notes(self, t: int | None = None) -> Remarks:
        """Columns for the results table, such as a certificate or the reason for an early stop."""


@checks_types
@dataclass(frozen=True, eq=False)
class Fitted:
    """The model of a method without rounds.

    Parameters
    ----------
    function : the score, from rows of X to numbers; it predicts +1 above 0. If it has a method `probability(X)`, that
        is its p̂.
    remarks : further columns for the results.
    """

    function: Score
    remarks: Remarks = field(default_factory=dict)

    def score(self, t: int | None = None) -> Score:
        return self.function

    def notes(self, t: int | None = None) -> Remarks:
        return self.remarks


class CapacityGrowth(Enum):
    """How the capacity of a curve's models depends on n, as far as its parts say."""

    FIXED = "it does not"
    FIXED_PARAMETERS = "no parameter does, but a model may still grow with its sample"
    UNKNOWN = "its code may look at n"
    GROWING = "it grows"


def has_power_laws(value: Any) -> bool:
    """Whether any parameter, however deep, is a power law in n."""
    if isinstance(value, PowerLaw):
        return any(value.order)
    if isinstance(value, Recipe):
        return has_power_laws([*value.parameters.values(), *value.arguments])
    if isinstance(value, list | tuple):
        return any(map(has_power_laws, value))
    is_ours = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return is_ours and any(has_power_laws(getattr(value, field.name)) for field in dataclasses.fields(value))


class Method(ABC):
    """A learning rule.

    Attributes
    ----------
    default_learner, default_loss : None where it uses no such part.
    has_rounds : whether `fit` uses `problem.rounds`, so that the schedules apply. If it then returns a `Fitted`, it
        is fitted again for each t. A subclass of `Boost` gets every t from one fit.
    max_classes : the most classes that it takes; by default any number. With 2, its labels are always ±1.
    """

    default_learner: ClassVar[Learner | None] = None
    default_loss: ClassVar[Loss | None] = None
    base_class: ClassVar[Learner | None] = None
    """For a method that takes no learner, one whose span holds all its scores."""
    takes_loss: ClassVar[bool] = False
    """Whether it has no loss of its own, but may be given one, on whose scale its score then is."""
    has_rounds: ClassVar[bool] = False
    max_classes: ClassVar[float] = ANY_NUMBER

    @property
    def is_boosting(self) -> bool:
        """Whether its path has steps and base functions."""
        return False

    @abstractmethod
    def fit(self, problem: Problem) -> Model: ...

    @property
    def schedule(self) -> str:
        """How the capacity of a method without rounds depends on n."""
        return NO_SCHEDULE

    @property
    def capacity_growth(self) -> CapacityGrowth:
        """What its own parameters say of that, whatever the rounds and the learner."""
        if has_power_laws(self):
            return CapacityGrowth.GROWING
        if is_built_in(type(self)):
            return CapacityGrowth.FIXED_PARAMETERS
        return CapacityGrowth.UNKNOWN

    @property
    def fills_span(self) -> bool:
        """Whether its models, without any rounds, come to range over the whole span of the base class as n grows."""
        return False

    @property
    def overridden(self) -> list[str]:
        """The parameters that were given to a classifier inside, and that the schedules set anew."""
        return []

    @property
    def nearest_vote(self) -> PowerLaw | None:
        """k, if the method is a plain vote of the k nearest neighbours."""
        return None

    @property
    def takes_weights(self) -> bool:
        """Whether it passes a row's count on to another library's classifier, as its `sample_weight`."""
        return False

    @property
    def gives_users_score(self) -> bool:
        """Whether its score is one that a user's code made, and so may be on any scale."""
        return not is_built_in(type(self))

    def class_loss(self, loss: Loss | None) -> ClassLoss | None:
        """What it minimises with more than two classes, given the case's loss; None if that is unknown."""
        return None

    @property
    def for_two_classes(self) -> "Method":
        """The binary method that it is on the labels ±1."""
        return self

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:  # noqa: B027
        """Raise InputError if the method cannot work with these parts."""

    def check_size(self, n: int, d: int) -> None:  # noqa: B027
        """Raise InputError if a sample of this shape is beyond the method."""

    def check_fit(self, model: Model, X: Floats) -> None:  # noqa: B027
        """Raise UnreadableError unless each shortcut through a library's model gives that model's answers at X."""

    def recipes(self, n: int) -> list[Recipe]:
        """Those of the user's estimators that it copies for a sample of this size."""
        return list(recipes_in(self))

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        """Why the method cannot take a sample as counts, or nothing if it can.

        On a finite support it then gets a `Problem` with a row for each point and label, and must depend only on
        the masses and on `problem.n`.
        """
        return f"{type(self).__name__} needs the points"

    def on_population(self) -> "Method | None":
        """The method as it acts at n = ∞, or None if that is unknown.

        It is then given each point with both labels, so its `fit` must use `problem.mass`.
        """
        return None

    def seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        """A rough time for one fit, which only orders and batches the work."""
        return self.nominal_seconds(n, d, rounds, learner, loss)

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        # Frozen: it sizes population samples and leaves out expensive fits, so stored numbers depend on it. Improve
        # `seconds` instead.
        return 0.01 + 1e-5 * n * d

    def memory(self, n: int, d: int, rounds: int) -> float:
        """Bytes that a fit holds, beyond the sample and the learner."""
        return 100.0 * n + 500.0 * rounds

    def _require_own_loss(self, loss: Loss, instead: str) -> None:
        if not acts_as(loss, type(self.default_loss)):
            raise InputError(
                f"loss: {type(self).__name__} minimises the {type(self.default_loss).__name__} loss, not "
                f"{type(loss).__name__}. Leave loss out, or use {instead}"
            )


def learner_obstacle(learner: Learner, d: int) -> str:
    if known_facts(learner, d).counts:
        return ""
    return f"the learner {type(learner).__name__} needs the points"


def require_smooth(loss: Loss, purpose: str, *, convex: bool = True) -> None:
    """Refuse a loss that descent along its gradient cannot minimise, or whose minimiser is of no use."""
    problems = [
        (loss.is_calibrated is False, "is not calibrated, so minimising it need not classify well"),
        (not loss.is_differentiable, "is not differentiable, and descent can stall at its kink"),
        (convex and not loss.is_convex, "is not convex, so a stationary point need not be a minimum"),
    ]
    for found, problem in problems:
        if found:
            raise InputError(
                f"loss: {type(loss).__name__} cannot be used for {purpose}: it {problem}. Choose exponential, "
                "capped_exponential, logistic, quadratic or truncated_quadratic; the hinge is method=svm"
            )
