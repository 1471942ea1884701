"""Which figures and tables the standard report has, and in what order."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from simulate.analysis.tables import METRICS, excess_columns
from simulate.report import tables
from simulate.report.animation import animate, obstacle
from simulate.report.axis import against, differences_against
from simulate.report.content import Movie, Plot, Table
from simulate.report.curves import against_n, against_time, differences, worst_replicate
from simulate.report.evidence import Evidence
from simulate.report.first_figure import at_one_size, consistency
from simulate.report.fits import fitted_scores, psi_bound
from simulate.report.outputs import difference_name
from simulate.report.rates import against_numbers


def standard_sources(evidence: Evidence) -> Iterator[Iterable[Plot | Movie | Table]]:
    """Each makes its items only when it is read, so that one which fails costs no other."""
    yield from _answers(evidence)
    for source in _diagnostics(evidence):
        yield (replace(item, folded=True) for item in source)
    yield _film(evidence)


def standard_items(evidence: Evidence) -> Iterator[Plot | Movie | Table]:
    return itertools.chain.from_iterable(standard_sources(evidence))


def _answers(evidence: Evidence) -> Iterator[Iterable[Plot | Table]]:
    """The first figure, and whatever else was asked for."""
    if evidence.summary.empty:
        return
    if evidence._lead.axis:
        yield against(evidence, evidence._lead.axis, METRICS[:2], "consistency")
    elif len(evidence.overall):
        yield consistency(evidence)
    else:
        yield at_one_size(evidence, "consistency")
    yield _differences(evidence, "excess_risk")
    for metric in (metric for metric in excess_columns(evidence.results) if metric not in METRICS):
        yield _excess(evidence, metric)
        yield _differences(evidence, metric)
    if len(evidence.overall):
        yield (replace(plot, folded=not evidence._lead.is_about_n) for plot in against_numbers(evidence))
    yield _tables(evidence)


def _excess(evidence: Evidence, metric: str) -> Iterator[Plot]:
    if evidence._axis:
        return against(evidence, evidence._axis, [metric], metric)
    if len(evidence.overall):
        return against_n(evidence, metric)
    return at_one_size(evidence, metric)


def _differences(evidence: Evidence, metric: str) -> Iterable[Plot]:
    if evidence._axis:
        return differences_against(evidence, evidence._axis, metric)
    return differences(evidence, metric) if len(evidence.overall) else ()


def has_axis(evidence: Evidence, name: str) -> bool:
    """Whether a standard figure is drawn against n or `figures.x`."""
    metrics = excess_columns(evidence.results)
    is_any = evidence._lead.axis or len(evidence.overall)
    return bool(is_any) and name in ("consistency", "worst_replicate", *metrics, *map(difference_name, metrics))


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
        caption = "Interpolated on log scales. The range is where the two ends of the mean's 95% band get there."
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


def _diagnostics(evidence: Evidence) -> Iterator[Iterable[Plot | Table]]:
    if evidence._axis or len(evidence.overall):
        yield from (_excess(evidence, metric) for metric in METRICS)
    elif len(evidence.summary):
        yield _excess(evidence, "excess_risk")
    if len(evidence.overall):
        yield against_time(evidence)
    if evidence._axis:
        yield against(evidence, evidence._axis, METRICS[:1], "worst_replicate", "worst")
    elif len(evidence.overall):
        yield worst_replicate(evidence)
    if len(evidence.warnings):
        yield [Table("warnings", "Warnings that tasks raised", evidence.warnings.head(50), "All are in warnings.csv.")]
    yield psi_bound(evidence)
    yield fitted_scores(evidence)


def _film(evidence: Evidence) -> Iterator[Movie]:
    over, cases = evidence.figures.animation, evidence.cases
    if over and len(cases) == 1 and not obstacle(cases[0], over):
        animation = animate(evidence, cases[0], over)
        yield Movie("animation", "One fit, as it goes", animation, animation.caption)
