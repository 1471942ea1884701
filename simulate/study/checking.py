"""Finding the usual mistakes in a distribution, before a study turns them into plausible numbers."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from simulate.adapters.sending import obstacle_to_sending
from simulate.config.parts import as_part
from simulate.core.arrays import Floats, floats
from simulate.core.classes import Classes, one_hot
from simulate.core.errors import InputError
from simulate.core.seeds import globals_kept
from simulate.distributions import Distribution
from simulate.distributions.scenario import Scenario

DRAWS = 2**15
SIZE = 200
"""The n of a method's trial fits, and that at which a power law in n is tried."""
SURE = float(ndtri(1 - 1e-7))
"""Standard errors beyond which a difference is not chance."""


def raise_any(name: str, checks: Iterator[str]) -> None:
    """Run some checks, which yield their complaints, and raise one InputError with all of those."""
    lines = [f"{name} fails:"]
    with globals_kept():
        try:
            for problem in checks:
                lines.append(problem)
        except Exception as error:
            raise InputError("\n- ".join([*lines, f"it raised {type(error).__name__}: {error}"])) from error
    if len(lines) > 1:
        raise InputError("\n- ".join(lines))


def check_distribution(distribution: Distribution) -> None:
    """Raise InputError with each mistake that is found.

    It checks the shapes and the range of η, that draws come from the given generator, that η is a function of each
    row alone, and that labels, R*, the support and any box masses agree with η.

    Parameters
    ----------
    distribution : the object to check.
    """
    both = Scenario(as_part(distribution, "distribution"), two_labels=True).at(SIZE)
    for P in {id(P): P for P in both}.values():
        raise_any(type(P).__name__, _distribution_problems(P))


def _distribution_problems(P: Distribution) -> Iterator[str]:
    X, y = P.sample(max(min(DRAWS, 2**24 // P.d), 64), np.random.default_rng(0))
    given = X.copy()
    eta = floats(P.eta(given))
    P.labelling.require_eta(eta, len(X))
    if not np.array_equal(given, X):
        yield "eta changes X: work on a copy"
    yield from _seed_problems(P, X)
    if not np.allclose(np.r_[P.eta(X[:1].copy()), P.eta(X[1:50].copy())], eta[:50]):
        yield "η at a point depends on the other rows, or on chance: it must be a function of each row alone"
    yield from _label_problems(P.labelling, y, P.labelling.columns(eta))
    yield from _claim_problems(P, X, P.labelling.columns(eta))
    if P.d <= 2 and P.support is None and not _has_right_box_masses(P, X, eta):
        yield (
            "box_masses does not agree with η and the draws: a subclass that changes either must give its own, or None"
        )
    yield from sending_problems(P)


def _seed_problems(P: Distribution, X: Floats) -> Iterator[str]:
    first, again, other = (P.sample(64, np.random.default_rng(seed))[0] for seed in (1, 1, 2))
    if not np.array_equal(first, again):
        yield "one seed gives two samples: draw only from the generator that is given"
    elif np.array_equal(first, other) and len(np.unique(X, axis=0)) > 1:
        yield "two seeds give one sample: draw from the generator that is given, and do not seed your own"


def _label_problems(classes: Classes, y: Floats, table: Floats) -> Iterator[str]:
    """Labels are held against η where that is high and where it is low, so that the two cannot cancel."""
    if not np.isin(y, classes.labels).all():
        yield "labels must be −1 and +1" if classes.is_binary else f"labels must be 0 to {classes.count - 1}"
        return
    residuals = one_hot(classes.indices(y), classes.count) - table
    if any(_differs(own, 0.0) for side in (table > 0.5, table <= 0.5) for own in (residuals * side).T):
        yield "the labels from sample do not follow η"


def _claim_problems(P: Distribution, X: Floats, table: Floats) -> Iterator[str]:
    """What it says of itself, against its draws X and η at those."""
    least = 1 - table.max(axis=1)
    if _differs(least, P.bayes_risk, P.bayes_risk_se):
        yield f"bayes_risk is {P.bayes_risk:.4g}, but E(1 − max η) over its draws is {least.mean():.4g}"
    median = np.median(X[:, 0])
    even = P.rows(P.test_points(len(X), np.random.default_rng(3)))
    if _differs(floats(X[:, 0] <= median), float(np.mean(even[:, 0] <= median)), 0.5 / np.sqrt(len(X))):
        yield "draw and from_uniform give different distributions"
    if P.support is not None:
        points, mass = P.support
        if _differs(table[:, 0], float(mass @ P.labelling.columns(P.eta(points))[:, 0])):
            yield "the masses of support do not agree with its draws"


def _has_right_box_masses(P: Distribution, X: Floats, eta: Floats) -> bool:
    """On a grid at three quantiles of each coordinate. A distribution may have none."""
    cuts = [np.unique(np.quantile(column, [0.2, 0.45, 0.7], method="lower")) for column in X.T]
    masses = P.box_masses([np.r_[-np.inf, own, np.inf] for own in cuts])
    if masses is None:
        return True
    cell = np.ravel_multi_index(list(map(np.searchsorted, cuts, X.T)), masses[0].shape)
    return not any(
        _differs(weights * (cell == k), mass)
        for weights, of_label in zip((eta, 1 - eta), masses, strict=True)
        for k, mass in enumerate(of_label.flat)
    )


def _differs(values: Floats, claimed: float, error: float = 0.0) -> bool:
    """Whether the mean of some draws is beyond chance from a claim, which has this standard error."""
    chance = SURE * np.hypot(values.std() / np.sqrt(len(values)), error) + 20 / len(values)
    return bool(abs(values.mean() - claimed) > chance)


def sending_problems(part: object) -> Iterator[str]:
    if obstacle := obstacle_to_sending(part):
        yield f"it cannot be sent to a worker: {obstacle}"
