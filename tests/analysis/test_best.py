"""The best value at each n."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy.stats import t as student
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate.analysis.best import cross_fitted
from simulate.core import InputError
from simulate.methods import AdaBoost, Knn
from simulate.study import Study, analyze, load
from tests.conftest import QUICK
from tests.report.legible import faults

STEP = 32**-0.5
MEANS = {
    "two tied": np.ones(2),
    "24 tied": np.ones(24),
    "ten that are 1.5 errors worse": np.r_[1, np.full(10, 1 + 1.5 * STEP)],
    "ten that are 3 errors worse": np.r_[1, np.full(10, 1 + 3 * STEP)],
    "a bowl": 1 + np.linspace(-1, 1, 15) ** 2,
    "a clear winner": np.r_[1, 9.0],
}


@pytest.mark.parametrize("shape", MEANS)
@pytest.mark.parametrize("shared", [0.0, 0.8])
def test_the_interval_covers_the_least_true_mean_near_ties(shape, shared, rng):
    means = MEANS[shape]
    noise = shared**0.5 * rng.standard_normal((600, 32, 1)) + (1 - shared) ** 0.5 * rng.standard_normal(
        (600, 32, len(means))
    )
    mean, error = np.array([cross_fitted(means + own) for own in noise]).T
    assert np.mean(np.abs(mean - 1) <= student.ppf(0.975, 31) * error) > 0.9
    assert mean.mean() > 1 - 3 * mean.std() / 600**0.5
    assert error.mean() < 2 * STEP


def power_laws(rng, depths=(1, 2, 4, 8, 16, 32)):
    """The excess 1/d + d/n, which is least at d = √n."""
    names = ["method", "depth", "n", "replicate"]
    rows = pd.MultiIndex.from_product([["a", "b"], depths, [4, 16, 64, 256], range(8)], names=names).to_frame(
        index=False
    )
    excess = (1 / rows["depth"] + rows["depth"] / rows["n"]) * np.where(rows["method"] == "a", 0.1, 0.05)
    return rows.assign(excess_risk=excess * rng.normal(1, 0.002, len(rows))).rename(columns={"depth": "method.depth"})


def test_it_finds_the_minimum_of_a_known_trade_off_with_its_slopes(rng):
    outcome = analyze(power_laws(rng), by=["method.depth"])
    table = outcome.best("method.depth")
    assert table[["method", "n", "best"]].to_numpy().tolist() == [[m, d * d, d] for m in "ab" for d in (2, 4, 8, 16)]
    assert table["mean"][:4].tolist() == pytest.approx([0.1, 0.05, 0.025, 0.0125], rel=0.01)
    assert not table["at_edge"].any()
    figure = outcome.plot("best", over="method.depth")
    assert {r"a, excess $\propto n^{-0.50}$", r"b, best value $\propto n^{0.50}$"} <= {
        text.get_text() for text in figure.findobj(Text)
    }
    assert faults(figure) == []


def test_an_optimum_at_the_edge_is_marked_and_said(rng, caplog):
    outcome = analyze(power_laws(rng, (1, 2, 4, 8)), "out", by=["method.depth"], figures={"over": "method.depth"})
    assert outcome.best("method.depth")["at_edge"].tolist() == [False, False, True, True] * 2
    assert "edge of the grid" in caplog.text
    assert "at n = 64 and 256: widen the grid" in outcome.report.read_text()
    assert "at the edge of the grid" in {text.get_text() for text in outcome.plot("best").findobj(Text)}


def test_over_t_and_over_a_key_of_the_grid_in_one_study():
    options = {"rounds": [1, 4, 64], "stop": ["oracle"], "grid": {"method.k": [1, 9, 27]}}
    Study([D.Triangle(), D.Tsybakov()], [AdaBoost(), Knn()], [40, 80], **options, **QUICK | {"replicates": 6}).run(
        "out"
    )
    outcome = load("out")
    means = outcome.means("excess_risk").query("schedule != 'oracle'")
    for over in ("t", "method.k"):
        own = means.dropna(subset=over).round({"mean": 12})  # of values that tie, the first is the best
        least = own.loc[own.groupby(["distribution", "n"])["mean"].idxmin()]
        table = outcome.best(over)
        assert table["best"].tolist() == least[over].tolist()
        assert (table["mean"].to_numpy() >= least["mean"].to_numpy() - 1e-12).all()
        assert (
            outcome.plot_data("best", over=over).query("quantity == 'best'")["value"].tolist() == table["best"].tolist()
        )
    with pytest.raises(InputError, match=r"Did you mean method\.k"):
        outcome.best("method.kk")
    with pytest.raises(InputError, match="needs over"):
        outcome.plot("best")


def search():
    return GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2, None], "criterion": ["gini"]}, cv=2)


@pytest.mark.parametrize(
    "method",
    [search(), make_pipeline(StandardScaler(), search()), lambda X, y: search().fit(X, y)],
    ids=["plain", "step", "function"],
)
def test_a_search_records_what_it_chose(method):
    outcome = Study(D.Stripes(stripes=3, noise=0), {"own": method}, [200], test_points=256, **QUICK).run()
    assert outcome.results[["chosen_max_depth", "chosen_criterion"]].drop_duplicates().to_numpy().tolist() == [
        [2, "gini"]
    ]


def test_values_that_are_not_clearly_worse_are_listed_as_tied(rng):
    rows = [
        {"n": 100, "method.depth": depth, "replicate": k, "excess_risk": mean + 0.01 * rng.standard_normal()}
        for depth, mean in {1: 0.3, 2: 0.1, 3: 0.1, 4: 0.2}.items()
        for k in range(16)
    ]
    row = analyze(pd.DataFrame(rows), by=["method.depth"]).best("method.depth").iloc[0]
    assert {row["best"], int(row["tied"])} == {2, 3}
