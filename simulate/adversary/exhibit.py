"""A distribution that a search found, as a table and as a picture."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simulate.adversary.families import Draft
from simulate.core.arrays import Floats, floats, on_copies
from simulate.core.numerals import number
from simulate.core.score import Score
from simulate.core.words import counted
from simulate.distributions import Boxes, Distribution
from simulate.distributions.base import MAX_TYPED
from simulate.distributions.multiclass import BoxClasses
from simulate.distributions.scenario import Scenario
from simulate.report.evidence import Evidence

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _few_points(P: Distribution) -> tuple[Floats, Floats] | None:
    """Its support, if that is small enough to list and holds none of a user's rows."""
    if Scenario(P).fixed is None or P.holds_records or P.support is None or len(P.support[1]) > MAX_TYPED:
        return None
    return P.support


def described(P: Distribution, draft: Draft) -> str:
    if isinstance(P, Boxes | BoxClasses):
        return f"{len(P.mass)} boxes" if len(P.mass) > 1 else "one box"
    if support := _few_points(P):
        return counted(len(support[1]), "point")
    return "the distribution with " + ", ".join(f"{name} = {number(value)}" for name, value in draft.items())


def points_table(P: Distribution, draft: Draft, score: Score | None = None) -> pd.DataFrame:
    """A row for each point or box. For a box, x is its centre, the score its mean, and `wrong` a share of it."""
    if isinstance(P, Boxes | BoxClasses):
        centres, mass, eta = (P.low + P.high) / 2, P.mass, P.etas
        inside = P.low[:, None] + np.random.default_rng(0).random((256, P.d)) * (P.high - P.low)[:, None]
    elif support := _few_points(P):
        centres, mass = support
        eta, inside = P.eta(centres), centres[:, None]
    else:
        return pd.DataFrame([draft])
    table = pd.DataFrame(centres, columns=[f"x{j + 1}" for j in range(P.d)]).assign(mass=mass, **_named("eta", eta))
    if score is not None:
        scores = on_copies(score, inside.reshape(-1, P.d))
        is_wrong = P.labelling.regret(np.repeat(eta, inside.shape[1], axis=0), scores) > 0
        wrong = is_wrong.reshape(len(mass), -1).mean(axis=1)
        means = scores.reshape(len(mass), -1, *scores.shape[1:]).mean(axis=1).round(9)
        table = table.assign(**_named("score", means), wrong=wrong if inside.shape[1] > 1 else wrong > 0)
    return table.sort_values(list(table.columns[: P.d]), ignore_index=True)


def _named(name: str, values: Floats) -> dict[str, Floats]:
    """One column, or one for each class."""
    if values.ndim == 1:
        return {name: values}
    return {f"{name}{k}": column for k, column in enumerate(values.T)}


def as_text(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format=lambda value: f"{value:.3g}")


def draw_points(ax: "Axes", table: pd.DataFrame, width: float | None) -> None:
    """`width` is that of boxes, or None for points. Beyond two dimensions they stand in a row, by number."""
    from matplotlib.ticker import MaxNLocator

    from simulate.report import style
    from simulate.report.regions import SHADES

    places = floats(table.filter(regex=r"^x\d+$"))
    d, etas = places.shape[1], floats(table.filter(regex=r"^eta\d*$"))
    is_binary = etas.shape[1] == 1
    likeliest = (etas[:, 0] > 0.5).astype(int) if is_binary else etas.argmax(axis=1)
    across, up = (
        (places[:, 0] if d <= 2 else np.arange(1.0, len(table) + 1)),
        places[:, 1] if d == 2 else etas.max(axis=1),
    )
    is_wide = width is None and d <= 2 and np.abs(places).max() > 12
    rows: list[Any] = list(table.itertuples())
    for x, y, row, eta, best in zip(across, up, rows, etas, likeliest, strict=True):
        look: dict[str, Any] = {"facecolor": SHADES[best], "edgecolor": "0.4", "linewidth": 0.6}
        if getattr(row, "wrong", 0) > 0.1:
            look |= {"edgecolor": "#b00020", "linewidth": 1.8, "zorder": 3}
        words = f"η = {', '.join(f'{own:.2g}' for own in eta)}\nmass {row.mass:.2g}"
        if width and d == 2:
            ax.fill(x + 0.48 * width * np.array([-1, 1, 1, -1]), y + 0.48 * width * np.array([-1, -1, 1, 1]), **look)
            ax.text(x, y, words, ha="center", va="center", fontsize="small", zorder=4)
        elif width and d == 1:
            ax.bar(x, y, 0.96 * width, **look)
            ax.annotate(
                f"mass\n{row.mass:.2g}", (x, y), (0, 3), textcoords="offset points", ha="center", fontsize="small"
            )
        else:
            ax.scatter(x, y, 40 + 500 * row.mass, **look)
            shift = (0, 5 + (40 + 500 * row.mass) ** 0.5 / 2)
            ax.annotate(words, (x, y), shift, textcoords="offset points", ha="center", fontsize="small")
    if is_binary:
        labels = ["η < ½", "η > ½"]
    else:
        labels = [f"class {k} is likeliest" for k in range(etas.shape[1])]
    for label, shade in zip(labels, SHADES, strict=False):
        ax.fill([], [], facecolor=shade, edgecolor="0.4", linewidth=0.6, label=label)
    if "wrong" in table:
        ax.fill([], [], facecolor="white", edgecolor="#b00020", linewidth=1.8, label="wrong in the limit")
    for name, values in (("x", across), ("y", up))[: 2 if d == 2 else 1]:
        if is_wide:  # only the points' own coordinates are marked
            ax.set(**{f"{name}scale": "symlog"})
            getattr(ax, f"{name}axis").set_ticks(np.unique(values), [f"{value:g}" for value in np.unique(values)])
        else:
            getattr(ax, f"{name}axis").set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.margins(*((0.03, 0.03) if width else (0.35, 0.45)))
    ax.set(
        xlabel={1: "$x$", 2: "$x_1$"}.get(d, "point"),
        ylabel="$x_2$" if d == 2 else r"$\eta$" if is_binary else r"$\max\eta$",
    )
    if d != 2:
        ax.axhline(0.5, color=style.INK, linewidth=0.6, linestyle=":")
        ax.set(ylim=(0, 1.25), yticks=[0, 0.5, 1])


def box_width(P: Distribution) -> float | None:
    if not isinstance(P, Boxes | BoxClasses):
        return None
    return float((P.high - P.low).min())


def draw_curve(ax: "Axes", means: pd.DataFrame, far: pd.DataFrame, limit: float) -> None:
    """The learning curve, on a scale that starts at zero."""
    from simulate.report import style

    style.band(ax, means["n"], means, "mean excess risk", **style.look(0))
    if len(far):
        hollow: dict[str, Any] = style.look(0) | {"markerfacecolor": "white", "linestyle": "", "markersize": 4}
        ax.plot(far.groupby("n")["excess_risk"].mean(), label="far samples", **hollow)
    style.reference_line(ax, limit, "its limit")
    ax.set_ylim(0, 1.15 * ax.get_ylim()[1])
    style.log_axes(ax, "$n$", style.EXCESS, scales="x")


def picture(P: Distribution, table: pd.DataFrame, study: Evidence | None = None, limit: float = 0.0) -> "Figure":
    """The points, if it has few; and beside them the learning curve of a study."""
    from simulate.report import style

    has_points = "mass" in table and bool({"eta", "eta0"} & set(table)) and "x1" in table
    figure, axes = style.panels(max(has_points + (study is not None), 1), shape=0.9)
    if has_points:
        draw_points(axes[0], table, box_width(P))
    if study is not None:
        draw_curve(axes[-1], study.means("excess_risk"), study.tables.get("far", pd.DataFrame()), limit)
    style.legend(figure)
    return figure
