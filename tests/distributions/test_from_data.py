import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from simulate.core import InputError
from simulate.distributions import FromData, LabelNoise, Shifted, Threenorm, Twonorm
from simulate.multiclass import Samme
from simulate.risk import evaluate
from simulate.study import Study, check_distribution
from tests.conftest import QUICK


def table(P, n, seed=0):
    X, y = P.sample(n, seed)
    return pd.DataFrame(X).add_prefix("x").assign(outcome=np.where(y > 0, "sick", "healthy"))


def test_a_known_mixture_is_recovered():
    truth = Threenorm(2)
    P = FromData(table(truth, 4000), "outcome", max_components=6)
    assert "1 Gaussian for healthy and 2 Gaussians for sick" in next(P.remarks(1))
    assert P.classes == ["healthy", "sick"]
    assert P.bayes_risk == pytest.approx(truth.bayes_risk, abs=0.015)
    assert evaluate(truth, lambda X: P.eta(X) - 0.5).excess_risk < 0.003


def test_awkward_columns_work_and_are_named():
    rows = table(Twonorm(3), 300)
    rows = rows.assign(one=1.0, total=rows["x0"] + 2 * rows["x1"], flag=rows["x2"] > 0, id=range(300))
    P = FromData(rows, "Outcome", max_components=6)
    remarks = " ".join(P.remarks(1))
    assert P.features == ["x0", "x1", "x2", "flag"] and 0.005 < P.bayes_risk < 0.06
    assert all(words in remarks for words in ("constant: one", "columns: total", "values: flag", "labels: id", "model"))
    wide = FromData(table(Twonorm(40), 20), "outcome")
    assert wide.d == 40
    check_distribution(wide)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outcome": "a"}, "from two to 100 labels"),
        ({"outcome": ["a"] * 28 + ["b"] * 2}, "each class needs"),
    ],
)
def test_bad_tables_are_refused_by_name(change, message):
    rows = table(Twonorm(2), 30).assign(**change)
    with pytest.raises(InputError, match=message):
        FromData(rows, "outcome")


def test_the_report_sets_the_real_error_beside_the_simulated_one(sweep):
    table(Twonorm(3), 400).to_csv("t.csv")
    outcome = sweep(
        "distribution=from_data", "distribution.path=t.csv", "distribution.label=outcome", "sweep.rounds=[]"
    )
    means = outcome.tables["likeness"][["real", "simulated"]].mean()
    assert 0.0228 < means["simulated"] == pytest.approx(means["real"], abs=0.03)
    assert "on the real rows" in outcome.findings[-1] and "that of a model" in " ".join(outcome.notices)


ROWS = [f"{k * 0.37 % 5:.2f},{k * 0.91 % 3:.2f},{k % 2}" for k in range(1, 60)]


@pytest.mark.parametrize(
    ("lines", "label", "cause"),
    [
        (ROWS, "1", "has no header"),
        (ROWS, "0", "has no header"),
        (ROWS, "label", "has no header"),
        (["1,0,1", *ROWS], "1", "has no header"),
        ([row.replace(",1", ",yes") for row in ROWS], "yes", "has no header"),
        (["% data", "@RELATION x", "@ATTRIBUTE a NUMERIC", "@DATA", *ROWS], "a", "ARFF"),
        (["+1 1:0.5 3:2", "-1 2:1"], "label", "LIBSVM"),
        (["a,b,label", "1.2x,1,0", *ROWS], "label", "is not a number"),
    ],
)
def test_the_real_cause_is_named(lines, label, cause, tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=cause):
        FromData(tmp_path / "t.csv", label)


def test_a_question_mark_is_a_missing_value(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["a,b,label", "?,1,0", *ROWS]))
    P = FromData(tmp_path / "t.csv", "label")
    assert len(P.y) == len(ROWS)
    assert "1 row of 60" in " ".join(P.remarks(1))


def test_numbers_may_name_the_columns(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["0,1,2", *ROWS]))
    assert len(FromData(tmp_path / "t.csv", "2").y) == len(ROWS)


def test_a_categorical_column_becomes_indicators(rng):
    colour = rng.choice(["red", "Red", "green", "blue"], 300)
    frame = pd.DataFrame({"x": rng.normal(size=300), "colour": colour, "label": np.char.lower(colour) == "red"})
    P = FromData(frame, "label")
    assert P.features == ["x", "colour=green", "colour=red"]
    assert P.eta([[0, 0, 1], [0, 1, 0], [0, 0, 0]]).round().tolist() == [1, 0, 0]
    polars = pytest.importorskip("polars")
    assert FromData(polars.from_pandas(frame), "label").eta(P.X).tolist() == P.eta(P.X).tolist()


@pytest.mark.parametrize("slip", ["red.", "\uff52\uff45\uff44", "red\0"], ids=["full stop", "full width", "padded"])
def test_a_category_spelt_two_ways_is_refused(slip, rng):
    frame = pd.DataFrame({"x": rng.normal(size=60), "colour": ["red", "green", "blue"] * 20, "label": [0, 1] * 30})
    frame.loc[30, "colour"] = slip
    with pytest.raises(InputError, match=r"column colour: .* is spelt another way above"):
        FromData(frame, "label")


def noise(n, rng):
    return pd.DataFrame(rng.standard_t(4, (n, 5))).add_prefix("x")


def test_coin_tosses_have_no_signal_and_a_deciding_feature_no_noise(rng):
    frame = noise(400, rng)
    assert FromData(frame.assign(y=rng.integers(2, size=400)), "y").bayes_risk > 0.44
    assert FromData(frame.assign(y=np.digitize(frame["x0"], [-0.5, 0.5])), "y").bayes_risk < 0.02


@pytest.mark.soak
def test_the_bayes_risk_is_near_the_least_real_error():
    frame = load_breast_cancer(as_frame=True).frame
    P = FromData(frame, "target")
    error = 1 - cross_val_score(make_pipeline(StandardScaler(), LogisticRegression()), P.X, P.y).mean()
    assert abs(P.bayes_risk - error) < 2 * np.sqrt(error / len(frame))
    X = P.sample(2000, 0)[0]
    assert ((P.X.min(axis=0) <= X) & (P.X.max(axis=0) >= X)).all()
    assert np.array_equal(FromData(frame[::-1], "target").sample(2000, 0)[0], X)


def test_what_is_left_out_is_named(rng):
    frame = noise(100, rng).assign(
        y=np.repeat(["a", "b"], 50), serial=np.arange(100) + 7, who=[f"p{k}" for k in range(100)]
    )
    frame.loc[:29, "x1"], frame.loc[[4, 60], "x2"], frame.loc[9, "y"] = np.nan, np.nan, None
    P = FromData(frame, "y", drop="x3")
    said = " ".join(P.remarks(100))
    assert (P.features, len(P.y)) == (["x0", "x2", "x4"], 97)
    assert all(words in said for words in ("asked: x3", "empty: x1", "apart: serial, who", "3 rows of 100 (5, 10, 61)"))
    with pytest.raises(InputError, match="Did you mean serial"):
        FromData(frame, "y", drop=["seriel"])


def test_a_table_of_categories_has_a_finite_support_and_no_output_shows_a_row(rng):
    frame = pd.DataFrame({name: rng.choice(list("pqr"), 200) for name in "ab"})
    P = FromData(frame.assign(y=frame["a"].where(rng.random(200) < 0.8, frame["b"])), "y")
    assert (len(P.support[1]), P.n_classes) == (9, 3)
    outcome = Study(P, Samme(), [50], rounds=[3], **QUICK).run()
    assert outcome.ok
    assert "curves" not in outcome.tables
    assert outcome.tables["likeness"]["real"].between(0.05, 0.5).all()
    with pytest.raises(InputError, match="rows of a table"):
        outcome.animate()


@pytest.mark.parametrize("names", [("healthy", "Sick"), ("2", "10"), ("healthy", "Mild", "Severe")], ids=str)
def test_a_fitted_classifiers_words_are_matched_to_the_labels(names, rng):
    x = rng.normal(size=600)
    grades = np.digitize(x + rng.normal(size=600) / 2, [0.6, 1.3][: len(names) - 1])
    table = pd.DataFrame({"x": x, "y": np.take(names, grades)})
    model = LogisticRegression().fit(table[["x"]], table["y"])
    P = FromData(table, "y", eta=model)
    theirs = pd.DataFrame(model.predict_proba(table[["x"]]), columns=model.classes_)
    np.testing.assert_allclose(P.labelling.columns(P.eta(x[:, None])), theirs[P.classes], atol=1e-12)
    with pytest.raises(InputError, match="fitted to the table's labels"):
        FromData(table.assign(y=table["y"] + "s"), "y", eta=model)


def test_a_class_is_not_lost_with_its_holes(rng):
    table = pd.DataFrame({"x": rng.normal(size=100), "w": rng.normal(size=100), "y": ["a", "b"] * 45 + ["c"] * 10})
    table.loc[table["y"] == "c", "w"] = np.nan
    with pytest.raises(InputError, match="class c has a missing value, most often in w"):
        FromData(table, "y")
    table.loc[table["y"] == "c", "x"] = np.nan
    assert FromData(table[:91], "y", max_components=1).classes == ["a", "b"]


def test_a_classifier_can_supply_eta_whether_it_is_fitted_or_not():
    frame = load_breast_cancer(as_frame=True).frame
    model = make_pipeline(StandardScaler(), LogisticRegression())
    P = FromData(frame, "target", eta=model)
    np.testing.assert_allclose(P.eta(P.X), model.fit(P.X, frame["target"]).predict_proba(P.X)[:, 1])
    np.testing.assert_allclose(FromData(frame, "target", eta=model).eta(P.X), P.eta(P.X))


def test_two_tables_must_agree_in_their_columns_and_their_classes():
    rows = table(Twonorm(2), 60)

    def law(rows):
        return FromData(rows, "outcome", max_components=1)

    assert Shifted(law(rows), LabelNoise(law(rows.replace("sick", "Sick")))).d == 2
    sick = rows["outcome"] == "sick"
    assert Shifted(law(rows.assign(outcome=sick * 1)), law(rows.assign(outcome=sick * 1.0))).d == 2
    with pytest.raises(InputError, match="features of train, in the same order: it has x1 where train has x0"):
        Shifted(law(rows), law(rows[["x1", "x0", "outcome"]]))
    with pytest.raises(InputError, match="classes of train"):
        Shifted(LabelNoise(law(rows)), law(rows.replace("healthy", "well")))
