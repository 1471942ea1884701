"""The keys of stored rows.

A key must change when anything that decides the rows changes, and at no other time. It is built in two steps. The key
of a *fit* hashes the four parts, the seed and the sample. The key of a *request* hashes that with the measurement and
the stopping time. A job's key hashes the job and the seed.

An object enters a key in one of two forms. A built-in one enters by its *description*, the names and fields that
`core.identity` gives. One that holds outside code, or a part whose numerics have a revision, enters by its
*fingerprint*, which follows that code wherever it leads. The fingerprints of the outside code in a request are also
stored beside its rows, as their *origin*, so that all rows of code that fails its check can be retired together.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from simulate.adapters import live
from simulate.adapters.fingerprint import Fingerprint, Walk
from simulate.adapters.recipe import recipes_in
from simulate.core.errors import InputError
from simulate.core.identity import describe, digest
from simulate.core.trust import is_built_in
from simulate.design.case import Case, is_private
from simulate.design.measurement import Job, Measurement
from simulate.design.pilots import pilot_jobs
from simulate.design.stopping import StopRule
from simulate.design.work import Fit, JobRun, Request, at_default_replicates
from simulate.distributions import Distribution
from simulate.samples.base import Sample
from simulate.samples.parts import Parts


class _Seen(NamedTuple):
    value: object
    """It is held, so that its id is not used again."""
    fingerprint: Fingerprint
    description: Any


@dataclass(eq=False)
class Keys:
    """Each object is looked at once, so that keys hold still through a run even if its work touches the objects."""

    _take_fingerprint: Callable[[object], Fingerprint] = live.fingerprint
    _seen: dict[int, _Seen] = field(default_factory=dict)
    _file_digests: dict[str, str] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {"seen": list(self._seen.values()), "files": self._file_digests}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A cluster's job must go on with the keys that it was sent, under the new addresses of their objects."""
        self._seen = {id(seen.value): seen for seen in state["seen"]}
        self._file_digests = state["files"]
        self._take_fingerprint = live.fingerprint

    def _look(self, value: object) -> _Seen:
        if id(value) not in self._seen:
            found = self._take_fingerprint(value)
            try:
                description = describe(value, self._file_digests)
            except InputError:  # it refers to itself, which only its fingerprint can follow
                description = None
            self._seen[id(value)] = _Seen(value, found, description)
        return self._seen[id(value)]

    def fingerprint(self, value: object) -> Fingerprint:
        return self._look(value).fingerprint

    def description(self, value: object) -> Any:
        return self._look(value).description

    @property
    def sources(self) -> dict[str, str]:
        """The hash of each of the user's files."""
        return {path: content for seen in self._seen.values() for path, content in seen.fingerprint.files.items()}

    @property
    def fingerprints(self) -> list[Fingerprint]:
        return [seen.fingerprint for seen in self._seen.values()]

    @contextmanager
    def running(self) -> Iterator[None]:
        """What a run itself changes in outside code is no reason to run again."""
        yield
        for seen in self._seen.values():
            if seen.fingerprint.outside:
                live.forgive_changes(seen.value, seen.fingerprint)

    def _of_case(self, case: Case) -> list[Fingerprint]:
        held = (case.parts, *case.measurements, *case.jobs, *(case.sweep.stop or ()))
        return [self.fingerprint(item) for item in held]

    def ingredients(self, case: Case) -> dict[str, str]:
        """What a case's rows depend on: a hash for each name."""
        found = [own.ingredients for own in self._of_case(case)]
        names = sorted({name for ingredients in found for name in ingredients})
        return {name: digest([hashes[name] for hashes in found if name in hashes]) for name in names}

    def is_outside(self, case: Case) -> bool:
        return any(own.outside for own in self._of_case(case))

    def doubts(self, case: Case) -> list[str]:
        """What its keys cannot see into."""
        return list(dict.fromkeys(doubt for own in self._of_case(case) for doubt in own.doubts))

    def of_fit(self, sample: Sample, seed: int) -> str:
        parts = sample.parts
        code = self.fingerprint(parts).value
        of_parts = digest([code, parts.stream]) if code else digest(self.description(parts))
        return digest([of_parts, seed, *sample.key, *["coupled"] * sample.coupled])

    def of_request(self, fit_key: str, measurement: Measurement, t: int | None, rule: StopRule | None) -> str:
        measured = self._measuring(measurement, rule).value or self.description(measurement)
        if rule is None:
            return digest([fit_key, measured, t])
        return digest([fit_key, measured, [t, self.description(rule)], self.description(measurement)])

    def of_job(self, job: Job, seed: int) -> str:
        plain = at_default_replicates(job)
        return digest([self.fingerprint(plain).value or self.description(plain), seed])

    def _measuring(self, measurement: Measurement, rule: StopRule | None) -> Fingerprint:
        own = self.fingerprint(measurement)
        return own if rule is None else own.joined(self.fingerprint(rule))

    def fits(self, case: Case) -> Iterator[Request]:
        """A request for each measurement at each of its points."""
        fits: dict[Sample, Fit] = {}
        for measurement in case.measurements:
            replicates = min(case.sweep.replicates, measurement.replicates or case.sweep.replicates)
            for point in case.measured_points(measurement):
                sample, rule = point.sample, point.schedule.rule
                if sample not in fits:
                    label = f"{case.label}, n = {point.n}"
                    fits[sample] = Fit(self.of_fit(sample, case.seed), label, sample, case.seed)
                place = {"schedule": point.schedule.label, "alpha": point.schedule.alpha, "n": point.n}
                place |= {"t": None if rule else point.t, "sampling": sample.name}
                parts, measuring = self.fingerprint(case.parts), self._measuring(measurement, rule)
                yield Request(
                    self.of_request(fits[sample].key, measurement, point.t, rule),
                    fits[sample],
                    measurement.table,
                    replicates,
                    case.columns | place,
                    measurement,
                    point.t,
                    rule,
                    _origin(parts, measuring),
                    frozenset(parts.functions | measuring.functions),
                    case.is_private,
                )

    def job(self, job: Job, case: Case | None, seed: int) -> Request:
        key = self.of_job(job, seed)
        label, columns = (f"{case.label}, {job.table}", case.columns) if case else (job.table, {})
        work = JobRun.of(key, label, job, seed)
        origin, functions = self._job_origin(job, case), self.fingerprint(at_default_replicates(job)).functions
        request = Request(key, work, job.table, job.replicates, columns, origin=origin, functions=frozenset(functions))
        return replace(request, is_private=case.is_private if case else _sees_a_table(job))

    def pilots(self, case: Case) -> list[Request]:
        """A request for each size at which its pilot may be tried. They are retired with the rows of its parts."""
        parts, code = case.parts, self.fingerprint(case.parts)
        recipes = (*recipes_in(parts.method), *recipes_in(parts.learner))
        originals = [hashlib.sha256(recipe.original).hexdigest() for recipe in recipes]
        requests = []
        for job in pilot_jobs(case):
            key = digest([job.table, code.value, parts.stream, originals, job.n, job.at, job.rounds, job.asks_costs])
            work = JobRun(key, f"{case.label}, its pilot at n = {job.n}", job, 0, 0)
            origin, functions = _origin(code, Fingerprint()), frozenset(code.functions)
            request = Request(key, work, job.table, 1, {"case": case.label}, origin=origin, functions=functions)
            requests.append(replace(request, is_private=case.is_private))
        return requests

    def _job_origin(self, job: Job, case: Case | None) -> str:
        """A job that holds a case's parts shares their origin, so its rows go when theirs do."""
        own = self.fingerprint(at_default_replicates(job))
        if not own.outside:
            return ""
        if case and _holds(job, case.parts):
            parts = self.fingerprint(case.parts)
        else:
            parts = Fingerprint()
        if measuring := getattr(job, "measuring", None):  # it repeats a measurement, at other sizes
            return _origin(parts, self._measuring(*measuring))
        if parts.outside and is_built_in(type(job)):  # all of its outside code is theirs
            return _origin(parts, Fingerprint())
        return _origin(parts, own)


def _holds(job: Job, parts: Parts) -> bool:
    named = {"parts": parts, **vars(parts)}
    return any(getattr(job, name, None) is part for name, part in named.items() if part is not None)


def _origin(parts: Fingerprint, own: Fingerprint) -> str:
    if not (parts.outside or own.outside):
        return ""
    return "/".join(found.value if found.outside else "" for found in (parts, own))


def _sees_a_table(job: Job) -> bool:
    walk = Walk()
    walk.visit(job)
    return any(is_private(held) for held in walk.objects if isinstance(held, Distribution))
