"""Figures with a curve for each case and schedule."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simulate.analysis.factors import PARTS, factors, telling
from simulate.core.arrays import floats
from simulate.core.errors import InputError
from simulate.distributions import Hypercube
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.evidence import Evidence
from simulate.report.layout import MAX_COLORS, MAX_PANELS, Name, column, key_name, name_of
from simulate.report.options import spelling
from simulate.report.outputs import difference_name

CEILING = 30.0
"""A φ-risk above this is off the scale, so that one exploding curve cannot flatten the others."""
LEAST = "the least that is possible"
OFF_SCALE = "Triangles on the frame mark values off the scale, zeros among them."
_DASHES = [(5, 2), (5, 2, 1, 2), (1, 2)]
_AXES = {
    "excess_risk": ("Excess risk", style.EXCESS),
    "excess_phi_risk": ("Excess φ-risk", style.EXCESS_PHI),
    "excess_clipped_phi_risk": ("Excess φ-risk of the clipped score", r"$R_\varphi(\pi_\lambda f) - R_\varphi^*$"),
    "excess_brier": ("Excess Brier score", r"$\mathrm{E}(\hat p - \eta)^2$"),
    "excess_auc": ("Excess AUC", r"$\mathrm{AUC}^* - \mathrm{AUC}(f)$"),
    "excess_balanced_error": ("Excess balanced error", "excess balanced error"),
    "excess_cost_risk": ("Excess cost", r"$R_c(f) - R_c^*$"),
}


class Pens:
    """Each curve's colour, marker and line, and the one legend entry for each."""

    def __init__(self, evidence: Evidence, drawn: pd.DataFrame | None = None) -> None:
        if drawn is None:
            drawn = evidence.layout[evidence.layout["drawn"]]
        chosen, numbers = evidence.figures.colors, drawn.get("shade", pd.Series()).dropna().drop_duplicates()
        shades = dict(zip(map(spelling, sorted(numbers)), style.shades(len(numbers)), strict=True))
        if isinstance(chosen, Mapping):
            own = {spelling(value): color for value, color in chosen.items()}
        else:
            own = {}
        self.colors: dict[Name, dict[str, Any]] = {}
        for k, (name, value) in enumerate(drawn.drop_duplicates("color")[["color", "color_value"]].to_numpy()):
            if chosen and not own:
                in_turn = chosen[k % len(chosen)]
            else:
                in_turn = shades.get(value, style.look(k)["color"])
            self.colors[name] = style.look(k) | {"color": own.get(value, in_turn)}
        self.lines = dict(zip(drawn["line"].unique(), style.LINES, strict=False))

    def curves(self, ax: Axes, rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
        """Each curve's rows and look."""
        for (color, line), curve in rows.groupby(["color", "line"], sort=False):
            assert isinstance(color, Name) and isinstance(line, Name)
            ax.plot([], [], label=style.text(color), **self.colors[color])
            yield curve, self.colors[color] | {"linestyle": self.lines[line]}
        if len(self.lines) > 1:
            for line in rows["line"].unique():
                ax.plot([], [], label=style.text(line), color=style.INK, linestyle=self.lines[line])


def _panelled(
    rows: pd.DataFrame, draw: Callable[[Axes, pd.DataFrame], None], ylabel: str, scales: str = "xy", xlabel: str = "$n$"
) -> Figure:
    groups = list(rows.groupby("panel", sort=False))
    figure, axes = style.panels(len(groups))
    for ax, (name, panel) in zip(axes, groups, strict=True):
        draw(ax, panel)
        place: Any = ax.get_subplotspec()
        style.log_axes(ax, xlabel, ylabel if place.is_first_col() else "", name, scales)
    style.legend(figure)
    return figure


def axis_of(evidence: Evidence, metric: str) -> tuple[str, str]:
    """A metric's title, and its label for an axis."""
    own = next((case.metrics[metric].label for case in evidence.facts.values() if metric in case.metrics), "")
    name = metric.removeprefix("excess_")
    return _AXES.get(metric, (f"Excess {name}", own or style.text(f"excess {name}")))


def against_n(evidence: Evidence, metric: str) -> Iterator[Plot]:
    title, label = axis_of(evidence, metric)
    rows = evidence.placed(evidence.measured(metric))
    if rows.empty:
        return
    pens = Pens(evidence)
    notes: list[str] = []
    figure = _panelled(rows, lambda ax, panel: notes.extend(draw_means(ax, evidence, panel, metric, pens)), label)
    caption = [f"The mean over replicates. {style.BANDS}", *dict.fromkeys(notes)]
    if "phi" in metric and rows["loss"].nunique() > 1:
        caption.append("Each curve is in its own loss, so heights are not comparable.")
    if metric == "excess_clipped_phi_risk":
        caption.append("The score is cut to ±λ, which leaves its 0-1 risk as it is.")
    yield Plot(metric, title, figure, " ".join(caption))


def draw_means(ax: Axes, evidence: Evidence, rows: pd.DataFrame, metric: str, pens: Pens) -> Iterator[str]:
    """Draw one panel, and say what a reader needs for it."""
    ceiling = CEILING if (rows["mean"] <= CEILING).any() else 1e100
    shown = rows[(rows["mean"] > 1e-15) & (rows["mean"] <= ceiling)]
    heights = [*shown["mean"], *np.fmin(style.interval(shown), ceiling).ravel()]
    zeros = []
    for curve, look in pens.curves(ax, rows):
        drawn = curve.assign(mean=curve["mean"].where(curve["mean"] > 1e-15).clip(upper=1e200))
        style.band(ax, curve["n"], drawn.assign(se=drawn["se"].where(drawn["mean"] <= ceiling)), **look)
        case, schedule = curve["case"].iloc[0], curve["schedule"].iloc[0]
        for level, words, is_own in _levels(evidence, case, schedule, metric):
            if level > 1e-9:
                heights.append(level)
                ax.axhline(level, color=look["color"] if is_own else "0.6", linestyle="--", linewidth=0.8, zorder=1)
                ax.plot([], [], "--", color=style.INK if is_own else "0.6", linewidth=0.8, label=words)
        limit = evidence.limits.get((case, schedule))
        computed = limit.brackets.get(metric) if limit else None
        if computed and computed.low > 0:
            ax.axhspan(computed.low, computed.high, color=look["color"], alpha=0.08, linewidth=0)
            yield "A computed limit's line is shaded with its bracket."
        if len(far := far_means(evidence, case, schedule, metric)):
            heights += far[far <= ceiling].tolist()
            joined = pd.concat([drawn.set_index("n")["mean"].iloc[-1:], far.where(far > 0)])
            thin: dict[str, Any] = look | {"marker": "", "linewidth": 0.6}
            hollow: dict[str, Any] = look | {"linestyle": "", "markerfacecolor": "white", "markersize": 4}
            ax.plot(joined, **thin)
            ax.plot(far.where(far > 0), **hollow)
            zeros.append((far[far <= 0], look["color"]))
            yield "Hollow marks are the means of far samples."
        if evidence.figures.paths and limit and len(limit.path.get(metric, {})) > 1:
            path = pd.Series(limit.path[metric])
            ax.plot(path.where(path > 0), ":", color=look["color"], linewidth=0.8, scaley=False)
            ax.plot([], [], ":", color=style.INK, linewidth=1, label="the same t with unlimited data")
        if (peak := curve["mean"].max()) > ceiling:
            yield f"{evidence.name(case, schedule)} " + (f"reaches {peak:.1e}." if np.isfinite(peak) else "overflows.")
    if metric == "excess_risk":
        bounds = [(least, look) for curve, look in pens.curves(ax, rows) if len(least := _least(evidence, curve))]
        heights += [height for least, _ in bounds for height in least]
        yield from draw_least(ax, bounds)
    _slopes(ax, shown, evidence.figures.slopes)
    heights += draw_formulas(ax, evidence, rows["n"])
    heights = [height for height in heights if height > 0] or [1e-3, 1.0]
    ax.set(xscale="log", yscale="log", ylim=(min(heights) / 1.4, max(heights) * 1.3))
    for far, color in zeros:
        style.mark_off_scale(ax, far.index, far, color)
        if len(far):
            yield OFF_SCALE
    if len(shown) < len(rows):
        for curve, look in pens.curves(ax, rows):
            style.mark_off_scale(ax, curve["n"], curve["mean"], look["color"])
            yield OFF_SCALE


def _least(evidence: Evidence, curve: pd.DataFrame) -> "pd.Series[float]":
    """The least excess that any method can have at each of a curve's sizes, if its law knows that."""
    case = curve["case"].iloc[0]
    if not (evidence.facts and (parameters := evidence.facts[case].hypercube)):
        return pd.Series(dtype=float)
    far = evidence.tables.get("far", curve)
    sizes = np.union1d(curve["n"], far.loc[far["case"] == case, "n"]).astype(int)
    return pd.Series(map(Hypercube(**parameters).least_excess, sizes), sizes)


def draw_least(ax: Axes, bounds: Sequence[tuple["pd.Series[float]", dict[str, Any]]]) -> Iterator[str]:
    """Each curve's bound by its place on the axis, with the curve's look. One that all share is black."""
    distinct: list[tuple[pd.Series[float], dict[str, Any]]] = []
    for least, look in sorted(bounds, key=lambda pair: -len(pair[0])):
        if not any(set(least) <= set(longer) for longer, _ in distinct):
            distinct.append((least, look))
    pen: dict[str, Any] = {"color": "black", "linewidth": 1.3, "label": LEAST}
    if len(distinct) > 1:
        pen |= {"linewidth": 2.6, "alpha": 0.4}
        ax.plot([], [], **pen)
        yield "Each size and law has its own least excess, which is the pale line in its curve's colour."
    for least, look in distinct:
        if len(distinct) > 1:
            pen |= {"color": look["color"], "linestyle": look["linestyle"]}
        if least.nunique() == 1:
            ax.axhline(least.iloc[0], **pen)
        else:
            ax.plot(least, **pen)


def _slopes(ax: Axes, rows: pd.DataFrame, slopes: Sequence[float]) -> None:
    """Reference lines n^−b, which start a little below the lowest curve."""
    if rows.empty:
        return
    sizes = np.array([rows["n"].min(), rows["n"].max()], float)
    start = 0.7 * rows.loc[rows["n"] == sizes[0], "mean"].min()
    for slope, dashes in zip(slopes, itertools.cycle(_DASHES)):
        label = f"slope $n^{{{-slope:.3g}}}$"
        ax.plot(sizes, start * (sizes / sizes[0]) ** -slope, color="0.45", dashes=dashes, linewidth=0.8, label=label)


def draw_formulas(ax: Axes, evidence: Evidence, places: "pd.Series[float]", *, is_log: bool = True) -> list[float]:
    """The user's own, over the range of some places on the axis, and their heights. Whole numbers stay whole."""
    heights: list[float] = []
    for (label, formula), dashes in zip(evidence.formulas.items(), itertools.cycle(_DASHES)):
        x = np.union1d((np.geomspace if is_log else np.linspace)(places.min(), places.max(), 200), places)
        if (places % 1 == 0).all():
            x = np.unique(x.round().astype(np.int64))
        try:
            with np.errstate(all="ignore"):
                y = floats([float(formula(value)) for value in x.tolist()])
        except Exception as error:  # a user's function
            raise InputError(f"formulas: {label} raised {type(error).__name__}: {error}") from error
        ax.plot(x, y, color="black", dashes=dashes, linewidth=1, label=style.text(label))
        heights += y[np.isfinite(y)].tolist()
    return heights


def far_means(evidence: Evidence, case: str, schedule: str, metric: str) -> "pd.Series[float]":
    if (case, schedule) in evidence.grounds:
        far = evidence.grounds[case, schedule].far
    else:
        far = pd.DataFrame()
    if metric not in far:
        return pd.Series(dtype=float)
    return far.groupby("n")[metric].mean().astype(float).dropna()


def _levels(evidence: Evidence, case: str, schedule: str, metric: str) -> Iterator[tuple[float, str, bool]]:
    """Known limits for a curve: the height, the label, and whether it is that curve's alone."""
    limit = evidence.limits.get((case, schedule))
    has_floor = limit is not None and "excess_risk" in limit.brackets and limit.brackets["excess_risk"].low > 0
    if limit and has_floor and metric == "excess_risk":
        yield limit.value, "limit at $n = \\infty$", True
    if not evidence.facts:
        return
    own = evidence.facts[case].curve(schedule)
    if metric == "excess_risk" and own.neighbour_limit is not None:
        yield own.neighbour_limit, "nearest-neighbour limit", False
    references = evidence.tables.get("references", pd.DataFrame())
    if metric not in references:
        return
    for found in references[references["case"] == case].to_dict("records"):
        if found["kind"] == "span" and metric == "excess_phi_risk":
            yield found[metric], "approximation error of the base class", False
        elif limit and metric == "excess_risk":  # drawn above, if it is a floor
            continue
        elif found["kind"] == "ball" or (found["kind"] == "rounds" and found["rounds"] == own.rounds):
            yield found[metric], "limit at $n = \\infty$", True


def worst_replicate(evidence: Evidence) -> Iterator[Plot]:
    rows = evidence.placed(evidence.measured("excess_risk"))
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        for curve, look in pens.curves(ax, panel):
            ax.plot(curve["n"], curve["worst"].where(curve["worst"] > 0), **look)
        _slopes(ax, panel.assign(mean=panel["worst"]).query("mean > 0"), evidence.figures.slopes)
        draw_formulas(ax, evidence, panel["n"])
        if not (panel["worst"] > 0).any():
            ax.set(ylim=(1e-3, 1), xlim=(panel["n"].min() / 2, panel["n"].max() * 2))

    caption = "The largest excess risk among the replicates; a zero leaves a gap. A verdict is about the mean alone."
    if len(rows):
        yield Plot("worst_replicate", "The worst replicate", _panelled(rows, draw, f"largest {style.EXCESS}"), caption)


def against_time(evidence: Evidence) -> Iterator[Plot]:
    """What each method buys with its time. A case's fit is timed as a whole, so only its longest schedule has one."""
    if evidence.costs.empty:
        return
    rows = evidence.placed(evidence.measured("excess_risk").query("mean > 0"))
    rows = rows.merge(evidence.costs[["case", "n", "t", "fit_seconds"]], on=["case", "n"], suffixes=("", "_fitted"))
    rows = rows[(rows["t"].fillna(0) == rows["t_fitted"].fillna(0)) & (rows["fit_seconds"] > 0)]
    if rows.empty:
        return
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        for curve, look in pens.curves(ax, panel):
            style.band(ax, curve["fit_seconds"], curve, **look)

    caption = (
        "Each mark is one n. The time is that of the fit alone, on one thread, without compilation or prediction. "
        f"Of several schedules, only the longest at each n is timed. {style.BANDS}"
    )
    figure = _panelled(rows, draw, style.EXCESS, xlabel="CPU seconds for one fit")
    yield Plot("against_time", "Excess risk against time", figure, caption)


def differences(evidence: Evidence, metric: str) -> Iterator[Plot]:
    compared = evidence.comparisons[evidence.comparisons["metric"] == metric]
    rows = evidence.placed(compared)
    if rows.empty:
        return
    # A curve that meets several baselines gets a panel for each.
    several = rows.groupby(["case", "schedule", "n"])["n"].transform("size").max() > 1
    if several:
        against = (evidence.name(*key) for key in zip(rows["baseline_case"], rows["baseline_schedule"], strict=True))
        rows["panel"] = column(
            own + Name(((f"against {name}", None),)) for own, name in zip(rows["panel"], against, strict=True)
        )
    places, panels = pd.factorize(rows["panel"])
    rows = rows[places < MAX_PANELS]
    pens = Pens(evidence)

    def draw(ax: Axes, panel: pd.DataFrame) -> None:
        ax.axhline(0, color=style.INK, linewidth=0.7, zorder=1)
        for curve, look in pens.curves(ax, panel):
            ax.plot(curve["n"], curve["difference"], **look)
            ax.fill_between(curve["n"], curve["low"], curve["high"], color=look["color"], alpha=0.2, linewidth=0)
        draw_formulas(ax, evidence, panel["n"])

    title = axis_of(evidence, metric)[0]
    kinds = {True: "from paired replicates", False: "by Welch's method, where samples are not shared"}
    caption = (
        f"Each curve less its baseline, so that below zero is better. Bands are pointwise 95% intervals, "
        f"{' or '.join(kinds[bool(paired)] for paired in rows['paired'].unique())}."
    )
    if len(panels) > MAX_PANELS:
        caption += f" Of {len(panels)} panels the first {MAX_PANELS} are drawn; comparisons.csv has all."
    name = difference_name(metric)
    yield Plot(
        name, f"{title} against the baseline", _panelled(rows, draw, "difference from the baseline", "x"), caption
    )


def against_numbers(evidence: Evidence) -> Iterator[Plot]:
    """The rate and the last excess, against each number that a grid varies."""
    curves, figures = evidence.curves, evidence.figures
    for key in (name for name in factors(curves)[:-2] if name not in ("title", "seed", *PARTS)):
        values = curves[key].dropna()
        if values.nunique() < 2 or not all(type(value) in (int, float) for value in values):
            continue
        others = telling(curves, [name for name in factors(curves)[:-1] if name != key], [key])
        named = curves.assign(
            value=curves[key], group=column(name_of(row, others, figures) for row in curves.to_dict("records"))
        )
        rows = named[["case", "schedule", "value", "group"]].dropna().astype({"value": float})
        rows = rows.merge(evidence.overall[["case", "schedule", "rate", "rate_low", "rate_high"]])
        rows = rows.merge(evidence.last("excess_risk"), on=["case", "schedule"]).sort_values("value", kind="stable")
        figure, (rate, last) = style.panels(2)
        looks = Pens(evidence).colors
        groups = list(rows.groupby("group", sort=False))
        for k, (name, group) in enumerate(groups[:MAX_COLORS]):
            look = looks[name] if all(other in looks for other in rows["group"]) else style.look(k)  # type: ignore[index]
            rate.plot(group["value"], group["rate"], **look)
            rate.vlines(
                group["value"], group["rate_low"], group["rate_high"], color=look["color"], linewidth=0.8, zorder=1
            )
            style.band(
                last,
                group["value"],
                group.assign(mean=group["mean"].where(group["mean"] > 0)),
                style.text(name),
                **look,
            )
        words = style.text(key_name(key, figures, map(str, curves)))
        scale = "x" if style.suits_log_scale(values) else ""
        style.log_axes(rate, words, "rate $b$ in $n^{-b}$", scales=scale)
        if (rows["mean"] > 0).any():
            scale += "y"
        style.log_axes(last, words, f"last {style.EXCESS}", scales=scale)
        style.legend(figure)
        caption = (
            "Left: minus the slope of the excess risk on log scales, with its 95% interval; a gap says that no power "
            "law fits. Right: the mean at each curve's largest n. "
            f"{style.BANDS}"
        )
        if len(groups) > MAX_COLORS:
            caption += f" Of {len(groups)} curves the first {MAX_COLORS} are drawn."
        yield Plot(f"against_{key}", f"Against {key}", figure, caption)
