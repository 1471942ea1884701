"""The keys of stored rows.

Built-in work is keyed by its description, as in the release. Where there is outside code, or a correction to a
built-in part, the key is a hash of the fingerprint, and the release's key is kept as the former one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from simulate.core.errors import InputError
from simulate.core.fingerprint import Fingerprint, fingerprint
from simulate.core.identity import describe, digest
from simulate.sweep.case import Case
from simulate.sweep.measurement import Job, Parts, Sampling
from simulate.sweep.work import Fit, JobRun, Request, at_default_replicates


@dataclass(eq=False)
class Keys:
    """Each object is looked at once, so that keys hold still through a run even if its work touches the objects."""

    _prints: dict[int, tuple[object, Fingerprint, Any]] = field(default_factory=dict)
    _file_digests: dict[str, str] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {"prints": list(self._prints.values()), "files": self._file_digests}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A cluster's job must go on with the keys that it was sent, under the new addresses of their objects."""
        self._prints = {id(entry[0]): entry for entry in state["prints"]}
        self._file_digests = state["files"]

    def _look(self, value: object) -> tuple[Fingerprint, Any]:
        """The fingerprint, and the release's description."""
        if id(value) not in self._prints:
            found = fingerprint(value)
            try:
                described = describe(value, self._file_digests)
            except InputError:  # the release refused it, so there are no rows to find
                described = None
            self._prints[id(value)] = value, found, described
        return self._prints[id(value)][1:]

    @property
    def sources(self) -> dict[str, str]:
        """The hash of each of the user's files."""
        return {path: content for _, found, _ in self._prints.values() for path, content in found.files.items()}

    @property
    def settings(self) -> dict[tuple[str, str], Any]:
        return {name: value for _, found, _ in self._prints.values() for name, value in found.settings.items()}

    def ingredients(self, case: Case) -> dict[str, str]:
        """What a case's rows depend on, by name."""
        prints = [
            self._look(item)[0] for item in (case.parts, *case.measurements, *case.jobs, *(case.sweep.stop or ()))
        ]
        names = {name for found in prints for name in found.ingredients}
        return {name: digest([p.ingredients[name] for p in prints if name in p.ingredients]) for name in sorted(names)}

    def fits(self, case: Case) -> Iterator[Request]:
        parts, described = self._look(case.parts)
        former = digest(described)
        present = digest([parts.value, case.parts.stream]) if parts.value else former
        works: dict[int, Fit] = {}
        for measurement in case.measurements:
            measured, own_described = self._look(measurement)
            replicates = min(case.sweep.replicates, measurement.replicates or case.sweep.replicates)
            for point in case.measured_points(measurement):
                is_points = point.sampling is Sampling.POINTS
                sample = [case.seed, point.n] if is_points else [case.seed, point.n, point.sampling]
                label = f"{case.label}, n = {point.n}"
                fit = Fit(digest([present, *sample]), label, case.parts, case.seed, point.n, point.sampling)
                rule = point.schedule.rule
                own = measured.joined(self._look(rule)[0]) if rule else measured
                stop = [point.t, self._look(rule)[1]] if rule else point.t
                key = digest([fit.key, own.value or own_described, stop, *([own_described] if rule else [])])
                former_key = key if rule else digest([digest([former, *sample]), own_described, point.t])
                place = {"schedule": point.schedule.label, "alpha": point.schedule.alpha, "n": point.n}
                yield Request(
                    key,
                    works.setdefault(point.n, fit),
                    measurement.table,
                    replicates,
                    case.columns | place | {"t": None if rule else point.t, "sampling": point.sampling.value},
                    measurement,
                    point.t,
                    rule,
                    origin=_origin(parts, own),
                    former_key=None if former_key == key else former_key,
                    corrected=parts.corrected or own.corrected,
                    adoptable=not (parts.corrected or own.corrected),
                    released=case.released and is_points and measurement.released,
                )

    def job(self, job: Job, case: Case | None, seed: int) -> Request:
        """A job that holds a case's parts shares their origin, so its rows go when theirs do."""
        plain = at_default_replicates(job)
        own, described = self._look(plain)
        key = digest([own.value or described, seed])
        former_key = digest([self._look(job)[1], seed])
        parts = self._look(case.parts)[0] if case and _takes(job, case.parts) else Fingerprint()
        is_ours = type(job).__module__.startswith("simulate.") and parts.outside
        return Request(
            key,
            JobRun.of(key, f"{case.label}, {job.table}" if case else job.table, job, seed),
            job.table,
            job.replicates,
            case.columns if case else {},
            origin=_origin(parts, Fingerprint() if is_ours else own) if own.outside else "",
            former_key=None if former_key == key else former_key,
            corrected=own.corrected,
            adoptable=plain is job and not own.corrected,
            released=job.released and (case is None or case.released),
        )


def _takes(job: Job, parts: Parts) -> bool:
    return any(getattr(job, name, None) is part for name, part in vars(parts).items() if part is not None)


def _origin(parts: Fingerprint, own: Fingerprint) -> str:
    return "/".join(found.value if found.outside else "" for found in (parts, own)) * (parts.outside or own.outside)
