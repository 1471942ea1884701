"""Which figures and tables the standard report has, and in what order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from simulate.analysis.factors import numeric_keys
from simulate.analysis.statistics import with_band
from simulate.analysis.tables import METRICS, excess_columns
from simulate.core.columns import CURVE
from simulate.report import tables
from simulate.report.animation import animate, obstacle
from simulate.report.content import Chart, Movie, Plot, Table
from simulate.report.evidence import Evidence
from simulate.report.fits import fitted_scores, psi_bound
from simulate.report.options import Math
from simulate.report.outputs import compared_name
from simulate.report.quantities import naming

MAX_ROWS = 3
"""With more panels than this, the first figure has room only for the excess risk."""

Source = Callable[[], Iterable[Chart | Plot | Movie | Table]]


def asked_sources(evidence: Evidence) -> Iterator[tuple[str, Source]]:
    """Those of `figures.name`."""
    standard = dict(standard_sources(evidence))
    for name in evidence.figures.names:
        source = standard.get(name, partial(list, [Chart(name, naming(evidence, name)[0], name)]))
        yield name, partial(map, partial(replace, folded=False), source())


def standard_sources(evidence: Evidence) -> Iterator[tuple[str, Source]]:
    """The name of each figure, with what makes it. That is called last, so that one which fails costs no other."""
    if evidence.summary.empty:
        return
    measured = [metric for metric in excess_columns(evidence.results) if len(evidence.means(metric))]
    further = [metric for metric in measured if metric not in METRICS]
    charts = [_first(evidence, measured)]
    for metric in ("excess_risk", *further):
        if metric in further:
            charts.append(Chart(metric, naming(evidence, metric)[0], metric))
        if len(evidence.comparisons):
            name = compared_name("difference", metric)
            charts.append(Chart(name, f"{naming(evidence, metric)[0]} against the baseline", name))
    yield from ((chart.name, partial(list, [chart])) for chart in charts)
    for key in numeric_keys(evidence.curves):
        yield f"against_{key}", partial(_against_number, evidence, key)
    yield "", partial(_tables, evidence)

    charts = [
        Chart(metric, naming(evidence, metric)[0], metric, folded=True) for metric in METRICS if metric in measured
    ]
    caption = "A verdict is about the mean alone."
    charts.append(
        Chart("worst_replicate", "The worst replicate", "excess_risk", caption, options={"stat": "max"}, folded=True)
    )
    yield from ((chart.name, partial(list, [chart])) for chart in charts)
    yield "against_time", partial(_against_time, evidence)
    yield "psi_bound", partial(psi_bound, evidence, folded=True)
    yield "fitted_score", partial(fitted_scores, evidence)
    yield "animation", partial(_film, evidence)


def _first(evidence: Evidence, measured: list[str]) -> Chart:
    """The excess risk and the excess φ-risk, side by side, against what the study asks about."""
    axis = evidence._lead.axis
    layout = evidence._points_on(axis) if axis else evidence._layout
    has_room = layout["panel"].nunique() <= MAX_ROWS or not (axis or len(evidence.overall))
    metrics = [metric for metric in METRICS[: 1 + has_room] if metric in measured]
    if axis:
        options = {} if evidence.figures.x else {"x": axis}
        return Chart("consistency", f"Excess risk against {axis}", metrics, options=options)
    return Chart(
        "consistency", "Does the risk reach the Bayes risk?" if len(evidence.overall) else "Excess risk", metrics
    )


def _against_number(evidence: Evidence, key: str) -> Iterator[Chart]:
    """The rate and the last excess against a number that the grid varies. At a single n it is the excess alone."""
    chart = Chart(
        f"against_{key}", f"Against {key}", "excess_risk", options={"x": key}, folded=not evidence._lead.is_about_n
    )
    if evidence.overall.empty:
        yield chart
        return
    rows = with_band(evidence.last("excess_risk"), "excess_last").drop(columns="n")
    rows = rows.merge(evidence.overall[[*CURVE, "rate", "rate_low", "rate_high"]])
    labels = {"rate": Math("rate $b$ in $n^{-b}$"), "excess_last": Math("last $R(f) - R^*$")}
    caption = (
        "The rate is minus the slope of the excess risk on log scales, and is shown where a power law fits. The last "
        "excess risk is that at each curve's largest n."
    )
    yield replace(chart, quantities=list(labels), caption=caption, rows=rows, options={"x": key, "labels": labels})


def _against_time(evidence: Evidence) -> Iterator[Chart]:
    """What each method buys with its time. A case's fit is timed as a whole, so only its longest schedule has one."""
    if evidence.costs.empty or evidence.overall.empty:
        return
    costs = evidence.costs[["case", "n", "t", "fit_seconds"]]
    rows = with_band(evidence.means("excess_risk"), "excess_risk").merge(
        costs, on=["case", "n"], suffixes=("", "_fitted")
    )
    rows = rows[(rows["t"].fillna(0) == rows["t_fitted"].fillna(0)) & (rows["fit_seconds"] > 0)]
    caption = (
        "Each mark is one n. The time is that of the fit alone, on one thread, without compilation or prediction. "
        "Where a method has several stopping times, the longest is timed."
    )
    options = {"x": "fit_seconds", "xscale": "log", "labels": {"fit_seconds": "CPU seconds for one fit"}}
    if len(rows):
        yield Chart(
            "against_time",
            "Excess risk against time",
            "excess_risk",
            caption,
            rows.drop(columns="n"),
            options=options,
            folded=True,
        )


def _tables(evidence: Evidence) -> Iterator[Table]:
    if len(evidence.summary) and not len(evidence.overall):
        caption = "Means with standard errors. Verdicts need several n."
        yield Table("means", "Excess risk", tables.means_table(evidence), caption, not evidence._lead.is_about_n)
    if len(by_class := tables.class_table(evidence)):
        caption = (
            "The chance that a point of each class is misclassified, at the largest n. At 1 it is never predicted."
        )
        yield Table("classes", "Each class's error", by_class, caption)
    if len(evidence.sample_sizes):
        caption = "Each n is interpolated between the sizes that were run. Its range comes from the mean's 95% band."
        yield Table("reaching", "The sample size that reaches an excess risk", tables.sizes_table(evidence), caption)
    if len(evidence.tables.get("likeness", ())):
        caption = (
            "The error in 5-fold cross-validation on the real rows, and the risk on the model after training on as "
            "many points. The real one has a binomial standard error from the number of rows."
        )
        yield Table("likeness", "How like the data the model is", tables.likeness_table(evidence), caption)
    if len(evidence.tables.get("yardsticks", ())):
        title, caption = "Standard classifiers on the data and on the model", "The features are standardised."
        yield Table("yardsticks", title, tables.standard_classifiers_table(evidence), caption)
    if len(evidence.warnings):
        yield Table(
            "warnings", "Warnings that tasks raised", evidence.warnings.head(50), "All are in warnings.csv.", True
        )


def _film(evidence: Evidence) -> Iterator[Movie]:
    over, cases = evidence.figures.animation, evidence.cases
    if over and len(cases) == 1 and not obstacle(cases[0], over):
        animation = animate(evidence, cases[0], over)
        yield Movie("animation", "One fit, as it goes", animation, animation.caption)
