"""The figure of the rate and the last excess, against a number that a grid varies."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simulate.analysis.factors import factors, numeric_keys, telling
from simulate.core.columns import CURVE
from simulate.report import style
from simulate.report.content import Plot
from simulate.report.evidence import Evidence
from simulate.report.layout import MAX_COLORS, column, key_name, name_of
from simulate.report.pens import Pens


def against_numbers(evidence: Evidence) -> Iterator[Plot]:
    """One for each such number."""
    for key in numeric_keys(evidence.curves):
        yield _against_number(evidence, key)


def _against_number(evidence: Evidence, key: str) -> Plot:
    rows = _by_value(evidence, key)
    groups: list[Any] = list(rows.groupby("group", sort=False))
    looks = Pens(evidence).colors
    if not all(name in looks for name, _ in groups):  # these lines are not the colours of the other figures
        looks = {name: style.look(k) for k, (name, _) in enumerate(groups)}
    lines = [(name, group, looks[name]) for name, group in groups[:MAX_COLORS]]
    has_rates = any(group["rate"].notna().any() for _, group, _ in lines)
    figure, (*rates, last) = style.panels(2 if has_rates else 1)
    label = style.text(key_name(key, evidence.figures, map(str, evidence.curves)))
    scales = "x" if style.suits_log_scale(evidence.curves[key].dropna()) else ""
    for ax in rates:
        for _, group, look in lines:
            ax.plot(group["value"], group["rate"], **look)
            ax.vlines(group["value"], group["rate_low"], group["rate_high"], look["color"], linewidth=0.8, zorder=1)
        style.log_axes(ax, label, "rate $b$ in $n^{-b}$", scales=scales)
    for name, group, look in lines:
        positive = group.assign(mean=group["mean"].where(group["mean"] > 0))
        style.band(last, group["value"], positive, style.text(name), **look)
    if (rows["mean"] > 0).any():
        scales += "y"
    style.log_axes(last, label, f"last {style.EXCESS}", scales=scales)
    style.legend(figure)
    caption = f"The mean at each curve's largest n. No power law fits any curve. {style.BANDS}"
    if has_rates:
        caption = (
            "Left: minus the slope of the excess risk on log scales, with its 95% interval; a gap says that no power "
            f"law fits. Right: the mean at each curve's largest n. {style.BANDS}"
        )
    if len(groups) > MAX_COLORS:
        caption += f" Of {len(groups)} curves the first {MAX_COLORS} are drawn."
    return Plot(f"against_{key}", f"Against {key}", figure, caption)


def _by_value(evidence: Evidence, key: str) -> pd.DataFrame:
    """Each curve's rate and last mean, by its rising `value` of the key. Its other factors name its `group`."""
    curves = evidence.curves
    others = telling(curves, [name for name in factors(curves)[:-1] if name != key], [key])
    groups = column(name_of(row, others, evidence.figures) for row in curves.to_dict("records"))
    rows = curves[CURVE].assign(value=curves[key], group=groups).dropna().astype({"value": float})
    rows = rows.merge(evidence.overall[[*CURVE, "rate", "rate_low", "rate_high"]])
    return rows.merge(evidence.last("excess_risk"), on=CURVE).sort_values("value", kind="stable")
