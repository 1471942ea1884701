"""The search, turned on the product: it looks for atoms on which a computed limit and a vast sample differ."""

import itertools
import json
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from simulate import methods as M
from simulate.adversary.grids import Atoms
from simulate.adversary.jobs import Restart
from simulate.adversary.objectives import FITTED, Assessment, Objective, Subject
from simulate.adversary.searching import as_setup, case_on
from simulate.core import PowerLaw
from simulate.design.work import listed_rows
from simulate.distributions import FiniteSupport
from simulate.learners import Columns, ExactTree, HalfSpace, RealStump, Stump, Tree
from simulate.losses import CappedExponential, Logistic, Quadratic, TruncatedQuadratic, from_function
from simulate.study import Setup
from simulate.sweep import Validation
from simulate.theory import limit_methods
from tests.conftest import SOAKING, soak

ETAS = [0, 0, 0.1, 0.25, 0.5, 0.5, 0.75, 0.9, 1, 1]


def huberised_hinge(a):
    return np.where(a < 0.5, 0.75 - a, np.maximum(1 - a, 0) ** 2)


@dataclass(frozen=True)
class Awkward(Atoms):
    """Ties, labels that are sure or pure noise, and coordinates of zero, which random atoms seldom have."""

    def draft(self, numbers):
        draft = super().draft(numbers)
        return {
            "points": (np.array(draft["points"]) - 1).tolist(),
            "mass": [1 + (mass > 6) + (mass > 14) for mass in draft["mass"]],
            "eta": [ETAS[min(int((eta - 0.05) / 0.09), 9)] for eta in draft["eta"]],
        }


def bracket(subject, P, rng):
    """The computed one, before any check run has seen it; None if there is none."""
    case = subject.case_on(P, 0)
    uses = {i: use for i, use in limit_methods.uses(case, subject.schedule).items() if not use.lacks}
    tables = {
        instrument.table: pd.DataFrame([row for job in use.jobs for row in listed_rows(job.run(rng))])
        for instrument, use in uses.items()
    }
    settings = {instrument.name: use.settings for instrument, use in uses.items()}
    return limit_methods.computed(settings, tables, {}).intervals.get("excess_risk")


@dataclass(frozen=True)
class Disagreement(Objective):
    """How far the mean over vast samples is outside the interval, beyond its own error. A find must outlast levels."""

    subject: Subject
    budget = FITTED

    def read(self, P, level, seed):
        ends = bracket(self.subject, P, np.random.default_rng(seed))
        assert ends is not None, "there is no computed limit"
        sizes = (10**9, 10**12, 10**15) if self.subject.takes_counts(P, 10**9) else (2**10, 2**12, 2**17)
        if (self.subject.schedule.alpha or 1) < 0.5:
            sizes = (10**4, 10**5, 10**6)
        # The last stage is for a risk that stays random, and is high only once in dozens of samples.
        for n, replicates in zip((*sizes, sizes[1]), (3, 12, 48, 600), strict=True):
            excess = [self.subject.excess(P, n, seed + k) for k in range(replicates)]
            outside = max(ends.low - np.mean(excess), np.mean(excess) - ends.high)
            error = np.std(excess) / math.sqrt(replicates)
            if outside < 1e-9 + 2 * error * (replicates > 3) or (replicates == 48 and max(excess) > 0):
                break
        gap = outside - 4 * error - 1e-9
        return Assessment(gap, gap + 1e-3 * (n > sizes[0]))  # the search is drawn to where the first samples missed


GROWING, FIXED = {"alpha": [0.75]}, {"rounds": [4]}
LOSSES = [Logistic(), Quadratic(), TruncatedQuadratic(), CappedExponential(), from_function(huberised_hinge)]
BOOSTERS = [M.LogitBoost(), M.L2Boost(), M.MadaBoost(), M.GentleAdaBoost(), M.RealAdaBoost(), M.AdaBoost(0.5)]
BOOSTERS += [M.BoundedStep(max_step=PowerLaw(exponent=-0.05))]
SETUPS = [
    *(Setup(method, **kind) for method in BOOSTERS for kind in (GROWING, FIXED)),
    *(Setup(M.Boost(), loss=loss, **kind) for loss in LOSSES[2:] for kind in (GROWING, FIXED)),
    *(Setup(M.Boost(), Columns(), loss, **kind) for loss in LOSSES for kind in (GROWING, FIXED)),
    *(
        Setup(M.AdaBoost(), learner, **kind)
        for learner, kind in itertools.product([Stump(), RealStump(), Columns(), ExactTree()], (GROWING, FIXED))
    ),
    *(Setup(M.AdaBoost(), learner, **FIXED) for learner in (Tree(), HalfSpace())),
    *(Setup(method, **FIXED) for method in (M.NewtonLogitBoost(), M.MarginalBoost())),
    *map(Setup, [M.L1Penalized(), M.L1Penalized(0.05), M.L1Constrained(), M.L1Constrained(1.0), M.Knn(3), M.Knn(2)]),
    *(Setup(method, alpha=[0.3]) for method in (M.AdaBoost(), M.LogitBoost())),
    Setup(M.L1Penalized(), loss=CappedExponential()),
    Setup(stop=[Validation(criterion="loss", max_rounds=PowerLaw(exponent=0.4))]),
]


def subject_of(setup):
    return Subject.of(case_on(FiniteSupport([[0, 0], [1, 1]], [0.2, 0.7]), as_setup(setup)))


@pytest.mark.parametrize("place", [k if k % 9 == 4 else soak(k) for k in range(len(SETUPS))])
@pytest.mark.scales
def test_no_atoms_part_a_computed_limit_from_vast_samples(place):
    tries = math.ceil(2000 / len(SETUPS)) if SOAKING else 5
    search = Restart(Disagreement(subject_of(SETUPS[place])), Awkward(2, points=6), 0, tries)
    found = search.run(np.random.default_rng(place))
    assert json.loads(found["failures"]) == {} and found["tried"] == tries
    assert found["value"] <= 0, found["draft"]


@pytest.mark.soak
def test_the_hunt_finds_a_limit_that_ignores_straight_pieces(monkeypatch):
    xor = FiniteSupport([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 0, 0, 1], [1, 1, 2, 2])
    gauge = Disagreement(subject_of(Setup(M.MadaBoost(), alpha=[0.3])))
    assert gauge.read(xor, 0, 0).value <= 0
    monkeypatch.setattr("simulate.theory.span.flat_directions", lambda *arguments: None)
    assert gauge.read(xor, 0, 0).value > 0.01


@pytest.mark.scales
def test_most_brackets_on_random_supports_are_narrow(rng):
    widths = []
    for setup in SETUPS * (4 if SOAKING else 1):
        P = FiniteSupport(rng.integers(-1, 2, (6, 2)), rng.uniform(size=6), rng.dirichlet(np.ones(6)))
        ends = bracket(subject_of(setup), P, rng)
        assert ends, setup
        widths.append(ends.high - ends.low)
    print(f"{np.mean(np.array(widths) < 0.01):.1%} of {len(widths)} are narrower than 0.01")
    assert np.mean(np.array(widths) < 0.01) >= 0.6
