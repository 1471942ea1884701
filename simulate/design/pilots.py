"""A case's pilot as stored work: the sizes to try it at, and the job that runs it at one of them."""

import dataclasses
import json
import math
from dataclasses import dataclass

import numpy as np

from simulate.adapters.reading import UnreadableError
from simulate.design.case import Case
from simulate.design.measurement import Job, Rows
from simulate.pilot import SIZE, decide, needs_pilot
from simulate.risk import Cost
from simulate.samples.parts import Parts


@dataclass(frozen=True)
class PilotJob(Job):
    """Its one row has the reading as JSON, or else the refusal. Its samples are of the distribution at size `at`."""

    parts: Parts
    n: int
    at: int
    rounds: int
    asks_costs: bool
    table = "pilot"

    def run(self, rng: np.random.Generator) -> Rows:
        pilot = self.parts.pilot(self.n, self.rounds, self.at)
        try:
            reading = decide(pilot, asks_costs=self.asks_costs)
        except UnreadableError as refusal:
            return {"refusal": str(refusal)}
        return {"reading": json.dumps(dataclasses.asdict(reading)), "ignores_labels": pilot.ignores_labels}


def pilot_jobs(case: Case) -> list[PilotJob]:
    """One for each size to try, in order; none for a case without outside code.

    The first size is as near to `SIZE` as it can be without passing the case's largest. The case's own sizes follow,
    the larger ones first, since a method may work only at those.
    """
    parts = case.parts
    if not case.points or not needs_pilot(parts.method, parts.learner):
        return []
    sizes = sorted({point.n for point in case.points if point.sample.has_points})
    at = min((point.n for point in case.points if point.n >= SIZE), default=case.largest_n)
    first = min(at, SIZE) if at > 2 * SIZE or not sizes else at
    others = sorted(set(sizes) - {first}, key=lambda n: (n < first, abs(math.log(n / first))))
    rounds = max(point.t or 0 for point in case.points)
    asks_costs = any(isinstance(own, Cost) and own.use == "auto" and own.cost != 0.5 for own in case.metrics)
    return [
        PilotJob(parts, n, size, rounds, asks_costs) for n, size in [(first, at), *zip(others, others, strict=True)]
    ]
