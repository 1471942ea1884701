"""Verdicts that rest on a computed limit, what to run next, and settling."""

import shlex
from dataclasses import replace

import pytest

from simulate import distributions as D
from simulate.cli.load import load
from simulate.core import InputError
from simulate.design.standard import TrueRisk
from simulate.learners import Learner, Tree
from simulate.methods import AdaBoost, Boost, Knn, Linear, Method
from simulate.store.collect import collect
from simulate.store.disk import Store
from simulate.study import Serial, Settle, Setup, Study
from simulate.study.describing import described
from simulate.study.steps import Step
from simulate.theory.population_fits import PopulationFit

QUICK = {"executor": Serial(), "standard_figures": False, "measurements": [TrueRisk(points=1024)]}
SIZES = [32, 64, 128, 256, 512, 1024]


def centroid(X, y):
    weights = y @ X
    return lambda Z: Z @ weights


def overall(P, method=None, n=(32, 64), replicates=2, **sweep):
    return Study(P, method, n, replicates=replicates, **QUICK, **sweep).run().overall.iloc[0]


@pytest.mark.parametrize(
    ("P", "sweep", "height", "tolerance"),
    [
        (D.Disc(), {}, 0.032, 0.002),
        (D.Twonorm(5), {"rounds": [50]}, 0.004, 0.0007),
        (D.Triangle(), {"rounds": [1]}, 3 / 16, 1e-5),
        (D.Stripes(4), {"rounds": [1]}, 0.2, 1e-3),
    ],
    ids=str,
)
def test_a_floor_decides_while_the_curve_still_falls(P, sweep, height, tolerance):
    row = overall(P, **sweep)
    assert (row["verdict"], row["basis"]) == ("plateau", "limit") and row["limit"] == pytest.approx(
        height, abs=tolerance
    )


@pytest.mark.parametrize(("P", "sweep"), [(D.MeaseWyner(2, 2), {}), (D.Stripes(2), {"rounds": [1]})], ids=str)
def test_no_floor_is_claimed_where_there_is_none(P, sweep):
    row = overall(P, n=SIZES, replicates=16, **sweep)
    assert row["verdict"] != "plateau" and row["limit"] <= 2 * row["limit_error"] + 1e-4


def test_there_is_no_limit_for_a_black_box_an_infinite_class_or_too_many_rounds():
    for method, sweep in ((centroid, {}), (Setup(learner=Tree("all")), {}), (None, {"alpha": [0]})):
        assert overall(D.Triangle(), method, **sweep)[["limit", "limit_error"]].isna().all()


@pytest.mark.soak
def test_a_pause_is_no_plateau_though_a_fixed_t_at_its_height_is():
    study = Study(
        n=[4**5, 4**6], large_n=[4**k for k in range(7, 14)], alpha=[0.75], rounds=[30], replicates=12, **QUICK
    )
    rows = study.run().overall.set_index("schedule")
    assert rows["mean"].between(0.0018, 0.0034).all() and rows.loc["t = n^0.25", "basis"] == "limit"
    assert rows.loc["t = 30", "floor_low"] < 0.00270 < rows.loc["t = 30", "floor_high"]  # 600 samples of n = 1e11
    assert rows["verdict"].to_dict() == {"t = n^0.25": "converging", "t = 30": "plateau"}
    assert rows.loc["t = n^0.25", "held_back_by"] == "rounds"


def test_next_can_be_pasted_and_keeps_what_was_computed(sweep):
    words = [
        "method=adaboost,knn",
        "method.k=1",
        "sweep.rounds=[]",
        "measurements.risk.points=256",
        "baseline.method=adaboost",
    ]
    row = sweep(*words).overall.set_index("method").loc["knn"]
    grown = sweep(*words, *shlex.split(row["next"]))
    assert "needs" in row["reason"] and "needs" not in grown.overall["reason"].item()
    assert grown.computed == len(grown.results) - 12


def test_a_next_step_holds_beside_the_far_sizes_that_a_report_fixes():
    far = [{"case": "c", "schedule": "t = 3", "n": [512, 2048]}, {"case": "c", "schedule": "t = 5", "n": [512]}]
    case = Study(cases={"c": Setup()}, rounds=[3, 5], n=[32, 64], far_n=far).cases[0]
    step = Step(case, replace(case, sweep=case.with_far_size(case.schedules[1], 4096)))
    assert [step.after.far_sizes(schedule) for schedule in case.schedules] == [[512, 2048], [512, 4096]]
    assert step.as_arguments() == f"far_n={[far[0], far[1] | {'n': [512, 4096]}]}"

    free = replace(case, sweep=replace(case.sweep, far_n=None))
    harder = Step(free, replace(free, sweep=replace(free.sweep, effort=1)))
    assert harder.as_overrides(is_only_case=True, has_baseline=False) == "sweep.effort=1 sweep.far_n=null"


def test_twice_the_replicates_cost_what_the_fits_took_whatever_the_limit_took(home):
    study = Study(n=[32, 64], rounds=3, replicates=2, output_dir="out", **QUICK)
    study.run()
    case, collected = study.cases[0], collect(described(study.plan), Store(home / "out/store").read())
    assert collected.spent[case.label, "PopulationFit"] > 0
    doubled = Step(case, replace(case, sweep=replace(case.sweep, replicates=4)))
    assert doubled.expected(collected) == pytest.approx(collected.spent[case.label, "Fit"])
    assert sum(collected.spent.values()) == pytest.approx(sum(collected.seconds.values()))


def test_settling_grows_only_the_undecided_and_resumes(home):
    cases = {"short": Setup(n=[32, 64], replicates=4), "enough": Setup(distribution=D.Disc(), n=[32, 64], replicates=2)}
    study = Study(cases=cases, settle=1, **QUICK)
    outcome = study.run("out")
    assert outcome.overall["verdict"].tolist() == ["converging", "plateau"]
    assert outcome.results.groupby("case")["n"].nunique().to_dict() == {"enough": 2, "short": 6}
    again = study.run("out")
    assert (
        again.computed == 0
        and again.results.equals(outcome.results)
        and study.report("out").results.equals(outcome.results)
    )


@pytest.mark.soak
def test_settling_buys_far_samples_until_the_limit_is_below_a_bound():
    """The excess is exact, and a χ² with 19 degrees. With one, as in the plane, a mean is too rough to be sure of."""

    def linear(X, y):
        return Linear(y @ X)

    def outcome(**options):
        return Study(D.Twonorm(20), linear, SIZES, replicates=16, far_n=[4096], **QUICK, **options).run()

    before = outcome()
    bound = before.overall["floor_high"].item() / 4
    after = outcome(settle=Settle(1, below=bound))
    row = after.overall.iloc[0]
    assert row["floor_high"] < bound and row["verdict"] == "converging"
    assert row["n_far"] > 4096 and after.results.equals(before.results)


def test_a_budget_that_ends_says_what_is_known():
    outcome = Study(None, Knn(), [32, 64], replicates=2, settle=1e-6, **QUICK).run()
    assert (
        outcome.ok
        and "budget ended" in " ".join(outcome.notices)
        and outcome.overall["next"].item().startswith("n=[32")
    )
    with pytest.raises(InputError, match="leave out shard"):
        Study(settle=1, shard="0/2").run("out")


def test_an_experiment_that_settles_still_runs_in_shards_and_on_a_cluster():
    def minutes(*words):
        return load(["experiment=large_samples", *words]).settle.minutes

    assert minutes() == minutes("executor=slurm", "executor.wait=true") > 0
    assert minutes("shard=0/2") is minutes("executor=slurm") is None
    assert minutes("shard=0/2", "settle.minutes=1") == 1


def test_a_report_before_settling_does_not_blame_the_budget(home):
    Study(None, Knn(), [32, 64], replicates=2, **QUICK).run("out")
    notices = " ".join(Study(None, Knn(), [32, 64], replicates=2, settle=1, **QUICK).report("out").notices)
    assert "stored steps end" in notices and "budget" not in notices


def test_a_limit_of_zero_counts_only_once_the_sample_approaches_it():
    """Such small steps still leave the first stump in place at n = 4,096, but not at a million."""
    flat, fallen = (overall(D.Triangle(), AdaBoost(1e-4), SIZES, replicates=12, far_n=[n]) for n in (2**12, 2**20))
    assert flat["farthest_mean"] == pytest.approx(3 / 16, abs=0.005) and fallen["farthest_mean"] < 3 / 32
    assert (flat["verdict"], flat["limit"], flat["floor_low"]) == ("inconclusive", 0, 0)
    assert fallen["verdict"] == "converging"


def test_a_time_estimate_changes_no_key(monkeypatch):
    def keys():
        return (
            Study(D.Twonorm(5), rounds=[50], alpha=[0.5]).plan.requested
            | load(["experiment=large_samples"]).plan.requested
        )

    before = keys()
    for kind in (Method, Learner, PopulationFit):
        monkeypatch.setattr(kind, "seconds", lambda *arguments, plain=kind.seconds: 100 * plain(*arguments))
    assert keys() == before


def test_a_row_has_one_answer_for_infinite_n():
    outcome = Study(D.Ripley(), n=[32, 64], rounds=[3], replicates=2, **QUICK).run()
    row, reference = outcome.overall.iloc[0], outcome.tables["references"].iloc[0]
    assert row["limit"] == row["reference_excess_risk"] == reference["excess_risk"] > 0


def test_a_class_that_replaces_fit_is_given_weighted_points_only_if_it_says_that_it_takes_them():
    class Own(Boost):
        def fit(self, problem):
            return super().fit(problem)

    class Vouching(Own):
        def on_population(self):
            return self

    methods = {"own": Own(), "vouching": Vouching()}
    outcome = Study(D.Stripes(4, d=1), methods, [32, 64], rounds=[1], replicates=2, **QUICK).run()
    assert outcome.overall["limit"].isna().tolist() == [True, False]
    assert set(outcome.tables["population"]["case"]) == {"vouching"}
