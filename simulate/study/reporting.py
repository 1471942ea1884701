"""The outcome of a live study: what its folder gives, with what only the study's own objects can add."""

from dataclasses import replace

from simulate.core.optional_output import optional_output
from simulate.core.outside_text import withholding
from simulate.core.words import Command, listed
from simulate.design.plan import Plan
from simulate.report.content import Context, Extras
from simulate.report.evidence import Evidence
from simulate.report.outputs import outputs_of
from simulate.report.quantities import require_known
from simulate.store import earlier
from simulate.store.folder import Folder
from simulate.store.manifest import Advice, Notes, as_sentences
from simulate.study.advising import advice_on
from simulate.study.assembling import advised
from simulate.study.loading import Stored, writable
from simulate.study.options import AnalysisOptions, ExecutionOptions
from simulate.study.outcome import Outcome, publish
from simulate.study.resuming import as_far_as_stored
from simulate.sweep.piloting import follow_stored_pilots


def judge_and_report(
    plan: Plan,
    stored: Stored,
    notices: list[str],
    analysis: AnalysisOptions,
    execution: ExecutionOptions,
    target: Folder | None,
) -> Outcome:
    """The report is written in `target`, if there is one. The study's own folder also keeps the notes on it."""
    collected = stored.collected
    evidence, advice = _evidence(plan, stored, notices, analysis, execution)
    evidence = evidence.asked(analysis.questions)
    if target and collected.complete:  # without a folder, a refusal would lose the results
        require_known(evidence)
    # An experiment's own findings speak of all its cases, so they wait until all are in.
    extras = analysis.extras if collected.complete or analysis.extras.findings is None else Extras()
    context = stored.context(evidence, notices)
    if target is stored.folder:
        outcome = _report_in_own_folder(stored, evidence, context, extras, advice, notices)
    else:
        outcome, _ = publish(target.ledger if target else None, evidence, context, extras)
    return replace(outcome, ok=outcome.ok and collected.complete)


def _report_in_own_folder(
    stored: Stored, evidence: Evidence, context: Context, extras: Extras, advice: list[Advice], notices: list[str]
) -> Outcome:
    folder = stored.folder
    with folder.ledger.alone():
        kept = earlier.make_way(folder, stored.manifest)
        outcome, drawn = publish(folder.ledger, evidence, context, extras)
        notes = Notes(
            manifest=stored.manifest.name,
            rows=stored.collected.stamp,
            records=folder.store.size(),
            parts=list(folder.store.formats()),
            advice=advice,
            notices=as_sentences([*notices, *drawn.remarks]),
            findings=drawn.findings,
            exhibits=drawn.exhibits,
            is_standard=drawn.is_standard,
        )
        folder.add(notes)
    return replace(outcome, notices=[*outcome.notices, *kept])


def interim(
    plan: Plan,
    stored: Stored,
    notices: list[str],
    analysis: AnalysisOptions,
    execution: ExecutionOptions,
    *,
    has_ended: bool,
) -> Outcome:
    """The outcome of one shard, or of jobs that a cluster is still running. Neither writes a report."""
    awaited, verb = ("shards", "report") if has_ended else ("jobs", "status")
    reminder = Command(f"When all {awaited} have ended: {execution.command(verb)}")
    evidence, _ = _evidence(plan, stored, notices, analysis, execution)
    return Outcome(
        **evidence._fields,
        notices=[*stored.collected.notices, *notices, reminder],
        failures=stored.failures,
        ok=not (has_ended and execution.missing_tasks(plan, stored.folder)),
    )


def report_stored(plan: Plan, analysis: AnalysisOptions, execution: ExecutionOptions) -> Outcome:
    """Report on the rows that the folder has for a plan, and compute nothing."""
    folder = execution.folder()
    plan, manifest, notices = as_far_as_stored(folder, plan, analysis, execution)
    follow_stored_pilots(plan, folder.store)
    entries, outdated = folder.as_stored(manifest.entries)
    if outdated:
        notice = (
            f"{listed(outdated)}: shown as it was stored. Its code, a library, the revision of the numerics or the "
            "jobs that it needs have changed since, so a run has rows to compute."
        )
        manifest = replace(manifest, entries=entries, notices=[*manifest.notices, *as_sentences([notice])])
    if known := [old.provenance for old in folder.manifests() if old.provenance.versions]:
        then = {name: getattr(known[-1], name) for name in ("platform", "versions", "user_code")}
        manifest = replace(manifest, provenance=replace(manifest.provenance, **then))
    stored = Stored.of(folder, manifest)
    if stored.collected.missing == stored.collected.total:
        other = " `report FOLDER` shows those that it has." if folder.store.size() else ""
        raise FileNotFoundError(f"{folder.path} holds no results for this config.{other} Run: {execution.command()}")
    stored.require_rows()
    target, moved = writable(folder)
    target.ledger.require_free(outputs_of(manifest, analysis.extras))
    if target is folder:
        folder.add(manifest)
    return judge_and_report(plan, stored, notices + moved, analysis, execution, target)


def _evidence(
    plan: Plan, stored: Stored, notices: list[str], analysis: AnalysisOptions, execution: ExecutionOptions
) -> tuple[Evidence, list[Advice]]:
    """The tables and the verdicts, with the live cases and the advice on what to run next."""
    evidence = stored.evidence()
    cases = [case for case in plan.cases if case.label in evidence.facts]
    advice: list[Advice] = []
    with withholding(stored.manifest.is_private), optional_output("The advice on what to run next", notices):
        advice = advice_on(
            cases,
            evidence.verdicts,
            stored.collected,
            has_limits=bool(plan.references),
            has_baseline=bool(analysis.questions.baseline),
            as_overrides=execution.invocation is not None,
        )
    own = {case.label: case.parts.loss for case in cases if case.parts.loss and evidence.losses[case.label]}
    return replace(advised(evidence, advice), cases=cases, losses={**evidence.losses, **own}), advice
