"""Finding the usual mistakes in a distribution or a method, before a study turns them into plausible numbers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError
from simulate.core.seeds import globals_kept, seed_globals
from simulate.distributions import Distribution, Twonorm
from simulate.distributions.scenario import Scenario
from simulate.methods import Fitted, Problem
from simulate.methods.base import Model, uniform
from simulate.outside.sending import obstacle_to_sending
from simulate.samples.parts import Parts
from simulate.study.parts import as_part, parts_of

DRAWS = 2**15
SURE = float(ndtri(1 - 1e-7))
"""Standard errors beyond which a difference is not chance."""


def _report(name: str, checks: Iterator[str]) -> None:
    problems = []
    with globals_kept():
        try:
            for problem in checks:
                problems.append(problem)
        except Exception as error:
            raise InputError(
                "\n- ".join([f"{name} fails:", *problems, f"it raised {type(error).__name__}: {error}"])
            ) from error
    if problems:
        raise InputError("\n- ".join([f"{name} fails:", *problems]))


def check_distribution(distribution: Distribution) -> None:
    """Raise InputError with each mistake that is found.

    It checks the shapes and the range of η, that draws come from the given generator, that η is a function of each
    row alone, and that labels, R*, the support and any box masses agree with η.

    Parameters
    ----------
    distribution : the object to check.
    """
    laws = Scenario(as_part(distribution, "distribution"), two_labels=True).at(200)
    for law in {id(law): law for law in laws}.values():
        _report(type(law).__name__, _distribution_problems(law))


def _distribution_problems(P: Distribution) -> Iterator[str]:
    def drawn(seed: int, n: int = 64) -> tuple[Floats, Floats]:
        return P.sample(n, np.random.default_rng(seed))

    X, y = drawn(0, max(min(DRAWS, 2**24 // P.d), 64))
    kept = X.copy()
    eta = floats(P.eta(X))
    P.labelling.require_eta(eta, len(X))
    if not np.array_equal(X, kept):
        yield "eta changes X: work on a copy"
    X = kept
    if not np.array_equal(drawn(1)[0], drawn(1)[0]):
        yield "one seed gives two samples: draw only from the generator that is given"
    elif np.array_equal(drawn(1)[0], drawn(2)[0]) and len(np.unique(X, axis=0)) > 1:
        yield "two seeds give one sample: draw from the generator that is given, and do not seed your own"
    if not np.allclose(np.r_[P.eta(X[:1].copy()), P.eta(X[1:50].copy())], eta[:50]):
        yield "η at a point depends on the other rows, or on chance: it must be a function of each row alone"
    classes = P.labelling
    table = classes.columns(eta)
    if not np.isin(y, (-1, 1) if classes.is_binary else range(classes.count)).all():
        if classes.is_binary:
            yield "labels must be −1 and +1"
        else:
            yield f"labels must be 0 to {classes.count - 1}"
    elif any(
        _differs(((classes.indices(y) == k) - own) * side, 0.0)
        for k, own in enumerate(table.T)
        for side in (own > 0.5, own <= 0.5)
    ):
        yield "the labels from sample do not follow η"
    if _differs(least := 1 - table.max(axis=1), P.bayes_risk, P.bayes_risk_se):
        yield f"bayes_risk is {P.bayes_risk:.4g}, but E(1 − max η) over its draws is {least.mean():.4g}"
    median = np.median(X[:, 0])
    even = P.rows(P.test_points(len(X), np.random.default_rng(3)))
    if _differs(floats(X[:, 0] <= median), float(np.mean(even[:, 0] <= median)), 0.5 / np.sqrt(len(X))):
        yield "draw and from_uniform give different laws"
    if P.support is not None and _differs(
        table[:, 0], float(P.support[1] @ classes.columns(P.eta(P.support[0]))[:, 0])
    ):
        yield "the masses of support do not agree with its draws"
    edges = [
        np.r_[-np.inf, np.unique(np.quantile(column, [0.2, 0.45, 0.7], method="lower")), np.inf] for column in X.T[:2]
    ]
    if P.d <= 2 and P.support is None and (masses := P.box_masses(edges)) is not None:
        cell = np.ravel_multi_index(
            [np.searchsorted(side[1:-1], x) for side, x in zip(edges, X.T, strict=True)], masses[0].shape
        )
        pairs = (
            (weights * (cell == k), mass)
            for weights, m in zip((eta, 1 - eta), masses, strict=True)
            for k, mass in enumerate(m.flat)
        )
        if any(_differs(values, mass) for values, mass in pairs):
            yield (
                "box_masses does not agree with η and the draws: a subclass that changes either must give its own, or "
                "None"
            )
    yield from _travels(P)


def _differs(values: Floats, claimed: float, error: float = 0.0) -> bool:
    return bool(
        abs(values.mean() - claimed) > SURE * np.hypot(values.std() / np.sqrt(len(values)), error) + 20 / len(values)
    )


def _travels(part: object) -> Iterator[str]:
    if obstacle := obstacle_to_sending(part):
        yield f"it cannot be sent to a worker: {obstacle}"


def check_method(method: Any, learner: Any = None, loss: Any = None, distribution: Distribution | None = None) -> None:
    """Raise InputError with each mistake that is found.

    It checks that a fit gives a score for each row, leaves its sample alone, repeats under one seed, carries nothing
    over, survives a sample of one class, beats chance, and heeds rounds if and only if it declares them.

    Parameters
    ----------
    method, learner, loss : as for `Setup`.
    distribution : on which to try it; by default two Gaussians in the plane.
    """
    parts = parts_of(distribution or Twonorm(2), method, learner, loss)
    name = f"method: {type(parts.method).__name__}"
    parts.at(200).distribution.labelling.require_suited(parts.method, name, "Wrap it in OneVsRest")
    _report(type(parts.method).__name__, _method_problems(parts))


def _method_problems(parts: Parts) -> Iterator[str]:
    method, P = parts.method, parts.at(200).distribution
    method.check_parts(*parts.fitting, P.d)
    (X, y), (test, labels) = (P.sample(n, np.random.default_rng(n)) for n in (200, 2000))

    def posed(rounds: int, X: Floats = X, y: Floats = y) -> Problem:
        return Problem(X.copy(), y.copy(), uniform(len(y)), *parts.fitting, rounds, labelling=P.labelling)

    def fit(rounds: int = 12, X: Floats = X, y: Floats = y) -> Model:
        seed_globals(0)
        return method.fit(posed(rounds * method.has_rounds, X, y))

    def scores(model: Model, t: int | None = None) -> Floats:
        return floats(model.score(t)(test.copy()))

    problem = posed(12 * method.has_rounds)
    seed_globals(0)
    model = method.fit(problem)
    if not hasattr(model, "notes"):
        yield f"fit must return Fitted(score), not {model!r:.60}"
        return
    f = scores(model)
    if f.shape != P.eta(test).shape or np.isnan(f).any():
        each = "each row" if P.labelling.is_binary else "each row and class"
        yield f"the score must give one number, not NaN, for {each}: it gives an array of shape {f.shape}"
        return
    if not (
        np.array_equal(problem.X, X) and np.array_equal(problem.y, y) and np.array_equal(problem.mass, uniform(len(y)))
    ):
        yield "fit changes its sample: work on a copy"
    if not np.allclose(model.score()(test[:7].copy()), f[:7]):
        yield "the score at a point depends on the other rows, or on chance"
    fit(X=X[:40], y=y[40:80])
    if not np.allclose(scores(model), f):
        yield "a later fit changes an earlier model: keep what is fitted in the score, and not in the method"
    if not np.allclose(scores(fit()), f):
        yield "two fits to one sample differ: draw only from problem.rng, and keep nothing between fits"
    yield from _round_problems(parts, fit, scores, posed(12))
    error = np.mean(P.labelling.predict(f) != labels)
    if not P.labelling.is_binary:
        if error > 1.05 - 1 / P.n_classes:
            yield f"it errs {error:.0%} of the time, which is worse than chance: the largest score is predicted"
    elif f.min() >= 0 and f.max() <= 1 and np.mean((f > 0.5) != (labels > 0)) < error - 0.1:
        yield "the score looks like a probability, which a study must find out by a second fit: return 2p − 1"
    elif error > 0.55 or (Twonorm(2) == P and error > 0.3):
        yield (
            f"it errs {error:.0%} of the time, where R* is {P.bayes_risk:.0%}: labels are ±1, and a score above 0 "
            "says +1"
        )
    for label in (1.0, -1.0 if P.labelling.is_binary else 0.0):
        try:
            scores(fit(X=X[:3], y=np.full(3, label)))
        except Exception as failure:
            yield f"it fails on a small sample of one class, as a sweep will meet: {type(failure).__name__}: {failure}"
            break
    yield from _travels(method)


def _round_problems(
    parts: Parts, fit: Callable[..., Model], scores: Callable[..., Floats], with_rounds: Problem
) -> Iterator[str]:
    method, model = parts.method, fit()
    if not method.has_rounds:
        seed_globals(0)
        if not np.allclose(scores(method.fit(with_rounds)), scores(model)):
            yield "it uses problem.rounds, which is 0 unless it subclasses Boost or sets has_rounds = True"
    elif np.allclose(scores(fit(2)), scores(model)) and not model.notes().get("stopped"):
        yield "it declares has_rounds, but 2 rounds and 12 give the same model"
    elif not isinstance(model, Fitted) and not np.allclose(scores(model, 5), scores(fit(5))):
        yield "the first 5 of 12 rounds differ from a fit of 5 rounds: return Fitted(score), to be fitted for each t"
