"""The limit method for a fixed capacity: the method's own fit to a population sample that stands for P, which
`population_fits.py` makes.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from simulate.core.numerals import with_error
from simulate.core.score import Score
from simulate.design.case import Case
from simulate.design.sweep import Growth, Schedule
from simulate.distributions.moving import covers
from simulate.methods import Boost
from simulate.methods.base import CapacityGrowth
from simulate.methods.one_vs_rest import OneVsRest
from simulate.samples.parts import Parts
from simulate.samples.weighted import PopulationSample
from simulate.theory.limit_interval import Basis, LimitInterval
from simulate.theory.limit_method import Computed, LimitMethod, NoLimit, Use, obstacle_to_fitting, reaches_span
from simulate.theory.population_fits import (
    COARSER,
    HUGE_N,
    PopulationFits,
    for_fixed_capacity,
    for_growing_capacity,
    for_growing_model,
    is_tuned_to_n,
)

if TYPE_CHECKING:
    import pandas as pd

GRAIN = 32
"""An excess within the mass of this many points of a population sample is beneath its resolution."""
FINE = 2**13
"""A smaller population sample is too coarse to show that a fixed capacity leaves no floor."""
AMPLE = 1000
"""A population sample with this many points for each round and dimension needs no large-n runs beside it."""


@dataclass(frozen=True)
class ByPopulation(LimitMethod):
    name: str = "clouds"
    way: str = "fitting the distribution itself"
    table = "population"

    def use(self, case: Case, schedule: Schedule) -> Use | None:
        if obstacle := obstacle_to_fitting(case, schedule):
            return Use(lacks=obstacle)
        fits = population_jobs(case).get(schedule)
        if fits is None:
            if reaches_span(case, schedule):
                return None
            if case.parts.method.capacity_growth is CapacityGrowth.GROWING and case.parts.learner is None:
                return Use(lacks=NoLimit.NO_WEIGHTS)
            return Use(lacks=NoLimit.TOO_EXPENSIVE)
        jobs = [fits.fine, fits.coarse]
        if fits.earlier:
            is_heard = fits.is_all_we_have and covers(*case.parts.scenario.at(HUGE_N))
            settings = fits.settings if is_heard else fits.settings | {"earlier": None}
            return Use(jobs, settings, NoLimit.ONLY_A_PATH, serves_search=case.parts.learner is not None)
        if is_on_support(case, schedule):
            return None
        if not covers(*case.parts.scenario.at(HUGE_N)):  # where a cut falls in a gap then rests on a few points
            return Use(lacks=NoLimit.UNSEEN)
        population = fits.fine.population()
        is_ample = population.size >= AMPLE * max(fits.last.t, 8) * population.distribution.d
        return Use(jobs, fits.settings, is_sharp=is_ample, serves_search=case.parts.learner is not None)

    def read(self, settings: Mapping[str, Any], rows: "pd.DataFrame", farthest: Mapping[str, float]) -> Computed:
        """`settings` are those of a `PopulationFits`."""
        if rows.empty:
            return Computed()

        def at(population: int, n: int, t: int) -> "pd.DataFrame":
            return rows[(rows["cloud"] == population) & (rows["n"] == n) & (rows["t"] == t)]

        size, fine, coarse = settings["last"][0], at(*settings["last"]), at(*settings["check"])
        if min(len(fine), len(coarse)) < settings["replicates"]:
            return Computed()
        if settings["path"] is None:
            return replace(_limit(fine, coarse, size), points=settings["points"], least_n=30 * settings["last"][2])
        stops = {n: at(size, *stop) for n, *stop in settings["path"]}
        metrics = ("excess_risk", "excess_phi_risk") if stops else ()
        path = {metric: {n: float(own[metric].mean()) for n, own in stops.items()} for metric in metrics}
        found = Computed(path=path, path_end=float(fine["excess_risk"].mean()))
        if not settings.get("earlier"):
            return found
        _, n, t = settings["last"]
        late = rows[rows["t"].between(t - 1, t) & (rows["n"] == n)]
        return replace(found, intervals=_end_of_path(at(*settings["earlier"]), fine, late, farthest.get("excess_risk")))

    def stand_in(self, parts: Parts, schedule: Schedule, level: int, seed: int) -> Score | None:
        """Each level has ten times the rounds, and four times the points."""
        method, distributions = parts.at_infinity, parts.scenario.fixed
        if method is None or distributions is None or not distributions.train.samples_by_eta:
            return None
        rounds = (schedule.rounds or 100 * 10**level) if method.has_rounds else 0
        if schedule.alpha:
            n = math.ceil(min(rounds ** (1 / (1 - schedule.alpha)), HUGE_N))
        else:
            n = 10 ** (4 + 2 * level)
        size = 2 ** (8 + 2 * level) if distributions.train.support is None else 2**14
        population, rng = PopulationSample(replace(parts, method=method), n, size), np.random.default_rng(seed)
        return population.fit(population.draw(distributions.train, rng), rounds, rng).score()


def is_on_support(case: Case, schedule: Schedule) -> bool:
    """Whether the curve has a fixed capacity, and its population sample would be the distribution itself."""
    fits = population_jobs(case).get(schedule)
    return bool(fits and fits.earlier is None and fits.fine.population().is_exact)


@lru_cache(maxsize=4096)
def population_jobs(case: Case) -> dict[Schedule, PopulationFits]:
    """Schedules that grow share one path, unless the method has power laws in n."""
    method = case.parts.at_infinity
    schedules = [s for s in case.schedules if s.rule is None and not obstacle_to_fitting(case, s)]
    found: dict[Schedule, PopulationFits] = {}
    if method is None or not schedules:
        return found
    if method.capacity_growth is CapacityGrowth.GROWING and not (case.parts.learner or method.has_rounds):
        return for_growing_model(case, method, schedules[0])
    if method.fills_span:  # where boosting goes too
        booster = Boost() if case.last_distribution.labelling.is_binary else OneVsRest(Boost())
        return for_growing_capacity(case, booster, schedules)
    growing = [schedule for schedule in schedules if schedule.kind is Growth.POWER]
    for schedule in schedules:
        if schedule not in growing:
            found |= for_fixed_capacity(case, method, schedule)
        elif is_tuned_to_n(case, method):
            found |= for_growing_capacity(case, method, [schedule])
    if growing and not is_tuned_to_n(case, method):
        found |= for_growing_capacity(case, method, growing)
    return found


def _limit(fine: "pd.DataFrame", coarse: "pd.DataFrame", size: int) -> Computed:
    """The mean over the fine population samples.

    Its error sums their spread, the test points' error and the change with size.
    """
    value = float(fine["excess_risk"].mean())
    by_population = float(coarse["excess_risk"].mean()) - value
    by_chance = math.hypot(*(float(np.std(own["excess_risk"], ddof=1)) / math.sqrt(len(own)) for own in (fine, coarse)))
    # A value that falls with the population sample may have far to go. The fit's excess on its own population sample
    # errs on the other side.
    population_error = max(
        2 * (by_population - by_chance), -by_population - by_chance, abs(value - fine["on_cloud"].mean())
    )
    # The coarse population samples are many, so a tie that the fine ones all happened to break alike shows among them.
    spread = max(float(fine["excess_risk"].std()), float(coarse["excess_risk"].std()) / math.sqrt(COARSER))
    error = 1e-3 * value + spread + float(fine["excess_risk_se"].mean() + population_error)
    converged = bool(fine["converged"].all())
    # Only the grain of the population sample may be left of a limit of zero, and it must shrink with the population
    # sample.
    is_grain = value <= 2 / size or (value <= GRAIN / size and value <= (value + by_population) / math.sqrt(COARSER))
    if value > max(2 * error, 1e-12) and converged:
        why = "that is what a fit to P itself leaves"
        interval = LimitInterval(value - 1.5 * error, value + 1.5 * error, Basis.LIMIT, why)
    elif is_grain:
        error = max(error, value)
        unseen = 1 / size if size < FINE else 0.0
        why = "a fit to P itself leaves no more than that"
        # Any excess at all may be a tie that the other population samples happened to break well, so it is left to the
        # samples.
        is_zero = not (unseen or fine["excess_risk"].any() or coarse["excess_risk"].any())
        interval = LimitInterval(0.0, value + error + unseen, Basis.LIMIT, why, is_zero=is_zero)
    else:
        left = with_error(value, error, digits=1)
        why = f"a fit to P itself leaves {left}, which is neither clearly positive nor zero"
        interval = LimitInterval(0.0, value + 1.5 * error, Basis.LIMIT, why, suspected=max(value, 1e-12))
    phi = float(fine["excess_phi_risk"].mean())
    phi_error = float(fine["excess_phi_risk"].std() + abs(coarse["excess_phi_risk"].mean() - phi))
    return Computed(value, error, {"excess_risk": interval}, phi, phi_error, converged=converged, spread=spread)


def _end_of_path(
    earlier: "pd.DataFrame", last: "pd.DataFrame", late: "pd.DataFrame", farthest: float | None
) -> dict[str, LimitInterval]:
    """An interval, if the path has come to rest above the Bayes risk, or has all but reached that.

    `late` has the last two rounds on every population sample. A floor must be there on the population samples' own
    points too.
    """
    least, most = float(late[["excess_risk", "on_cloud"]].to_numpy().min()), float(late["excess_risk"].max())
    before, after = (own["excess_phi_risk"].to_numpy() for own in (earlier, last))
    if least > 0 and last["t"].max() > 0 and np.allclose(before, after, rtol=0.03, atol=0):
        why = "a fit to P itself comes to rest there"
        return {"excess_risk": LimitInterval(least / 2, 1.5 * most, Basis.LIMIT, why)}
    high = 2 * float(last["excess_risk"].max()) + 0.01 / float(last["cloud"].iloc[0])
    if high < (farthest or 0) / 4:
        return {"excess_risk": LimitInterval(0.0, high, Basis.LIMIT, "a long fit to P itself leaves no more than that")}
    return {}
