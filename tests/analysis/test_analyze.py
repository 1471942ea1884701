from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulate.study import analyze

N = 16 * 2 ** np.arange(8)


def curve(rng, rate=0.5, counts=(30,) * 8, **columns):
    n = np.repeat(N, counts)
    return pd.DataFrame({"n": n, "excess_risk": 0.5 * n**-rate * rng.lognormal(0, 0.1, len(n)), **columns})


@pytest.mark.parametrize("name", ["results.csv", "results.parquet"])
def test_our_own_table_gets_the_same_verdicts(name, sweep):
    ours = sweep("sweep.n=[16,32,64,128,256,512,1024]", "sweep.replicates=12")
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
