"""The two seeded jobs of a search, which are stored, resumed and shared out like any others."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from simulate.adversary.families import Space
from simulate.adversary.objectives import ON_SAMPLES, Assessment, Objective
from simulate.adversary.rounding import Draft
from simulate.core.arrays import Floats, floats
from simulate.core.outside_text import message_of
from simulate.design.measurement import Job, Rows
from simulate.distributions import Distribution

UNREAD = Assessment(-2.0, -2.0)
"""Below any reading, for a candidate that has none."""


class Judge:
    """Reads drafts, and counts those that the family or the method fails on, by their cause."""

    def __init__(self, objective: Objective, family: Space, rng: np.random.Generator) -> None:
        self.objective, self.family = objective, family
        self.seed = int(rng.integers(2**31))
        self.failures: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        """For each kind of failure, the words of the first, under which all are counted."""

    def _count(self, culprit: str, error: BaseException) -> None:
        kind = f"{culprit} {type(error).__name__}"
        self.failures[self.examples.setdefault(kind, f"{kind}: {message_of(error)}"[:200])] += 1

    def _built(self, draft: Draft) -> Distribution | None:
        try:
            return self.family.checked(draft)
        except (Exception, SystemExit) as error:
            self._count("the family gave no valid distribution, with", error)
            return None

    def _read(self, P: Distribution, level: int) -> Assessment:
        try:
            return self.objective.read(P, level, self.seed)
        except (Exception, SystemExit) as error:
            self._count("the method raised", error)
            return UNREAD

    def read(self, drafts: Sequence[Draft], level: int = 0) -> list[Assessment]:
        built = list(map(self._built, drafts))
        valid = [P for P in built if P is not None]
        try:
            together = self.objective.read_all(valid, self.seed)
        except (Exception, SystemExit):  # one by one then shows whose fault it is
            together = None
        readings = iter(together or [self._read(P, level) for P in valid])
        return [UNREAD if P is None else next(readings) for P in built]


@dataclass(frozen=True)
class Restart(Job):
    """One run of differential evolution over `tries` candidates. It gives the best draft."""

    objective: Objective = field(metadata={"id": "gauge"})
    family: Space
    number: int
    tries: int
    table = "restarts"

    def run(self, rng: np.random.Generator) -> Rows:
        from scipy.optimize import differential_evolution

        family = self.family.for_restart(self.number)
        judge = Judge(self.objective, family, rng)
        seen: list[tuple[Assessment, Draft]] = []

        def demerits(population: Floats) -> Floats:
            drafts = [family.draft(numbers) for numbers in population.T[: self.tries - len(seen)]]
            readings = judge.read(drafts)
            seen.extend(zip(readings, drafts, strict=True))
            untried = [UNREAD] * (population.shape[1] - len(drafts))
            return -floats([reading.merit for reading in (*readings, *untried)])

        size = max(round(self.tries**0.5 * 1.2), 5)
        differential_evolution(
            demerits,
            [(0, 1)] * family.dimension,
            init=rng.random((size, family.dimension)),
            maxiter=self.tries // size,
            atol=-1.0,  # a population that is all level has not converged, but has yet to find anything
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=rng,
        )
        best, draft = self._best_of(sorted(seen, key=lambda pair: -pair[0].merit), judge)
        return {
            "draft": json.dumps(draft),
            **best._asdict(),
            "tried": len(seen),
            "failures": json.dumps(judge.failures),
            "failure_kinds": json.dumps({words: kind for kind, words in judge.examples.items()}),
        }

    def _best_of(self, ranked: Sequence[tuple[Assessment, Draft]], judge: Judge) -> tuple[Assessment, Draft]:
        """The leaders gather where a small sample errs by chance, so a larger one picks from ranks 1, 2, 4, …"""
        failing = [pair for pair in ranked if pair[0].value > 0]
        if self.objective.budget is not ON_SAMPLES or not failing:
            return ranked[0]
        contenders = [failing[(1 << k) - 1] for k in range(len(failing).bit_length())]
        larger = judge.read([draft for _, draft in contenders], 1)
        return contenders[int(np.argmax([reading.merit for reading in larger]))]

    @property
    def revision(self) -> int:
        return int(self.objective.budget is ON_SAMPLES)

    def seconds(self) -> float:
        return 3.0


@dataclass(frozen=True)
class Shrink(Job):
    """Simplify a draft while its merit stays above the share `keep` of what it was, in at most `budget` steps.

    The rows have its readings at levels 1 and 2. With `persist`, a draft is shrunk only if at level 2 it still has that
    share of its value at level 1.
    """

    objective: Objective = field(metadata={"id": "gauge"})
    family: Space
    draft: str
    keep: float
    budget: int
    persist: float = 0.0
    table = "shrunk"

    def run(self, rng: np.random.Generator) -> Rows:
        judge = Judge(self.objective, self.family, rng)

        def row(draft: Draft) -> dict[str, object]:
            near, far = (judge.read([draft], level)[0] for level in (1, 2))
            persists = far.value > 0 and far.value >= self.persist * near.value
            return {"draft": json.dumps(draft), "near": near.value, **far._asdict(), "persists": persists}

        first = row(json.loads(self.draft))
        if self.persist and not first["persists"]:
            return first
        last = row(self._shrunk(json.loads(self.draft), judge))
        return last if last["persists"] or not self.persist else first

    def _shrunk(self, draft: Draft, judge: Judge) -> Draft:
        best = judge.read([draft], 1)[0].merit
        refused: list[Draft] = []
        for _ in range(self.budget):
            simpler = next((each for each in self.family.simpler(draft) if each not in refused), None)
            if simpler is None:
                break
            merit = judge.read([simpler], 1)[0].merit
            if merit >= best - (1 - self.keep) * abs(best):
                draft, best = simpler, max(best, merit)
            else:
                refused.append(simpler)
        return draft

    def seconds(self) -> float:
        return 3.0
