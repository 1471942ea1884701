"""Three rounds of AdaBoost on ten points."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb

from simulate.core.score import Score, predict
from simulate.core.words import listed
from simulate.learners.base import Listed
from simulate.learners.stump import Split
from simulate.report import sheet, style
from simulate.report.content import Finding, Item, Plot, Table
from simulate.report.evidence import Evidence

_CLASSES = {1: (0, "P"), -1: (1, "o")}
"""For each label, the number of its colour and its marker."""


def findings(evidence: Evidence) -> Iterator[Item]:
    points = evidence.table("toy")
    wrong = (predict(points["score"].to_numpy()) != points["y"]).groupby(points["round"]).sum()
    rounds = points.drop_duplicates("round").assign(mistakes=wrong.to_numpy())
    stumps = [Split(r["feature"], r["threshold"], r["left"], r["right"]) for r in rounds.to_dict("records")]
    yield Finding(
        f"The stumps have weighted errors {listed([f'{e:.3f}' for e in rounds['error']])}, and so get the steps "
        f"{listed([f'{a:.3f}' for a in rounds['step']])}. Their vote misclassifies {wrong.iloc[-1]} of the ten points."
    )
    figure, axes = sheet.panels(len(stumps) + 1, columns=4, shape=1.2)
    for ax, h, (t, group) in zip(axes, stumps, points.groupby("round"), strict=False):
        _draw(ax, h, group)
        missed = group[group["wrong"]]
        ax.scatter(
            missed["x1"],
            missed["x2"],
            s=110 + 800 * missed["weight"],
            facecolors="none",
            edgecolors="black",
            label="misclassified by this stump",
        )
        ax.set_title(
            f"Round {t}\n"
            + rf"$\varepsilon_{{{t}}} = {group['error'].iloc[0]:.3f},\ a_{{{t}}} = {group['step'].iloc[0]:.3f}$"
        )
    _draw(axes[-1], Listed(stumps).combine(rounds["step"].to_numpy()), points[points["round"] == 1])
    axes[-1].set_title("Combined\n" + r"$\mathrm{sign}\ \Sigma_t\, a_t h_t(x)$")
    caption = "A point's area is its weight going into the round, and the shading is the prediction."
    yield Plot("toy_example", "The rounds and their vote", figure, caption)
    names = [
        f"{h.left:+.0f} if x{h.feature + 1} ≤ {h.threshold:g}, else {h.right:+.0f}".replace("+", "").replace("-", "−")
        for h in stumps
    ]
    table = rounds.assign(stump=names)[["round", "stump", "error", "step", "mistakes"]]
    yield Table("rounds", "The rounds", table, "The last column counts the mistakes of the vote so far.")


def _draw(ax: Axes, score: Score, points: pd.DataFrame) -> None:
    edges = np.arange(0, 11.5, 0.5)
    x1, x2 = np.meshgrid(edges[1:], edges[1:])
    predictions = predict(score(np.column_stack([x1.ravel(), x2.ravel()]))).reshape(x1.shape)
    ax.pcolormesh(
        edges,
        edges,
        predictions,
        cmap=ListedColormap([1 - 0.17 * (1 - np.array(to_rgb(style.color(k)))) for k in (1, 0)]),
        vmin=-1,
        vmax=1,
        edgecolors="face",
    )
    for y, (color, marker) in _CLASSES.items():
        group = points[points["y"] == y]
        ax.scatter(
            group["x1"],
            group["x2"],
            s=420 * group["weight"],
            color=style.color(color),
            marker=marker,
            linewidths=0,
            label=f"$y = {y:+d}$",
        )
    ax.set(
        xlim=(0, 11), ylim=(0, 11), aspect="equal", xlabel="$x_1$", ylabel="$x_2$", xticks=[0, 5, 10], yticks=[0, 5, 10]
    )
