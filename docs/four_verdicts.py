"""The picture that opens docs/verdicts.md: a real curve for each verdict, with its interval."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from simulate.distributions import Twonorm
from simulate.methods import Knn
from simulate.report import Chart, Evidence, Plot, sheet, style
from simulate.report.plotting import draw_panel
from simulate.report.quantities import with_large_n
from simulate.report.wording import limit
from simulate.study import Setup, Study

CASES = {
    "logistic regression": Setup(LogisticRegression(), distribution=Twonorm(10), far_n=[16384]),
    "3 neighbours": Setup(Knn(3), far_n=[16384]),
    "1 neighbour, d = √n": Setup(Knn(1), distribution=lambda n: Twonorm(round(n**0.5), relevant=2), far_n=[]),
    "a tree of depth 4": Setup(DecisionTreeClassifier(max_depth=4), distribution=Twonorm(2), far_n=[]),
}


def picture(evidence: Evidence) -> Iterator[Plot]:
    figure, axes = sheet.panels(4, columns=2, shape=0.7)
    for ax, row in zip(axes, evidence.overall.itertuples(), strict=True):
        draw_panel(ax, evidence, Chart("", "", "excess_risk", rows=with_large_n(evidence).query("case == @row.case")))
        style.title(ax, f"{row.verdict}: {row.case}")
        if limit(row):
            bottom = min(ax.get_ylim()[0], row.floor_high / 3)
            ax.axhspan(row.floor_low or bottom, row.floor_high, color="0.5", alpha=0.25, linewidth=1)
            ax.set_ylim(bottom=bottom)
            ax.text(0.03, 0.05, f"limit: {limit(row)}", transform=ax.transAxes)
    yield Plot("verdicts", "The four verdicts", figure, "The grey band is the interval for the limit.")


def draw_verdicts(folder: Path) -> None:
    sizes = [32 * 2**k for k in range(8)]
    print(Study(cases=CASES, n=sizes, findings=picture, standard_figures=False).run(folder))
