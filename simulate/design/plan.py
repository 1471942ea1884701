"""From cases to keyed requests, and from what the store lacks to tasks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from simulate.core.arrays import Ints
from simulate.core.errors import require
from simulate.design.case import Case
from simulate.design.guards import Limits
from simulate.design.keys import Keys
from simulate.design.measurement import Job
from simulate.design.work import Request, Task

ALL = slice(None)
EARLY, LATE = slice(2048), slice(2048, None)
"""The early replicates run before the tasks of the others are even listed, which for millions takes a while."""


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, counting from 0."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: object) -> "Shard | None":
        if text is None:
            return None
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(text))
        require(match and int(match[1]) < int(match[2]), "shard", "I/K with I from 0 to K−1, such as 0/4", text)
        return cls(*map(int, str(text).split("/")))


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a study computes. Rows that two cases share are requested twice, and computed once.

    Attributes
    ----------
    requests, keys : the rows to compute under each key; and what gave those keys.
    pilots : for each case with outside code, the sizes at which its pilot may be tried. They are not among the tasks.
    cases, jobs, references, limits : what the requests were made from, as `Study` takes them. These jobs belong to no
        case.
    """

    requests: Sequence[Request]
    keys: Keys
    pilots: Sequence[Sequence[Request]] = ()
    cases: Sequence[Case] = ()
    jobs: Sequence[Job] = ()
    references: bool | Literal["limits"] = False
    limits: Limits = field(default_factory=Limits)

    @property
    def sources(self) -> dict[str, str]:
        """The hash of each file of users' code that the keys depend on."""
        return self.keys.sources

    @cached_property
    def _groups(self) -> list[list[Request]]:
        """The distinct requests of each fit and job, in an order that depends on the config alone."""
        groups: dict[str, dict[str, Request]] = {}
        for request in self.requests:
            group = groups.setdefault(request.work.key, {})
            if request.key not in group or group[request.key].replicates < request.replicates:
                group[request.key] = request
        return [list(groups[key].values()) for key in sorted(groups)]

    @property
    def requested(self) -> set[str]:
        """The keys of its rows."""
        return {request.key for request in self.requests}

    @property
    def replicates(self) -> int:
        """The most that any request has."""
        return max((request.replicates for request in self.requests), default=0)

    @property
    def size(self) -> int:
        """The number of tasks."""
        return sum(max(request.replicates for request in group) for group in self._groups)

    def tasks(self, done: Mapping[str, Ints], shard: Shard | None = None, among: slice = ALL) -> Iterator[Task]:
        """Those `among` the replicates with a key that is not done. A shard's share depends on the config alone."""
        shard = shard or Shard()
        dealt = 0
        for group in self._groups:
            work = group[0].work
            count = max(request.replicates for request in group)
            replicates = np.arange(*among.indices(count))
            share = replicates[(dealt + replicates) % shard.count == shard.index]
            dealt += count
            lacks = np.array([(share < r.replicates) & ~np.isin(share, done.get(r.key, ())) for r in group])
            if not lacks.any():
                continue
            patterns, pattern = np.unique(lacks, axis=1, return_inverse=True)
            for k, lacking in enumerate(patterns.T):
                if lacking.any():
                    needed = tuple(request for request, lack in zip(group, lacking, strict=True) if lack)
                    seconds = work.seconds(needed)
                    yield from (Task(work, r, needed, seconds) for r in share[pattern.ravel() == k].tolist())
