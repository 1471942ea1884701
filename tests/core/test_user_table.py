import numpy as np
import pandas as pd
import pytest

from simulate.core import InputError
from simulate.distributions import Table

CLEAN = "x1,x2,eta,mass\n0.1,2,0.25,1\n-1.5,3,1,2\n0.30000000000000004,4,0.5,1\n"
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "header": CLEAN.replace("x1,x2,eta,mass", " X1 ,X2, Eta ,MASS"),
    "quoted": CLEAN.replace("eta", '"eta"').replace("0.25", '"0.25"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Our cohort, 2026\n\n" + CLEAN,
    "empty column": CLEAN.replace("\n", ",\n"),
}


def table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Table(str(tmp_path / "t.csv"))


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_saved_reads_like_a_clean_one(tmp_path, form):
    P = table(tmp_path, SAVED[form])
    points, mass = P.support
    assert sorted(np.column_stack([points, P.eta(points), mass]).tolist()) == [
        [-1.5, 3, 1, 0.5],
        [0.1, 2, 0.25, 0.25],
        [0.30000000000000004, 4, 0.5, 0.25],
    ]


def test_parquet_reads_like_csv(tmp_path):
    expected = table(tmp_path, CLEAN).identity()
    pd.read_csv(tmp_path / "t.csv", dtype=str).map(float).to_parquet(tmp_path / "t.parquet")
    np.testing.assert_equal(Table(str(tmp_path / "t.parquet")).identity(), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,eta\n1,0.5\n\n2,1.5\n", "row 4, column eta: '1.5' is not a probability"),
        ("Title\nx,eta\n1,0.5\n,0.5\n", "row 4, column x: .* missing"),
        ("x,eta\n1,0.5\n2\n", "row 3, column eta: .* missing"),
        ("x,city,eta\n1,Oslo,0.5\n", "row 2, column city: 'Oslo' is not a number"),
        ("x,eta\ninf,0.5\n", "row 2, column x: 'inf' is not finite"),
        ("x,eta,mass\n1,0.5,-1\n", "row 2, column mass"),
        ("x;eta\n1,024;1\n", "'1,024' is not a number"),
        ("x;eta\n1.024;0,5\n", "row 2, column x: .* decimal comma"),
        ("x,eta\n1,0,5\n", "line 2"),
        (",x,eta\n0,1,0.5\n", "column 1 has values but no name"),
        ("x,eta,ETA\n1,0.5,0.5\n", "two columns named eta"),
        ("x,p\n1,0.5\n", "no header with eta"),
        ("x,eta\n", "no rows"),
        ("", "no header"),
        ("x,eta\n1,0.5\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text)


def test_a_repeated_point_has_one_eta(tmp_path):
    assert table(tmp_path, "x,eta\n1,0\n1,1\n").bayes_risk == 0.5
