import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simulate.analysis.compare import comparisons, sample_sizes
from simulate.analysis.factors import curves_in
from simulate.core import InputError
from simulate.learners import Tree
from simulate.methods import Boost, Knn
from simulate.study import Serial, Setup, Study, analyze

N = 16 * 2 ** np.arange(6)


def table(rng, shift=0.0, replicates=12):
    place = pd.MultiIndex.from_product([N, range(replicates)], names=["n", "replicate"]).to_frame(index=False)
    shared = rng.lognormal(-3, 0.5, len(place))
    values = {"a": shared, "b": shared + shift + rng.normal(0, 0.002, len(place))}
    return pd.concat([place.assign(case=name, method=name, schedule="", excess_risk=v) for name, v in values.items()])


@pytest.mark.parametrize("paired", [True, False])
def test_intervals_are_scipys(paired, rng):
    rows = table(rng, 0.001)
    found = analyze(rows if paired else rows.drop(columns="replicate"), baseline={"method": "a"}).comparisons.iloc[0]
    a, b = (rows.query("n == 16 and method == @name")["excess_risk"].to_numpy() for name in "ab")
    test = stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)
    assert [found["low"], found["high"]] == pytest.approx(test.confidence_interval()) and found["paired"] == paired


@pytest.mark.soak
def test_coverage_one_at_a_time_and_all_together(rng):
    curves = curves_in(table(rng), [], paired=True, coupled=False)
    trials = [comparisons(table(rng, 0.003), curves, {"method": "a"}, ["case"]) for _ in range(300)]
    assert 0.935 < np.mean([(t["low"] < 0.003) & (t["high"] > 0.003) for t in trials]) < 0.965
    assert 0.92 < np.mean([((t["joint_low"] < 0.003) & (t["joint_high"] > 0.003)).all() for t in trials]) < 0.985


def test_the_sentence_says_where(rng):
    rows = table(rng)
    rows["excess_risk"] += np.where(
        rows["method"] == "b", np.select([rows["n"] <= 32, rows["n"] >= 256], [0.01, -0.01]), 0
    )
    assert "b is lower at n = 256 to 512 and higher at n = 16 to 32" in " ".join(
        analyze(rows, baseline={"method": "a"}).findings
    )


def test_the_sentence_names_once_what_both_curves_share(rng):
    rows = pd.concat([table(rng).assign(distribution=name) for name in ("p", "q")])
    findings = analyze(rows, baseline={"method": "a"}).findings
    assert any(text.startswith("For q, against a, the excess risk of b is") for text in findings)


def test_each_curve_meets_the_baseline_that_agrees_with_it(sweep):
    grid = ["method=adaboost,logitboost,knn", "distribution=triangle,tsybakov", "measurements.risk.points=256"]
    outcome = sweep(*grid, "baseline.method=adaboost")
    rows = outcome.comparisons.query("n == 64")
    assert set(rows["metric"]) == {"excess_risk"} and rows["paired"].all() and len(rows) == 8
    assert (rows["baseline_case"] == "adaboost, " + rows["distribution"]).all()
    assert rows.query("method == 'logitboost'").eval("schedule == baseline_schedule").all()
    means = outcome.last("excess_risk").set_index(["case", "schedule"])["mean"]
    for row in rows.itertuples():
        assert row.difference == pytest.approx(
            means[row.case, row.schedule] - means[row.baseline_case, row.baseline_schedule]
        )
    other = sweep(*grid, "baseline.distribution=triangle")
    assert (
        other.computed == 0
        and not other.comparisons["paired"].any()
        and "excess_phi_risk" in set(other.comparisons["metric"])
    )
    with pytest.raises(InputError, match="Did you mean adaboost"):
        sweep(*grid, "baseline.method=adabost")


def test_the_size_that_reaches_a_target_is_exact_for_a_power_law():
    means = pd.DataFrame({"case": "c", "schedule": "", "n": N, "mean": N**-0.5, "se": 0.0, "replicates": 9})
    assert sample_sizes(means, [0.1, 0.01, 0.5])["n"].tolist() == pytest.approx([100, np.inf, 16])


def test_only_like_is_compared_with_like_and_each_pair_has_a_line_of_its_own():
    methods = {
        "a": Setup(Boost(), loss=lambda a: np.exp(-a)),
        "b": Setup(Boost(), Tree(3), lambda a: np.hypot(1, a) - a),
        "c": Knn(1),
        "d": Knn(1.5),
    }
    study = Study(
        None,
        methods,
        [20, 40],
        alpha=[0.5, 0.25],
        replicates=2,
        references=False,
        executor=Serial(),
        baseline={"learner": "stump"},
    )
    outcome = study.run()
    assert set(outcome.comparisons["metric"]) == {"excess_risk"} and len(outcome.comparisons) == 12
    lines = [line.get_xdata() for ax in outcome.plot("difference").axes for line in ax.lines]
    assert sum(list(x) == [20, 40] for x in lines) == 6


def test_a_users_case_column_is_a_factor(rng):
    rows = pd.concat([table(rng).drop(columns="case").assign(depth=depth) for depth in (1, 3)])
    found = analyze(rows, columns={"case": "depth"}, baseline={"method": "a"}).comparisons
    assert set(zip(found["case"], found["baseline_case"], strict=True)) == {("1, b", "1, a"), ("3, b", "3, a")}
