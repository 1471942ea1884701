"""A distribution that a search found, in words and as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simulate.adversary.rounding import Draft
from simulate.core.arrays import Floats, on_copies
from simulate.core.numerals import number
from simulate.core.score import Score
from simulate.core.words import counted
from simulate.distributions import Boxes, Distribution
from simulate.distributions.base import MAX_TYPED
from simulate.distributions.class_laws import BoxClasses
from simulate.distributions.scenario import Scenario


def _few_points(P: Distribution) -> tuple[Floats, Floats] | None:
    """Its support, if that is small enough to list and holds none of a user's rows."""
    if Scenario(P).fixed is None or P.holds_records or P.support is None or len(P.support[1]) > MAX_TYPED:
        return None
    return P.support


def has_places(P: Distribution) -> bool:
    """Whether its table lists points or boxes, and not parameters."""
    return isinstance(P, Boxes | BoxClasses) or _few_points(P) is not None


def described(P: Distribution, draft: Draft) -> str:
    if isinstance(P, Boxes | BoxClasses):
        return f"{len(P.mass)} boxes" if len(P.mass) > 1 else "one box"
    if support := _few_points(P):
        return counted(len(support[1]), "point")
    return "the distribution with " + ", ".join(f"{name} = {number(value)}" for name, value in draft.items())


def points_table(P: Distribution, draft: Draft, scores: Sequence[Score] = ()) -> pd.DataFrame:
    """A row for each point or box, with the mean of the scores there. For a box, x is its centre.

    `wrong` is a share of the box and of the scores. For points on which the scores agree it is true or false.
    """
    if isinstance(P, Boxes | BoxClasses):
        centres, mass, eta = (P.low + P.high) / 2, P.mass, P.etas
        inside = P.low[:, None] + np.random.default_rng(0).random((256, P.d)) * (P.high - P.low)[:, None]
    elif support := _few_points(P):
        centres, mass = support
        eta, inside = P.eta(centres), centres[:, None]
    else:
        return pd.DataFrame([draft])
    table = pd.DataFrame(centres, columns=[f"x{j + 1}" for j in range(P.d)]).assign(mass=mass, **_named("eta", eta))
    if scores:
        X = inside.reshape(-1, P.d)
        values = [on_copies(score, X) for score in scores]
        judge = P.with_two_labels if values[0].ndim == 1 else P
        is_wrong = [judge.labelling.regret(judge.eta(X), own) > 0 for own in values]
        wrong = np.reshape(is_wrong, (len(scores), len(mass), -1)).mean(axis=(0, 2))
        if inside.shape[1] == 1 and np.isin(wrong, [0, 1]).all():
            wrong = wrong > 0
        means = np.reshape(values, (len(scores), len(mass), -1, *values[0].shape[1:])).mean(axis=(0, 2))
        table = table.assign(**_named("score", means.round(9)), wrong=wrong)
    return table.sort_values(list(table.columns[: P.d]), ignore_index=True)


def _named(name: str, values: Floats) -> dict[str, Floats]:
    """One column, or one for each class."""
    if values.ndim == 1:
        return {name: values}
    return {f"{name}{k}": column for k, column in enumerate(values.T)}


def as_text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format=lambda value: f"{value:.3g}")
