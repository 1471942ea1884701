"""A live study as plain data: the entries of its manifest, with the facts that verdicts and figures need."""

import dataclasses
import platform
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from simulate.adapters import reads
from simulate.core.arrays import Floats, in_chunks
from simulate.core.columns import PLACE
from simulate.core.errors import InputError
from simulate.core.identity import describe, digest, id_of
from simulate.core.paths import public_name
from simulate.core.seeds import globals_kept, seed_globals
from simulate.design.case import Case
from simulate.design.keys import Keys
from simulate.design.plan import Plan
from simulate.design.sweep import Schedule
from simulate.design.work import JobRun, Request, at_default_replicates
from simulate.distributions import Distribution, Hypercube
from simulate.distributions.moving import covers
from simulate.losses import Loss, catalogue
from simulate.losses.classes import ClassLoss
from simulate.losses.table import tabulate
from simulate.methods import Knn
from simulate.report.outputs import versions
from simulate.risk import Cost, Metric
from simulate.risk.metrics import can_be_negative
from simulate.store import disk
from simulate.store.manifest import (
    FIT,
    CaseFacts,
    CurveFacts,
    Entry,
    LossFacts,
    Manifest,
    MetricFacts,
    Provenance,
    StoredRequest,
    as_sentences,
)
from simulate.study.options import AnalysisOptions, ExecutionOptions
from simulate.study.remarks import remarks_on
from simulate.study.spelling import parameters_of
from simulate.theory.by_vote import ROUNDING
from simulate.theory.coverage import coverage, is_dense
from simulate.theory.limit_methods import capacity_growth, no_limit, settings_of

_DESCRIBED: "WeakKeyDictionary[Plan, list[Entry]]" = WeakKeyDictionary()


def manifest_of(plan: Plan, analysis: AnalysisOptions, execution: ExecutionOptions) -> Manifest:
    provenance = Provenance(
        execution.command(),
        execution.replay,
        execution.invocation.yaml if execution.invocation else "",
        platform.platform(),
        versions(),
        {public_name(path): content for path, content in plan.sources.items()},
    )
    return Manifest(
        analysis.title,
        described(plan),
        analysis.questions.written(),
        analysis.extras.standard_figures,
        analysis.extras.findings is not None,
        as_sentences(remarks_on(plan.cases, has_limits=bool(plan.references))),
        provenance,
    )


def described(plan: Plan) -> list[Entry]:
    """Its entries with their facts, which are worked out once, since R* may be slow to compute."""
    if plan not in _DESCRIBED:
        facts = {case.label: facts_of(case, plan.keys, has_limits=bool(plan.references)) for case in plan.cases}
        _DESCRIBED[plan] = [replace(entry, facts=facts.get(entry.label)) for entry in entries_of(plan)]
    return _DESCRIBED[plan]


def entries_of(plan: Plan) -> list[Entry]:
    """One for each job that has no case, and then one for each case. They have no facts yet."""
    keys, entries, requests = plan.keys, [], defaultdict(list)
    for request in plan.requests:
        if request.owner:
            requests[request.owner].append(_stored_request(request))
        elif isinstance(request.work, JobRun):
            job = at_default_replicates(request.work.job)
            lineage = _lineage(job, request.work.seed)
            entry = Entry({}, [_stored_request(request)], disk.REVISION, lineage, keys.fingerprint(job).ingredients)
            entries.append(replace(entry, is_private=request.is_private))
    for case in plan.cases:
        lineage = _lineage(case.parts, case.seed, [m for m in case.measurements if m.table == "results"])
        entry = Entry(case.columns, requests[case.label], disk.REVISION, lineage, keys.ingredients(case))
        entries.append(replace(entry, is_private=case.is_private, parameters=parameters_of(case)))
    return entries


def _stored_request(request: Request) -> StoredRequest:
    work = request.work
    if isinstance(work, JobRun):
        kind = id_of(type(work.job))
        return StoredRequest(
            request.key, request.table, int(request.replicates), work.key, kind, {}, 0, request.is_optional
        )
    place = {name: request.columns[name] for name in PLACE}
    return StoredRequest(request.key, request.table, int(request.replicates), work.key, FIT, place, request.t or 0)


def _lineage(*held: object) -> str:
    try:
        return digest(describe(held))
    except InputError:  # it refers to itself
        return digest([type(value).__qualname__ for value in held])


def sketch_of(case: Case) -> CaseFacts:
    """The few facts that cost nothing: those that tell its curves apart."""
    curves = [CurveFacts(s.label, s.alpha, s.rounds, bool(case.curve(s))) for s in case.schedules]
    return CaseFacts(
        case.title,
        case.sample,
        curves,
        case.looks,
        as_given=list(case.as_given),
        stream=str(case.parts.stream),
        is_coupled=case.sweep.coupled,
    )


def facts_of(case: Case, keys: Keys, *, has_limits: bool) -> CaseFacts:
    try:
        with globals_kept(), reads.watch(is_needed=keys.is_outside(case)):
            return _facts(case, keys, has_limits)
    except InputError:
        raise
    except Exception as error:  # from a user's distribution or loss
        raise InputError(f"{case.label}: working out R* and ψ raised {type(error).__name__}: {error}") from error


def _facts(case: Case, keys: Keys, has_limits: bool) -> CaseFacts:
    distributions, risks = {}, {}
    for n in sorted({point.n for point in case.points}):
        seed_globals(0)
        distributions[n] = case.parts.scenario.at(n).test
        risks[n] = float(distributions[n].bayes_risk)
    sketch, loss = sketch_of(case), case.parts.loss_for(case.last_distribution.labelling)
    optimal = {id(P): _optimal_phi_risk(P, loss) for P in {id(P): P for P in distributions.values()}.values() if loss}
    return replace(
        sketch,
        curves=[_curve(case, schedule, sketch.curve(schedule.label), has_limits) for schedule in case.schedules],
        bayes_risks=risks,
        dimensions={n: int(distribution.d) for n, distribution in distributions.items()},
        constant=_constant_excess(list(distributions.values())) if len(distributions) > 1 else None,
        training_rule=_training_rule_excess(case),
        loss=_loss(loss, keys),
        optimal_phi_risks={n: optimal[id(P)] for n, P in distributions.items() if optimal},
        metrics={metric.column: _metric(metric, case) for metric in case.metrics},
        has_approximation_error=case.parts.scenario.one_distribution is not None and not is_dense(case.parts),
        has_far_sizes=any(case.far_sizes(schedule) is not None for schedule in case.schedules),
        hypercube=_minimax_parameters(case.parts.distribution),
    )


def _optimal_phi_risk(P: Distribution, loss: Loss | ClassLoss) -> float:
    if isinstance(loss, Loss):
        return float(P.optimal_phi_risk(loss))
    X, mass = P.weighted_points(min(2**18, 2**23 // max(P.d, P.n_classes)), np.random.default_rng(0))
    return float(np.average(in_chunks(lambda Z: loss.optimal_risk(P.eta(Z)), X, P.n_classes), weights=mass))


def _minimax_parameters(P: Distribution) -> dict[str, Any] | None:
    if not isinstance(P, Hypercube):
        return None
    return {"d": P.d, "smoothness": P.smoothness, "margin": P.margin}


def _curve(case: Case, schedule: Schedule, facts: CurveFacts, has_limits: bool) -> CurveFacts:
    if not facts.is_run:
        return facts
    theory = coverage(case.parts, schedule)
    return replace(
        facts,
        capacity=capacity_growth(case, schedule).name,
        claim=str(theory.claim),
        theory=str(theory),
        no_limit=no_limit(case, schedule),
        limit_methods=settings_of(case, schedule) if has_limits else {},
        neighbour_limit=_neighbour_limit(case, schedule),
    )


def _neighbour_limit(case: Case, schedule: Schedule) -> float | None:
    """On the line, stumps that run for n² rounds end as the nearest neighbour does."""
    P = case.parts.scenario.one_distribution
    is_nearest = ((schedule.alpha or 0) <= -1 and case.last_distribution.d == 1) or case.parts.method == Knn(1)
    if is_nearest and P is not None and P.support is None:
        return float(P.nearest_neighbour_risk - P.bayes_risk)
    return None


def _constant_excess(distributions: Sequence[Distribution]) -> float:
    """The excess risk of the best constant rule. Where that falls with n, it is taken at the first size.

    It only gauges a scale, so a sample will do.
    """
    excesses = []
    for P in {id(distribution): distribution for distribution in (distributions[0], distributions[-1])}.values():
        _, regrets, mass = _regrets(P)
        excesses.append(float(np.average(regrets, 0, mass).min()))
    return max(excesses)


def _training_rule_excess(case: Case) -> float:
    """That of the rule which a method tends to if it learns the training distribution. A tie goes the better way."""
    both = case.parts.scenario.fixed
    if both is None or both.train is both.test or not covers(*both):
        return 0.0
    X, regrets, mass = _regrets(both.test)
    taught = both.train.labelling.columns(both.train.eta(X))
    is_chosen = taught >= taught.max(axis=1, keepdims=True) - ROUNDING
    return float(np.average(regrets.min(axis=1, where=is_chosen, initial=1.0), weights=mass))


def _regrets(P: Distribution) -> tuple[Floats, Floats, Floats | None]:
    """Some points of P, the excess risk of predicting each class at each, and their masses if those differ."""
    seed_globals(0)
    count = min(2**15, max(2**22 // max(P.d, P.n_classes), 256))
    X, mass = P.support or (P.rows(P.draw(count, np.random.default_rng(0))), None)
    eta = P.labelling.columns(P.eta(X))
    return X, eta.max(axis=1, keepdims=True) - eta, mass


def _loss(loss: Loss | ClassLoss | None, keys: Keys) -> LossFacts | None:
    if loss is None:
        return None
    identity = digest([keys.fingerprint(loss).value, keys.description(loss)])
    if isinstance(loss, ClassLoss):
        return LossFacts(identity)
    if type(loss).__module__ == catalogue.__name__ and dataclasses.is_dataclass(loss):
        return LossFacts(identity, type(loss).__name__, {k: float(v) for k, v in dataclasses.asdict(loss).items()})
    return LossFacts(identity, table=tabulate(loss))


def _metric(metric: Metric, case: Case) -> MetricFacts:
    label, is_signed = str(metric.label), can_be_negative(metric, case.last_distribution.labelling)
    if isinstance(metric, Cost):
        return MetricFacts(label, str(metric.cost), is_signed, metric.cut, metric.use, bool(metric.needs_probability))
    return MetricFacts(label, _lineage(vars(metric)), is_signed, needs_probability=bool(metric.needs_probability))
