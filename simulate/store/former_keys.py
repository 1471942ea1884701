"""The keys that a live study had in earlier releases, for the rows of format 1 that no table labels.

It is asked only while a store has parts of that format. Rows under a former key are labelled and shown, but never
reused: those keys saw too little of outside code, or stand for numbers that have since been corrected.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

from simulate.core import origins
from simulate.core.identity import digest, state
from simulate.core.words import listed
from simulate.design.keys import Keys
from simulate.design.plan import Plan
from simulate.design.work import JobRun, Request
from simulate.distributions import Distribution
from simulate.outside.fingerprint import Walk
from simulate.samples.parts import Parts
from simulate.store.disk import Store
from simulate.store.outline import Entry, Outline, Want, as_sentences

FORMER = {"the release": "an earlier one"}
"""The ingredients of an entry that stands under former keys."""
_ADDED_TABLES = {
    "population": ("origin", "the limits at n = ∞"),
    "likeness": ("origin", "the table likeness"),
    "span": ("warnings", "the best score in the span"),
    "far": ("warnings", "far samples"),
    "yardsticks": ("warnings", "the table yardsticks"),
}
"""Releases call themselves alike, so each table has the column of a part that came with it, and then its name."""
_LIMIT_TABLES = ("population", "span", "support", "vote", "far")
_GROWN_EXPERIMENTS = ("mease_wyner", "verdict_calibration")


class _ThirdWalk(Walk):
    """The third release's fingerprint, in which these had no revision."""

    def revision_of(self, value: Any) -> int:
        if isinstance(value, Parts | Distribution):
            return 0
        return super().revision_of(value)


class _SecondWalk(_ThirdWalk):
    """The second release's, which also saw none of these."""

    def is_given(self, module: str) -> bool:
        return origins.is_given(module)

    def wrapper(self, value: Any) -> Any:
        return self.visit(value.__wrapped__)

    def built_in_state(self, value: Any) -> Any:
        return state(value)

    def _nothing(self, *_: Any, **__: Any) -> None:
        pass

    note_settings = held_module = patches = follow_further = _nothing


def _first_key(keys: Keys, request: Request) -> str:
    """The first release keyed everything by its description, outside code included."""
    work = request.work
    if isinstance(work, JobRun):
        return digest([keys.description(work.job), work.seed])
    fit = digest([digest(keys.description(work.sample.parts)), work.seed, *work.sample.key])
    if request.rule:
        return request.key
    return digest([fit, keys.description(request.measurement), request.t])


def _later_key(keys: Keys, request: Request) -> str:
    work = request.work
    if isinstance(work, JobRun):
        return keys.of_job(work.job, work.seed)
    assert request.measurement is not None
    return keys.of_request(keys.of_fit(work.sample, work.seed), request.measurement, request.t, request.rule)


def as_left(outline: Outline, plan: Plan, store: Store, history: Sequence[Outline], experiment: str) -> Outline | None:
    """A live outline as an earlier release would have had it; None if the store has no rows that need that."""
    old = [part for name, part in store.read().parts.items() if store.formats()[name] == 1 and len(part)]
    columns = {column for part in old for column in part.column_names}
    if not old:
        return None
    stored = {key for part in old for key in part["key"].to_pylist()}
    later = [Keys(lambda value: _ThirdWalk().fingerprint(value)), Keys(lambda value: _SecondWalk().fingerprint(value))]
    former = {}
    for request in plan.requests:
        candidates = (request.key, *(_later_key(keys, request) for keys in later), _first_key(plan.identities, request))
        former[request.key] = next((key for key in candidates if key in stored), request.key)
    shown = {entry.label: entry for earlier in history for entry in earlier.entries if entry.lineage is None}
    additions: set[str] = set()

    def existed(entry: Entry) -> Callable[[Want], bool]:
        has_points = any(want.place.get("sampling") == "points" for want in entry.wants)
        has_old_jobs = entry.label in shown and any(want.table in _LIMIT_TABLES for want in shown[entry.label].wants)

        def holds(want: Want) -> bool:
            column, name = _ADDED_TABLES.get(want.table, ("key", ""))
            if want.place.get("sampling") == "counts" and has_points:
                column, name = "origin", "the sizes of sweep.large_n"
            # Limits are found by other jobs now. A folder with tables has the old ones to show in their place.
            is_new = want.table in _LIMIT_TABLES and former[want.key] not in stored and not has_old_jobs
            additions.update([name] if column not in columns or is_new else [])
            return column in columns and not is_new

        return holds

    entries, done = [], store.read().done
    for entry in outline.entries:
        wants = [replace(want, key=former[want.key]) for want in filter(existed(entry), entry.wants)]
        wants = [_as_far_as_stored(want, done) if want.table in _LIMIT_TABLES else want for want in wants]
        if experiment in _GROWN_EXPERIMENTS and entry.label and not any(want.key in stored for want in wants):
            additions.add("more cases")
            continue
        is_former = any(former[want.key] != want.key for want in entry.wants)
        # Those releases fitted references to a grid, which no study asks for now.
        earlier = shown[entry.label].wants if entry.label and entry.label in shown else []
        wants += [w for w in earlier if w.table == "references" and all(w.key != own.key for own in wants)]
        entries.append(replace(entry, wants=wants, ingredients=FORMER if is_former else entry.ingredients))
    notices = []
    if additions:
        notices.append(f"This folder comes from an earlier release. A run would add {listed(sorted(additions))}.")
    if names := [entry.name for entry in entries if entry.ingredients == FORMER]:
        notices.append(f"{listed(names)}: shown as an earlier release stored it. A run computes those rows again.")
    return replace(outline, entries=entries, notices=[*outline.notices, *as_sentences(notices)])


def _as_far_as_stored(want: Want, done: Mapping[str, Sized]) -> Want:
    """A limit takes more draws now."""
    if want.key not in done:
        return want
    return replace(want, replicates=min(want.replicates, len(done[want.key])))
