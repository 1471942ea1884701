"""Grids in Python, figures against any axis, and the ranking."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.core import InputError
from simulate.learners import Tree
from simulate.methods import AdaBoost, GradientDescent, Knn, Linear
from simulate.multiclass import GaussianClasses, OneVsRest
from simulate.study import Serial, Setup, Study, load, run
from tests.conftest import QUICK


def tilted(X, y, tilt):
    return Linear([1, tilt])


def lines(ax):
    return [(list(line.get_xdata()), list(line.get_ydata())) for line in ax.lines if len(line.get_xdata())]


def texts(figure):
    return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}


@pytest.mark.parametrize(
    ("method", "key", "value", "by_hand"),
    [
        (LogisticRegression(), "method.C", 0.01, LogisticRegression(C=0.01)),
        (OneVsRest(LogisticRegression()), "method.C", 0.01, OneVsRest(LogisticRegression(C=0.01))),
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            "method.logisticregression__C",
            0.01,
            make_pipeline(StandardScaler(), LogisticRegression(C=0.01)),
        ),
        (AdaBoost(), "method.shrinkage", 0.3, AdaBoost(0.3)),
        (Setup(AdaBoost(), Tree()), "learner.max_leaves", 5, Setup(AdaBoost(), Tree(5))),
        (tilted, "method.tilt", -2.0, lambda X, y: Linear([1, -2.0])),
    ],
)
def test_a_point_of_a_grid_gives_the_rows_of_the_object_made_by_hand(method, key, value, by_hand):
    varied = Study(D.Twonorm(5), method, [30], grid={key: [value], "distribution.d": np.array([2])}, **QUICK).run()
    plain = Study(D.Twonorm(2), by_hand, [30], **QUICK).run()
    assert varied.results["excess_risk"].tolist() == plain.results["excess_risk"].tolist()
    assert set(varied.results[key]) == {value}


def test_yaml_and_python_label_a_grid_alike(home):
    words = "sweep.n=[20] sweep.alpha=[0.5] sweep.rounds=[] sweep.replicates=2 references=false executor=serial"
    typed = run("adaboost_consistency", [*words.split(), "distribution=twonorm", "distribution.d=2,3"]).results
    written = Study(D.Twonorm(), n=[20], grid={"distribution.d": [2, 3]}, **QUICK).run().results
    pd.testing.assert_frame_equal(typed, written)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"method.max_itr": [1]}, "Did you mean method.max_iter"),
        ({"distribution.dd": [1]}, "Did you mean distribution.d"),
        ({"distribution.d": [0]}, "whole number"),
        ({"distribution.d": []}, "list of values"),
        ({"distribution.d": range(1, 200), "seed": range(200)}, "above the limit"),
        ({"loss": ["logistic"]}, "uses no loss"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        Study(D.Twonorm(), LogisticRegression(), grid=grid)


@pytest.mark.soak
def test_every_mean_is_drawn_against_t_and_the_report_opens_with_it(home):
    methods = {"adaboost": GradientDescent(), "my_lr": LogisticRegression()}
    options = QUICK | {"standard_figures": True}
    outcome = Study(D.Twonorm(2), methods, [20, 40], rounds=range(1, 13), **options).run("out")
    figure = load("out").plot(x="t", formulas={"$1/t": lambda t: 1 / t})
    means = outcome.means("excess_risk")
    for ax, n in zip(figure.axes, (20, 40), strict=True):
        own = means[means["n"] == n]
        assert (list(range(1, 13)), own["mean"][:12].tolist()) in lines(ax)
        assert ([0, 1], [own["mean"].iloc[-1]] * 2) in lines(ax)
        assert (list(range(1, 13)), [1 / t for t in range(1, 13)]) in lines(ax)
    assert {"adaboost", "my_lr", r"\$1/t"} <= texts(figure)
    top = Path("out/report.html").read_text().partition("<body>")[2].partition("<h2>Details")[0]
    assert top.index("<img") < top.index("<table")
    assert "inconclusive" not in top + repr(outcome)


def test_the_minimax_bound_is_drawn_against_a_parameter():
    outcome = Study(D.Hypercube(), Knn(), [50], grid={"distribution.d": [1, 2, 3]}, **QUICK).run()
    assert ([1, 2, 3], [D.Hypercube(d=d).least_excess(50) for d in (1, 2, 3)]) in lines(outcome.plot().axes[0])
    with pytest.raises(InputError, match=r"Did you mean distribution\.d"):
        outcome.plot(x="distribution.e")
    with pytest.raises(InputError, match="no t"):
        outcome.plot(x="t")


def test_lines_for_which_there_is_no_room_are_counted():
    grid = {"method.tilt": [0.0, 2.0], "seed": range(22)}
    outcome = Study(
        D.Twonorm(2),
        tilted,
        [5],
        grid=grid,
        figures={"x": "method.tilt", "panel": "seed"},
        replicates=1,
        references=False,
        executor=Serial(),
    ).run()
    assert "12 of the 22" in " ".join(outcome.notices)


def test_the_ranking_follows_paired_tests(home):
    methods = {"lr": LogisticRegression(), "same": LogisticRegression(), "bayes": GaussianNB()}
    laws = {"two": D.Twonorm(4), "ripley": D.Ripley()}
    outcome = Study(laws, methods, [20, 80], **QUICK | {"replicates": 8}).run("out")
    assert len(pd.read_csv("out/ranking.csv")) == 12
    for (law, n), rows in outcome.ranking.groupby(["distribution", "n"]):
        own = outcome.results.query(f"distribution == {law!r} and n == {n}")
        table = own.pivot(index="replicate", columns="method", values="excess_risk")
        best = table[table.mean().idxmin()]
        for row in rows.itertuples():
            assert row.rank == 1 + (table.mean() < table[row.method].mean() - 1e-14).sum()
            assert row.tied_with_best == (
                best.equals(table[row.method]) or ttest_rel(table[row.method], best)[1] > 0.05
            )
    assert "inconclusive" not in repr(outcome)
    assert "least mean excess risk" in outcome.findings[0]


def test_none_is_a_value_of_a_grid():
    grid = {"method.max_depth": [1, 2, None]}
    outcome = Study(D.Checkerboard(), DecisionTreeClassifier(), [800], grid=grid, **QUICK).run()
    (ax,) = outcome.plot(x="method.max_depth").axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1", "2", "None"]
    assert "None" in outcome.findings[0]


def test_schedules_in_a_grid_take_the_place_of_the_default():
    study = Study(D.Twonorm(2), GradientDescent(), [50], grid={"sweep.rounds": [[1], [10]]}, **QUICK)
    assert [[schedule.label for schedule in case.schedules] for case in study.cases] == [["t = 1"], ["t = 10"]]


def test_lightgbm_has_the_keys_that_it_heeds_and_no_others():
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1)
    risks = Study(D.Twonorm(2), booster, [300], grid={"method.max_bin": [3, 100]}, **QUICK).run().ranking["mean"]
    assert risks.nunique() == 2
    with pytest.raises(InputError, match=r"method\.eta is not a key"):  # which learning_rate would outrank
        Study(D.Twonorm(2), booster, [300], grid={"method.eta": [0.1, 1]}, **QUICK)
    words = ["method=staged", "method.estimator._target_=lightgbm.LGBMClassifier", "method.estimator.num_leafs=2,30"]
    with pytest.raises(InputError, match=r"Did you mean method\.estimator\.num_leaves"):
        run("adaboost_consistency", words)


def test_several_least_excesses_take_their_curves_colours():
    outcome = Study(D.Hypercube(), Knn(), [50, 200], grid={"distribution.d": [1, 2]}, **QUICK).run()
    (ax,) = outcome.plot(x="distribution.d").axes
    drawn = {tuple(line.get_ydata()): line.get_color() for line in ax.lines}
    for n in (50, 200):
        means = outcome.means("excess_risk").query("n == @n")["mean"]
        assert drawn[tuple(D.Hypercube(d=d).least_excess(n) for d in (1, 2))] == drawn[tuple(means)]


def test_a_figure_of_differences_names_its_rules():
    methods = {"slow": GradientDescent(0.1), "fast": GradientDescent()}
    options = {"rounds": [1, 5], "stop": ["oracle"], "baseline": {"method": "slow"}}
    assert "oracle" in texts(Study(D.Twonorm(2), methods, [40], **options, **QUICK).run().plot("difference", x="t"))


@pytest.mark.parametrize("way", ["python", "yaml"])
def test_one_feature_is_not_all_of_them(way):
    """To a forest, 1 is a count and 1.0 a share."""
    key = "method.estimator.max_features"
    if way == "python":
        outcome = Study(D.Twonorm(5), RandomForestClassifier(3), [40], grid={key: [1, 1.0, 2]}, **QUICK).run()
    else:
        words = ["method=sklearn", "method.estimator._target_=sklearn.ensemble.RandomForestClassifier"]
        words += [f"{key}=1,1.0,2"]
        words += ["method.estimator.n_estimators=3", "sweep.n=[40]", "sweep.replicates=2", "references=false"]
        outcome = run("adaboost_consistency", [*words, "executor=serial", "standard_figures=false"])
    assert outcome.results.groupby(key).size().tolist() == [2, 2, 2]
    assert [label.get_text() for label in outcome.plot(x=key).axes[0].get_xticklabels()] == ["1", "1.0", "2"]


def test_the_table_for_a_paper_bolds_the_best_method_on_the_law(home):
    methods = {"boosted": AdaBoost(), "best": lambda X, y: lambda Z: D.Ripley().eta(Z) - 0.5}
    Study(D.Ripley(), methods, [50], rounds=[1, 2], **QUICK | {"replicates": 16}).run("out")
    bold = [line for line in Path("out/summary.tex").read_text().splitlines() if "textbf" in line]
    assert len(bold) == 1 and "best" in bold[0]


def test_a_law_without_the_key_is_a_level_line_in_a_panel_of_its_own():
    laws, grid = {"normal": D.Twonorm(2), "ripley": D.Ripley()}, {"distribution.d": [2, 5, 20]}
    figure = Study(laws, [AdaBoost(), Knn()], [40], grid=grid, **QUICK).run().plot("excess_risk", x="distribution.d")
    figure.canvas.draw()
    low, high = figure.axes[1].get_xlim()
    assert 1 < low < 2 and 20 < high < 40


def test_the_method_inside_a_wrapper_names_its_curves():
    grid = {"method.method": {"boosted": AdaBoost(), "near": Knn()}}
    outcome = Study(GaussianClasses([[0], [2], [4]]), OneVsRest(), [30, 60], grid=grid, **QUICK).run()
    names = [text.get_text() for text in outcome.plot("excess_risk").legends[0].get_texts()]
    assert names[:2] == ["method.method = boosted", "method.method = near"]
