from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.analysis.user_results import read_results
from simulate.core import InputError
from simulate.study import analyze

N = 16 * 2 ** np.arange(8)


def curve(rng, rate=0.5, counts=(30,) * 8, **columns):
    n = np.repeat(N, counts)
    return pd.DataFrame({"n": n, "excess_risk": 0.5 * n**-rate * rng.lognormal(0, 0.1, len(n)), **columns})


@pytest.mark.parametrize("name", ["results.csv", "results.parquet"])
def test_our_own_table_gets_the_same_verdicts(name, sweep):
    ours = sweep("sweep.n=[16,32,64,128,256,512,1024]", "sweep.replicates=12", "sweep.rounds=[]")
    theirs = analyze(Path("out", name), "again")
    for table, columns in (
        ("verdicts", ["schedule", "metric", "verdict", "rate", "floor_high", "reason"]),
        ("summary", ["n", "mean", "se"]),
    ):
        assert_frame_equal(getattr(theirs, table)[columns], getattr(ours, table)[columns])


def test_unequal_counts_and_curves_told_apart_by_their_method(home, rng):
    rows = pd.concat([curve(rng, counts=[60, 50, 40, 30, 20, 15, 12, 10], method="a"), curve(rng, 0.0, method="b")])
    rows.sample(frac=1, random_state=0).rename(columns={"excess_risk": "Excess Risk"}).to_csv(
        "t.csv", sep=";", decimal=",", index=False
    )
    found = analyze("t.csv").overall.set_index("case")
    assert found["verdict"].to_dict() == {"a": "converging", "b": "plateau"} and found.loc[
        "a", "rate"
    ] == pytest.approx(0.5, abs=0.05)


def test_negative_values_are_explained(cli, rng):
    rows = curve(rng, 2.0)
    rows.assign(excess_risk=rows["excess_risk"] + rng.normal(-0.001, 0.003, len(rows))).to_csv("t.csv", index=False)
    status, output, _ = cli("analyze", "t.csv", "output_dir=there")
    assert (
        status == 0
        and "negative excess" in output
        and "inconclusive" in output
        and Path("there/figures/excess_risk.png").exists()
    )


def test_names_stay_text(cli, rng):
    names = ["<script>alert(1)</script>", "=1+cmd|' /C calc'!A0", r"$\frac{$ 100% a_b", "[/bold]{{7*7}}", "_hidden"]
    pd.concat([curve(rng, case=name) for name in names]).to_csv("t.csv", index=False)
    status, output, _ = cli("analyze", "t.csv")
    page, latex = Path("results/t/report.html").read_text(), Path("results/t/verdicts.tex").read_text()
    assert status == 0 and all(name in output for name in names)
    assert "<script>" not in page and "&lt;script&gt;" in page and "{{7*7}}" in page
    assert r"\$\textbackslash{}frac\{\$ 100\% a\_b" in latex
    for name in ("summary", "verdicts"):
        assert set(pd.read_csv(f"results/t/{name}.csv")["case"]) == {names[0], "'" + names[1], *names[2:]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n,risk\n10,0.1\n", "no header with n and excess_risk"),
        ("n,excess_risk\n10.5,0.1\n", "row 2, column n"),
        ("n;excess_risk\n1.000;0.1\n", "ambiguous"),
        ("n,excess_risk\n10,\n", "missing value"),
        ("case,n,excess_risk\na,10,0.1\nTotal,10,0.1\n", "row of totals"),
        ("case,n,excess_risk\nada,10,0.1\nAda,20,0.1\n", "'Ada' is spelt another way"),
        ("n,t,excess_risk\n10,3,0.1\n10,100,0.1\n", "column named schedule"),
        ("n,excess_risk\n10,12\n", "fractions"),
        ("n,replicate,excess_risk\n10,0,0.1\n10,0,0.2\n", "row 3, column replicate"),
        ("case,n,excess_risk\na,10,0.1\n,20,0.2\n", "row 3, column case"),
    ],
)
def test_bad_tables(text, message, cli):
    Path("t.csv").write_text(text)
    status, _, error = cli("analyze", "t.csv")
    assert status == 2 and message in error and not Path("results").exists()


def test_an_analysis_does_not_overwrite_a_study(sweep, cli):
    sweep()
    status, _, error = cli("analyze", "out/results.csv", "output_dir=out")
    assert status == 2 and "overwrite" in error


@pytest.mark.parametrize("numbered", [True, False])
def test_an_unknown_column_of_text_splits_curves_and_one_of_notes_does_not(numbered, rng):
    rows = pd.concat([curve(rng, algorithm="a"), curve(rng, 0.0, algorithm="b")], ignore_index=True)
    rows["stamp"] = [f"run {k}" for k in rows.index]
    rows = rows.assign(replicate=rows.groupby(["algorithm", "n"]).cumcount()) if numbered else rows
    outcome = analyze(rows)
    assert outcome.overall.set_index("case")["verdict"].to_dict() == {"a": "converging", "b": "plateau"}
    assert "algorithm tells curves apart" in outcome.notices[0] and "not used: stamp" in outcome.notices[1]


def test_ones_own_names_a_test_error_and_what_r_writes(cli, rng):
    rows = curve(rng, loss=np.nan, phi_reliable="TRUE", excess_phi_risk=np.nan)
    theirs = rows.assign(err=rows.pop("excess_risk") + 0.25).rename(columns={"n": "Sample Size"})
    theirs.to_csv("t.csv", na_rep="NA", index_label="")
    words = ["columns.n=Sample Size", "columns.test_error=err", "bayes_risk=0.25", "figures.width=one"]
    assert cli("analyze", "t.csv", *words)[0] == 0
    assert pd.read_csv("results/t/verdicts.csv")["rate"][0] == pytest.approx(0.5, abs=0.05)
    assert "needs R*" in cli("analyze", "t.csv", *words[:2])[2]


def test_two_inputs_of_one_name_and_a_strangers_summary_are_kept(home, rng):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        curve(rng, counts=(1, 0, 0, 0, 0, 0, 0, 0)).to_csv(f"{folder}/results.csv")
    first, second, again = (analyze(f"{folder}/results.csv").report for folder in "aba")
    assert first == again == Path("results/results/report.html") != second
    Path("a/summary.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"overwrite summary\.csv"):
        analyze("b/results.csv", "a")


def test_an_accuracy_is_taken_as_one_and_refused_as_an_error(rng):
    rows = curve(rng)
    scored = rows.drop(columns="excess_risk").assign(accuracy=0.9 - rows["excess_risk"])
    np.testing.assert_allclose(analyze(scored, bayes_risk=0.1).results["excess_risk"], rows["excess_risk"])
    with pytest.raises(ValueError, match="really the accuracy"):
        analyze(scored, bayes_risk=0.1, columns={"test_error": "accuracy"})


def test_methods_are_ranked_within_each_data_set(rng):
    rates = {("easy", "a"): 0.9, ("easy", "b"): 0.7, ("hard", "a"): 0.4, ("hard", "b"): 0.2}
    rows = pd.concat([curve(rng, rate, dataset=name, method=method) for (name, method), rate in rates.items()])
    ranks = analyze(rows).ranking.query("n == 2048").set_index("case")["rank"]
    assert ranks.to_dict() == {"a, easy": 1, "b, easy": 2, "a, hard": 1, "b, hard": 2}


def test_a_bayes_risk_may_pass_one_half_if_the_errors_do(rng):
    rows = curve(rng, 0.0)
    errors = rows.assign(test_error=0.6 + rows["excess_risk"] / 10).drop(columns="excess_risk")
    assert analyze(errors, bayes_risk=0.6).results["excess_risk"].mean() == pytest.approx(0.05, rel=0.05)
    with pytest.raises(ValueError, match="not an accuracy"):
        analyze(errors.assign(test_error=errors["test_error"] + 0.22), bayes_risk=0.9)


def test_an_alpha_that_is_no_schedules_is_refused(rng):
    with pytest.raises(ValueError, match=r"column alpha: '10' is no exponent"):
        analyze(curve(rng, alpha=10))


def two_models(rng, first=(20,) * 8, second=(20,) * 8, names=("forest", "svm"), column="model"):
    """The first converges, and the second has a limit of one half."""
    rows = [curve(rng, 0.5, first, **{column: names[0]}), curve(rng, 0.0, second, **{column: names[1]})]
    return pd.concat(rows, ignore_index=True)


SHAPES = {
    "alike": {},
    "one stops early": {"second": (20,) * 4 + (0,) * 4},
    "uneven counts": {"first": (30, 25, 20, 18, 15, 12, 11, 10), "second": (5, 7, 9, 20, 3, 11, 2, 19)},
    "sizes of their own": {"first": (20, 0) * 4, "second": (0, 20) * 4},
    "one after the other": {"first": (20,) * 4 + (0,) * 4, "second": (0,) * 4 + (20,) * 4},
    "one has a single size": {"second": (0,) * 7 + (20,)},
    "one row each": {"first": (1,) * 8, "second": (1,) * 8},
}
NUMBERINGS = {
    "none": lambda rows, column: rows,
    "seed": lambda rows, column: rows.assign(seed=rows.groupby([column, "n"], dropna=False).cumcount()),
    "replicate": lambda rows, column: rows.assign(replicate=rows.groupby([column, "n"], dropna=False).cumcount()),
    "straight through": lambda rows, column: rows.assign(replicate=range(len(rows))),
}


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("column", "names"), [("search", ("grid", "random")), ("run_type", (3, 8)), ("depth", (np.nan, 2))], ids=str
)
def test_two_models_are_never_pooled(column, names, shape, numbering, rng):
    if (column, shape) == ("run_type", "one after the other") and numbering in ("replicate", "straight through"):
        pytest.skip("a number that rises with n, beside replicates that tell all rows apart, is a parameter set by n")
    rows = NUMBERINGS[numbering](two_models(rng, names=names, column=column, **SHAPES[shape]), column)
    try:
        curves = read_results(rows, {}, None, None)[1]
    except InputError as refusal:
        assert f"by=[{column}]" in str(refusal)
        curves = read_results(rows, {}, None, [column])[1]
    assert len(curves) == 2


def test_a_result_whose_values_recur_is_asked_about_unless_the_rows_are_numbered(cli, rng):
    rows = curve(rng).assign(leaves=rng.integers(2, 40, 240), seconds=rng.random(240))
    rows["k"] = rows["n"] // 4
    assert len(analyze(rows.assign(fold=rows.groupby("n").cumcount())).overall) == 1
    rows.to_csv("t.csv")
    assert "by=[leaves]" in cli("analyze", "t.csv")[2]
    assert cli("analyze", "t.csv", "by=[]")[0] == 0
    assert "Did you mean leaves" in cli("analyze", "t.csv", "by=[leafs]")[2]


def test_by_names_the_columns_and_no_other_is_considered(rng):
    rows = two_models(rng).assign(host=["a", "b"] * 160)
    verdicts = analyze(rows, by="Model").overall.set_index("case")["verdict"]
    assert verdicts.to_dict() == {"forest": "converging", "svm": "plateau"}


def test_a_folder_is_refused_with_the_command_that_takes_one(tmp_path):
    with pytest.raises(InputError, match=r"is a folder.*report"):
        analyze(tmp_path)
