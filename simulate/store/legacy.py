"""All that is known of earlier releases. Nothing else in the package tells their folders from today's.

An earlier folder differs in two ways. It lacks work that has been added since, which a report must name and not count
as missing. And some of its rows stand under other keys, because the keys of outside code have come to see more, or
because a built-in part has been corrected. `report` shows those rows as they are. A run copies them to today's keys if
they pass the check of outside code, and computes them again if they fail it or have been corrected.
"""

import dataclasses
import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from simulate.core import sources
from simulate.core.identity import digest, state
from simulate.core.power_law import PowerLaw
from simulate.design.case import Case
from simulate.design.work import Fit, JobRun, Request, at_default_replicates
from simulate.distributions.base import training_law
from simulate.formats.words import listed
from simulate.learners import Columns
from simulate.limits.clouds import PopulationFit
from simulate.limits.grid import PopulationReference, of_ball
from simulate.methods import Boost, L1Constrained
from simulate.samples.weighted import grid_size
from simulate.store.disk import Contents, Store
from simulate.store.fingerprint import Walk
from simulate.store.keys import Keys
from simulate.store.plan import Plan


class Release(IntEnum):
    FIRST = 1
    """687b6f7"""
    SECOND = 2
    """f4d4715"""
    PRESENT = 3


_COLUMNS = {Release.SECOND: "origin", Release.PRESENT: "warnings"}
"""The column that each release added to the parts of a store."""
_TABLES = {
    "population": (Release.SECOND, "the limits at n = ∞"),
    "span": (Release.PRESENT, "the best score in the span"),
    "far": (Release.PRESENT, "far samples"),
    "likeness": (Release.SECOND, "the table likeness"),
    "yardsticks": (Release.PRESENT, "the table yardsticks"),
}
"""The tables that studies have gained: since when, and what to call them."""
_GROWN_EXPERIMENTS = ("mease_wyner", "verdict_calibration")
"""These have gained cases."""

LATER_OPTIONS = {
    "distribution": (
        *("boxes", "corrupted", "finite_classes", "from_data", "from_eta", "gaussian_classes", "hypercube", "led"),
        *("shifted", "waveform"),
    ),
    "experiment": (
        *("counterexamples", "data_driven_stopping", "high_dimension", "large_samples", "minimax_rates"),
        *("multiclass", "probability_estimates", "training_noise"),
    ),
    "family": ("atoms", "patches"),
    "loss": ("capped_exponential",),
    "method": ("gentle_adaboost", "madaboost", "newton_logitboost", "one_vs_rest", "partition", "samme"),
}
"""Built-in options whose names were once free. A user's file of such a name is taken in their place, not refused."""
UNUSED_CASE_KEYS = ("added",)
"""Config keys that are still accepted, and have no effect."""
UNLISTED_OUTPUTS = {"references.parquet", "curves.parquet"}
"""The first release wrote these without listing them among the files of its report."""


def analysed_file(folder: Path) -> str | None:
    """The input of an analysis by the first release, which left no record but its command."""
    try:
        words = shlex.split(json.loads((folder / "provenance.json").read_bytes())["command"])
        return str(Path(words[4]).resolve()) if words[3] == "analyze" else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


class _SecondWalk(Walk):
    """The second release's fingerprint, which saw none of these."""

    def is_given(self, module: str) -> bool:
        return sources.is_given(module)

    def wrapper(self, value: Any) -> Any:
        return self.visit(value.__wrapped__)

    def built_in_state(self, value: Any) -> Any:
        return state(value)

    def _nothing(self, *_: Any, **__: Any) -> None:
        pass

    note_settings = held_module = patches = follow_further = _nothing


@dataclass(frozen=True, eq=False)
class Earlier:
    """A plan, beside what earlier releases may have stored of it."""

    plan: Plan
    store: Store

    def first_key(self, request: Request) -> str:
        """The first release keyed everything by its description, outside code included."""
        keys, work = self.plan.identities, request.work
        if isinstance(work, JobRun):
            return digest([keys.description(work.job), work.seed])
        if request.rule:
            return request.key
        fit = digest([digest(keys.description(work.sample.parts)), work.seed, *work.sample.key])
        return digest([fit, keys.description(request.measurement), request.t])

    @cached_property
    def _second_keys(self) -> Keys:
        return Keys(lambda value: _SecondWalk().fingerprint(value))

    def second_key(self, request: Request) -> str:
        keys, work = self._second_keys, request.work
        if isinstance(work, JobRun):
            return keys.of_job(work.job, work.seed)
        assert request.measurement is not None
        return keys.of_request(keys.of_fit(work.sample, work.seed), request.measurement, request.t, request.rule)

    def _stored_under(self, key_of: Callable[[Request], str]) -> dict[Request, str]:
        """The requests that have rows under an earlier key, with that key."""
        if not self.store.has_part_without(_COLUMNS[Release.PRESENT]):
            return {}
        candidates = {request: key_of(request) for request in self.plan.requests}
        candidates = {request: key for request, key in candidates.items() if key != request.key}
        contents = self.store.read(set(candidates.values()))
        stored = _stored_keys(contents)
        return {r: key for r, key in candidates.items() if key in stored and _has_its_stops(r, key, contents)}

    @cached_property
    def _second(self) -> dict[Request, str]:
        # Without a fingerprint, that release's key is the first's, and may stand for numbers since corrected.
        found = self._stored_under(self.second_key)
        return {request: key for request, key in found.items() if key != self.first_key(request)}

    @cached_property
    def _former(self) -> dict[Request, str]:
        return self._stored_under(self.first_key) | self._second

    def _is_corrected(self, request: Request) -> bool:
        work = request.work
        held = [work.job] if isinstance(work, JobRun) else [work.sample.parts, request.measurement]
        return request not in self._second and any(self.plan.identities.fingerprint(item).corrected for item in held)

    def aliases(self) -> dict[str, str]:
        """The earlier key of each request whose rows are still right, provided that its code behaves as it did."""

        def has_other_seeds(request: Request) -> bool:  # the number of a job's replicates was in its seed
            if request in self._second or not isinstance(request.work, JobRun):
                return False
            return at_default_replicates(request.work.job) is not request.work.job

        usable = [request for request in self._former if not (self._is_corrected(request) or has_other_seeds(request))]
        return {request.key: self._former[request] for request in usable}

    def corrected_cases(self) -> set[str]:
        """The labels of the cases that have earlier rows which a correction has outdated."""
        done = self.store.read(self.plan.keys).done
        return {r.owner for r in self._former if r.key not in done and self._is_corrected(r)}

    def as_stored(self, cases: Sequence[Case], experiment: str) -> tuple[list[Case], Plan, list[str]]:
        """The cases and the plan as the folder knows them, and notices of how that differs from what a run gives."""
        contents = self.store.read(self.plan.keys | set(self._former.values()))
        release, stored = _writer(contents), _stored_keys(contents)
        known = {request.owner for request in self.plan.requests if request.key in stored or request in self._former}
        if release < Release.PRESENT and experiment in _GROWN_EXPERIMENTS:
            cases = [case for case in cases if case.label in known]
        labels = {"", *(case.label for case in cases)}
        with_points = {case.label for case in cases if case.sweep.sizes}

        def addition(request: Request) -> str:
            since, name = _TABLES.get(request.table, (Release.FIRST, ""))
            is_counts = isinstance(request.work, Fit) and not request.work.sample.has_points
            if request.owner not in labels:
                return "more cases"
            if release is Release.FIRST and is_counts and request.owner in with_points:
                return "the sizes of sweep.large_n"
            return name if release < since else ""

        additions = {request: addition(request) for request in self.plan.requests}
        requests = [request for request, name in additions.items() if not name]
        notices = []
        if names := sorted(set(additions.values()) - {""}):
            notices.append(f"This folder comes from an earlier release. A run would add {listed(names)}.")
        if release < Release.PRESENT:
            requests += self._grid_references(cases)
        if release is Release.FIRST:
            cases = [replace(c, sweep=replace(c.sweep, large_n=None)) if c.sweep.sizes else c for c in cases]
        # A case shows one set of rows: today's if it has any of that table, and otherwise the earlier ones.
        renewed = {(r.owner, r.table) for r in requests if r.owner and r.key in stored and r in self._former}
        outdated = [r for r in requests if r in self._former and (r.owner, r.table) not in renewed]
        if doubted := [r for r in outdated if r.origin or r not in self._second]:
            notices.append(
                f"{listed(sorted({r.owner or r.table for r in doubted}))}: shown as an earlier release stored it. A "
                "run checks those rows against the present code, and recomputes them if they differ or have been "
                "corrected."
            )
        rekeyed = {request: replace(request, key=self._former[request]) for request in outdated}
        return list(cases), replace(self.plan, requests=[rekeyed.get(r, r) for r in requests]), notices

    def _grid_references(self, cases: Sequence[Case]) -> list[Request]:
        """The stored rows of the table `references` that today's plan does not ask for."""
        requests = [self.plan.identities.job(job, case, case.seed) for case in cases for job in _grid_jobs(case)]
        requests = [request for request in requests if request.key not in self.plan.keys]
        either = [(r, key) for r in requests for key in dict.fromkeys([self.first_key(r), self.second_key(r), r.key])]
        stored = _stored_keys(self.store.read({key for _, key in either}))
        found = {request: key for request, key in either if key in stored}
        return [replace(request, key=key) for request, key in found.items()]


def _has_its_stops(request: Request, key: str, contents: Contents) -> bool:
    """The second release's fingerprint of a fit to a cloud missed its stops, so other rows may stand under its key."""
    if not (isinstance(request.work, JobRun) and isinstance(job := request.work.job, PopulationFit)):
        return True
    records = contents.records({key}).values()
    return all({(row["n"], row["t"]) for row in record.rows} == set(job.stops) for record in records)


def _stored_keys(contents: Contents) -> set[str]:
    return set(contents.index["key"].to_pylist())


def _writer(contents: Contents) -> Release:
    """The latest release that wrote any of these records."""
    columns = {name for part in contents.parts for name in part.column_names}
    if not columns:
        return Release.PRESENT
    return max((release for release, column in _COLUMNS.items() if column in columns), default=Release.FIRST)


def _grid_jobs(case: Case) -> Iterator[PopulationReference]:
    """Earlier releases fitted a fixed t, a fixed ℓ1 ball and the whole span to a grid."""
    P, method, (learner, loss) = case.parts.distribution, case.parts.method, case.parts.fitting
    if P.depends_on_n or training_law(P, 1) is not P:
        return
    at_infinity, size = method.on_population(), grid_size(P)
    if not isinstance(at_infinity, Boost | L1Constrained) or size is None or len(case.sweep.sizes) < 2:
        return
    facts, jobs = learner.facts(P.d), []
    laws = [getattr(at_infinity, field.name) for field in dataclasses.fields(at_infinity)]
    if facts.binary is not False and not any(isinstance(law, PowerLaw) and any(law.order) for law in laws):
        if isinstance(at_infinity, L1Constrained):
            jobs += of_ball(case)
        elif facts.finite_vc:
            jobs += [
                PopulationReference(P, at_infinity, learner, loss, t) for t in sorted(set(case.sweep.rounds or ()))
            ]
    if isinstance(learner, Columns) or (facts.additive and facts.binary and not P.is_additive):
        jobs.append(PopulationReference(P, Boost(), learner, loss, 4000, span=True))
    yield from (job for job in jobs if isinstance(method, L1Constrained) or job.seconds() <= 30)
