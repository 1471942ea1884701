"""The keys that a live study had in earlier releases, for the rows of format 1 that no table labels.

It is asked only while a store has parts of that format. Rows under a former key are labelled and shown, but never
reused: those keys saw too little of outside code, or stand for numbers that have since been corrected.
"""

from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

from simulate.adapters.fingerprint import Walk
from simulate.core import origins
from simulate.core.identity import digest, state
from simulate.core.words import listed
from simulate.design.keys import Keys
from simulate.design.plan import Plan
from simulate.design.work import JobRun, Request
from simulate.distributions import Distribution
from simulate.methods import Knn, RandomForest, Svm
from simulate.samples.parts import Parts
from simulate.store.disk import Store
from simulate.store.manifest import FIT, Entry, Manifest, StoredRequest, as_sentences

FORMER = {"the release": "an earlier one"}
"""The ingredients of an entry that stands under former keys."""
_ADDED_TABLES = {
    "population": ("origin", "the limits at n = ∞"),
    "likeness": ("origin", "the table likeness"),
    "span": ("warnings", "the best score in the span"),
    "far": ("warnings", "far samples"),
    "yardsticks": ("warnings", "the table yardsticks"),
    "support": ("key", "the limits at n = ∞"),
    "vote": ("key", "the limits at n = ∞"),
}
"""Releases call themselves alike, so each table has the column of a part that came with it, and then its name."""
_LIMIT_TABLES = ("population", "span", "support", "vote", "far")
_GROWN_EXPERIMENTS = ("mease_wyner", "verdict_calibration")


class _ThirdWalk(Walk):
    """The third release's fingerprint, in which these had no revision."""

    def revision_of(self, value: Any) -> int:
        if isinstance(value, Parts | Distribution | Knn | RandomForest | Svm):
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


def under_former_keys(
    manifest: Manifest, plan: Plan, store: Store, history: Sequence[Manifest], experiment: str
) -> Manifest | None:
    """A live manifest as an earlier release would have had it; None if the store has no rows that need that."""
    contents, formats = store.read(), store.formats()
    old = [part for name, part in contents.parts.items() if formats[name] == 1 and len(part)]
    if not old:
        return None
    past = _Past(plan, old, contents.done, history)
    entries = []
    for entry in manifest.entries:
        requests = list(past.requests(entry))
        if (
            experiment in _GROWN_EXPERIMENTS
            and entry.label
            and not any(stored_request.key in past.stored for stored_request in requests)
        ):
            past.additions.add("more cases")
            continue
        # Those releases fitted references to a grid, which no study asks for now.
        keys = {stored_request.key for stored_request in requests}
        requests += [
            stored_request
            for stored_request in past.shown(entry)
            if stored_request.table == "references" and stored_request.key not in keys
        ]
        if any(past.keys[stored_request.key] != stored_request.key for stored_request in entry.requests):
            entry = replace(entry, ingredients=FORMER)
        entries.append(replace(entry, requests=requests))
    notices = []
    if past.additions:
        notices.append(f"This folder comes from an earlier release. A run would add {listed(sorted(past.additions))}.")
    if names := [entry.name for entry in entries if entry.ingredients == FORMER]:
        notices.append(f"{listed(names)}: shown as an earlier release stored it. A run computes those rows again.")
    return replace(manifest, entries=entries, notices=[*manifest.notices, *as_sentences(notices)])


class _Past:
    """What a store's parts of format 1 show of the release that wrote them.

    Attributes
    ----------
    stored, keys : the keys in those parts; and for each live key, the first of its former ones that is among them.
    additions : in words, what has been asked for that the release did not have.
    """

    def __init__(
        self, plan: Plan, parts: Sequence[Any], done: Mapping[str, Sized], history: Sequence[Manifest]
    ) -> None:
        self.stored = {key for part in parts for key in part["key"].to_pylist()}
        self.keys = dict(_former_keys(plan, self.stored))
        self.additions: set[str] = set()
        self._columns = {column for part in parts for column in part.column_names}
        self._done = done
        self._migrated = {own.label: own for earlier in history for own in earlier.entries if own.lineage is None}

    def shown(self, entry: Entry) -> list[StoredRequest]:
        """What the folder's tables show of a case."""
        if entry.label and entry.label in self._migrated:
            return self._migrated[entry.label].requests
        return []

    def requests(self, entry: Entry) -> Iterator[StoredRequest]:
        """Those of an entry that the release had too, under their former keys."""
        for stored_request in entry.requests:
            if addition := self._addition(entry, stored_request):
                self.additions.add(addition)
                continue
            stored_request = replace(stored_request, key=self.keys[stored_request.key])
            if (
                stored_request.table in _LIMIT_TABLES and stored_request.key in self._done
            ):  # a limit takes more draws now
                stored_request = replace(
                    stored_request, replicates=min(stored_request.replicates, len(self._done[stored_request.key]))
                )
            yield stored_request

    def _addition(self, entry: Entry, stored_request: StoredRequest) -> str:
        """The name of what is wanted, if it came after the release."""
        column, name = _ADDED_TABLES.get(stored_request.table, ("key", ""))
        if stored_request.place.get("sampling") == "counts" and any(
            own.place.get("sampling") == "points" for own in entry.requests
        ):
            column, name = "origin", "the sizes of sweep.large_n"
        # Limits are found by other jobs now. A folder with tables has the old ones to show in their place.
        has_old_jobs = any(own.table in _LIMIT_TABLES for own in self.shown(entry))
        is_new_job = (
            stored_request.table in _LIMIT_TABLES
            and self.keys[stored_request.key] not in self.stored
            and not has_old_jobs
        )
        return name if is_new_job or column not in self._columns else ""


def _former_keys(plan: Plan, stored: set[str]) -> Iterator[tuple[str, str]]:
    later = [Keys(lambda value: _ThirdWalk().fingerprint(value)), Keys(lambda value: _SecondWalk().fingerprint(value))]
    for request in plan.requests:
        candidates = (request.key, *(_later_key(keys, request) for keys in later), _first_key(plan.keys, request))
        yield request.key, next((key for key in candidates if key in stored), request.key)


def is_forerunner(old: Entry, live: Entry) -> bool:
    """Whether it is the same case under other code, or under an earlier release, which may have planned other jobs.

    Of a migrated one only the label and the keys are known.
    """
    if old.lineage is None:
        has_same_fits = {own.key for own in live.requests if own.kind == FIT} <= {own.key for own in old.requests}
        is_explained = bool(live.ingredients) or has_same_fits
        return is_explained and all(live.columns.get(name) == old.columns[name] for name in old.columns)
    is_older = bool(old.label) and not old.parameters
    return old.lineage == live.lineage and (
        is_older or (old.ingredients, old.revision) != (live.ingredients, live.revision)
    )
