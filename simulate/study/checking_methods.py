"""Finding the usual mistakes in a method, before a study turns them into plausible numbers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from simulate.adapters.reading import UNDECIDED, UnreadableError
from simulate.config.parts import name_of, parts_of
from simulate.core.arrays import Floats, floats
from simulate.core.seeds import call_seeded
from simulate.distributions import Distribution, Twonorm
from simulate.methods.base import Model, Problem, uniform
from simulate.methods.reading import fit_and_read
from simulate.pilot import decide
from simulate.samples.parts import Parts
from simulate.study.checking import SIZE, raise_any, sending_problems

ROUNDS = 12


def check_method(method: Any, learner: Any = None, loss: Any = None, distribution: Distribution | None = None) -> None:
    """Raise InputError with each mistake that is found.

    It runs the pilot that a study would run. It also checks that a fit leaves its sample alone, repeats under one seed,
    carries nothing over, survives a sample of one class, beats chance, and uses rounds if and only if it declares them.

    Parameters
    ----------
    method, learner, loss : as for `Setup`.
    distribution : on which to try it; by default two Gaussians in the plane.
    """
    parts = parts_of(Twonorm(2) if distribution is None else distribution, method, learner, loss)
    name, P = name_of(method), parts.at(SIZE).distribution
    P.labelling.require_suited(parts.method, f"method: {name}", "Wrap it in OneVsRest")
    raise_any(name, _problems(parts, P))


class _Bench:
    """One sample to fit a method to, and one to judge it on."""

    def __init__(self, parts: Parts, P: Distribution) -> None:
        self.parts, self.P = parts, P
        self.X, self.y = P.sample(SIZE, np.random.default_rng(SIZE))
        self.test, self.labels = P.sample(2000, np.random.default_rng(2000))
        self.rounds = ROUNDS if parts.method.has_rounds else 0

    def posed(self, X: Floats, y: Floats, rounds: int) -> Problem:
        sample = X.copy(), y.copy(), uniform(len(y))
        reading = self.parts.reading or UNDECIDED
        return Problem(*sample, *self.parts.fitting, rounds, labelling=self.P.labelling, reading=reading)

    def solve(self, problem: Problem) -> Model:
        return call_seeded(partial(fit_and_read, self.parts.method, problem), 0)

    def fit(self, rounds: int) -> Model:
        return self.solve(self.posed(self.X, self.y, rounds))

    def scores(self, model: Model, t: int | None = None) -> Floats:
        return floats(model.score(t)(self.test.copy()))


def _problems(parts: Parts, P: Distribution) -> Iterator[str]:
    parts.method.check_parts(*parts.fitting, P.d)
    bench = _Bench(parts, P)
    X, y = bench.X, bench.y
    try:
        parts.follow(decide(parts.pilot(SIZE, bench.rounds, SIZE)))
    except (UnreadableError, FloatingPointError, TypeError, ValueError) as mistake:
        yield str(mistake)
        return
    problem = bench.posed(X, y, bench.rounds)
    parts.method.fit(problem)
    model = bench.fit(bench.rounds)
    f = bench.scores(model)
    if not all(map(np.array_equal, (problem.X, problem.y, problem.mass), (X, y, uniform(len(y))))):
        yield "fit changes its sample: work on a copy"
    if not np.allclose(model.score()(bench.test[:7].copy()), f[:7]):
        yield "the score at a point depends on the other rows, or on chance"
    bench.solve(bench.posed(X[:40], y[40:80], bench.rounds))
    if not np.allclose(bench.scores(model), f):
        yield "a later fit changes an earlier model: keep what is fitted in the score, and not in the method"
    again = bench.fit(bench.rounds)
    if not np.allclose(bench.scores(again), f):
        yield "two fits to one sample differ: draw only from problem.rng, and keep nothing between fits"
    else:  # these checks compare fits
        yield from _round_problems(bench, again)
    yield from _sign_problems(P, f, bench.labels)
    yield from _one_class_problems(bench)
    yield from sending_problems(parts.method)


def _round_problems(bench: _Bench, model: Model) -> Iterator[str]:
    """`model` is the latest fit with the bench's own rounds."""
    scores = bench.scores
    if not bench.rounds:
        if not np.allclose(scores(bench.fit(ROUNDS)), scores(model)):
            yield "it uses problem.rounds, which is 0 unless it subclasses Boost or sets has_rounds = True"
    elif np.allclose(scores(bench.fit(2)), scores(model)) and not model.notes().get("stopped"):
        yield f"it declares has_rounds, but 2 rounds and {ROUNDS} give the same model"


def _sign_problems(P: Distribution, f: Floats, labels: Floats) -> Iterator[str]:
    """Whether the scores f are read as they are meant."""
    error = np.mean(P.labelling.predict(f) != labels)
    if not P.labelling.is_binary:
        if error > 1.05 - 1 / P.n_classes:
            yield f"it errs {error:.0%} of the time, which is worse than chance: the largest score is predicted"
    elif error > 0.55 or (Twonorm(2) == P and error > 0.3):
        yield (
            f"it errs {error:.0%} of the time, where R* is {P.bayes_risk:.0%}: labels are ±1, and a score above 0 "
            "says +1"
        )


def _one_class_problems(bench: _Bench) -> Iterator[str]:
    for label in bench.P.labelling.labels[:2]:
        try:
            bench.scores(bench.solve(bench.posed(bench.X[:3], np.full(3, label), bench.rounds)))
        except Exception as failure:
            yield f"it fails on a small sample of one class, as a sweep will meet: {type(failure).__name__}: {failure}"
            return
