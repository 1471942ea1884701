"""A binary method for each class against the rest."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import cast

import numpy as np

from simulate.adapters.scores import left_unchanged
from simulate.core.arrays import Bools, Floats, floats
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.errors import require
from simulate.core.score import Probabilistic, Ranked, Score
from simulate.core.trust import vouches
from simulate.core.typed import normalised
from simulate.learners import Learner
from simulate.losses import Loss
from simulate.losses.classes import ClassLoss, EachAgainstRest
from simulate.methods.adapter import as_method
from simulate.methods.base import Fitted, Method, Model, Problem, Remarks
from simulate.methods.boosting import AdaBoost
from simulate.methods.path import Path
from simulate.methods.reading import fit_and_read
from simulate.methods.wrapper import Wrapper


@dataclass(frozen=True, eq=False)
class _Joining:
    """How the scores of the classes that the sample holds make one score."""

    labelling: Classes
    is_present: Bools
    loss: Loss | None

    def joined(self, columns: Sequence[Floats]) -> Floats:
        """A class that the sample lacks stands below all the others."""
        table = np.tile(np.min(columns, axis=0)[:, None] - 1, len(self.is_present))
        table[:, self.is_present] = np.transpose(columns)
        return self.labelling.from_columns(table)

    def score(self, scores: Sequence[Score]) -> Score:
        has_link = self.loss is not None and self.loss.probability(0.0) is not None
        has_shares = has_link or all(isinstance(score, Probabilistic) for score in scores)
        if has_shares and not self.labelling.is_binary:
            return _WithShares(self, scores)
        return _Joined(self, scores)


@dataclass(frozen=True, eq=False)
class _Joined:
    joining: _Joining
    scores: Sequence[Score]

    def __call__(self, X: Floats) -> Floats:
        return self.joining.joined([f.ranks(X) if isinstance(f, Ranked) else f(X.copy()) for f in self.scores])

    @property
    def counts_costs(self) -> bool:
        return any(getattr(f, "counts_costs", False) for f in self.scores)


class _WithShares(_Joined):
    def probability(self, X: Floats) -> Floats:
        """Each class's own p̂, scaled to sum to 1."""
        link = cast(Loss, self.joining.loss)
        own = [f.probability(X) if isinstance(f, Probabilistic) else link.probability(f(X)) for f in self.scores]
        table = np.zeros((len(X), len(self.joining.is_present)))
        table[:, self.joining.is_present] = floats(own).T + 1e-300
        return floats(table / table.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class _Paths(Path):
    """Its notes, and any steps and errors, are those of the class whose fit ran longest."""

    paths: Sequence[Path]
    joining: _Joining

    @property
    def _longest(self) -> Path:
        return max(self.paths, key=lambda path: (path.length, not path.notes().get("stopped")))

    length = property(attrgetter("_longest.length"))
    steps = property(attrgetter("_longest.steps"))
    errors = property(attrgetter("_longest.errors"))

    def notes(self, t: int | None = None) -> Remarks:
        return self._longest.notes(t)

    def score(self, t: int | None = None) -> Score:
        return self.joining.score([path.score(t) for path in self.paths])

    def first(self, t: int) -> "_Paths":
        return _Paths([path.first(t) for path in self.paths], self.joining)

    def staged(self, X: Floats) -> Iterator[Floats]:
        stages = [itertools.chain(path.staged(X), itertools.repeat(path.score()(X.copy()))) for path in self.paths]
        return map(self.joining.joined, itertools.islice(zip(*stages, strict=False), self.length))


@dataclass(frozen=True)
class OneVsRest(Wrapper):
    """A binary method for each class against the rest. The class with the largest score is predicted.

    Parameters
    ----------
    method : any binary method or classifier. Its learner, its loss and its rounds are this one's.
    """

    method: Method = field(default_factory=AdaBoost)

    nearest_vote = None  # it takes a vote for each class

    def __post_init__(self) -> None:
        method = as_method(self.method)
        require(method, "method", "a method such as AdaBoost(). For a learner, use Setup(OneVsRest(…), …)", self.method)
        object.__setattr__(self, "method", normalised(method))

    def fit(self, problem: Problem) -> Model:
        classes = problem.labelling.indices(problem.y)
        is_present = np.bincount(classes, minlength=problem.labelling.count) > 0
        has_loss = self.default_loss or problem.reading.has_loss
        joining = _Joining(problem.labelling, is_present, problem.loss if has_loss else None)

        def against_the_rest(k: int) -> Model:
            y = np.where(classes == k, 1.0, -1.0)
            return fit_and_read(self.method, replace(problem, y=y, labelling=TWO_CLASSES))

        first, *others = np.flatnonzero(is_present).tolist()
        models = [against_the_rest(first)]
        with left_unchanged(models[0].score(), problem.X):
            models += map(against_the_rest, others)
        if all(isinstance(model, Path) for model in models):
            return _Paths(cast(list[Path], models), joining)
        notes = [model.notes() for model in models]
        remarks = {}
        if "converged" in notes[0]:
            remarks["converged"] = all(own["converged"] for own in notes)
        return Fitted(joining.score([model.score() for model in models]), remarks)

    def class_loss(self, loss: Loss | None) -> ClassLoss | None:
        return None if loss is None else EachAgainstRest(loss)

    @property
    def for_two_classes(self) -> Method:
        """One against the other is the method itself."""
        return self.method.for_two_classes

    def counts_obstacle(self, learner: Learner, d: int, *, on_line: bool) -> str:
        if on_line:
            return "one against the rest takes counts only on a finite support"
        if not vouches(self.method, "counts_obstacle"):
            return f"{type(self.method).__name__} is not known to depend on the sample through its counts alone"
        return self.method.counts_obstacle(learner, d, on_line=False)

    def on_population(self) -> Method | None:
        if vouches(self.method, "on_population", "fit") and (method := self.method.on_population()) is not None:
            return replace(self, method=method)
        return None

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 4 * self.method.nominal_seconds(n, d, rounds, learner, loss)

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 2 * self.method.memory(n, d, rounds)
