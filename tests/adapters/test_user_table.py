import uuid

import numpy as np
import pandas as pd
import pytest

from simulate.adapters.labelled import Labelled
from simulate.adapters.user_table import read_table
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
    "pandas": ",x1,x2,eta,mass\n7,0.1,2,0.25,1\n8,-1.5,3,1,2\n9,0.30000000000000004,4,0.5,1\n",
    "R": '"","x1","x2","eta","mass"\n"a",0.1,2,0.25,1\n"b",-1.5,3,1,2\n"c",0.30000000000000004,4,0.5,1\n',
    "readr": "...1,x1,x2,eta,mass\n1,0.1,2,0.25,1\n2,-1.5,3,1,2\n3,0.30000000000000004,4,0.5,1\n",
    "reset index": "index,x1,x2,eta,mass\n1,0.1,2,0.25,1\n7,-1.5,3,1,2\n3,0.30000000000000004,4,0.5,1\n",
    "savetxt": "# mass,x1,x2,eta\n1,0.1,2,0.25\n2,-1.5,3,1\n1,0.30000000000000004,4,0.5\n",
    "cp1252": ("Größe in €\n" + CLEAN.replace("x2", "Höhe")).encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").replace("x2", "高さ").replace("\n", "\r\n").encode("utf-16"),
    "line breaks": '"Our\ncohort"\n' + CLEAN.replace("x1", '"height\r\nin cm"'),
    "comma in a name": CLEAN.replace(",", ";").replace("x1;x2", "height, cm;width, in cm, rounded"),
    "comma and tabs": CLEAN.replace(",", "\t").replace("x2", "size, eta, or none"),
    "title with the label": "Estimates, eta\n" + CLEAN.replace(",", ";"),
    "padded title with the label": "Column:,eta,,\n\n" + CLEAN,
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "größe", "œuvre_€", "ñ", "blåbær"])
def test_each_encoding_gives_the_same_names(tmp_path, encoding, word):
    (tmp_path / "t.csv").write_text(f"{word};eta\n1;0\n", encoding=encoding)
    assert list(read_table(tmp_path / "t.csv", ["eta"]).columns) == [word, "eta"]


def test_utf_8_that_is_full_of_minus_signs_is_still_utf_8(tmp_path, rng):
    values = rng.normal(size=(60, 2)).round(3)
    lines = [f"{x},{w},{'yes' if x > w else 'no'}\n".replace("-", "−") for x, w in values]
    (tmp_path / "t.csv").write_text("x,w,y\n" + "".join(lines), encoding="utf-8")
    assert read_table(tmp_path / "t.csv", ["y"]).numbers("x").tolist() == values[:, 0].tolist()


@pytest.mark.parametrize(
    "text", ["x,eta\n1.950,1\n2.650,0\n", "x;eta\n1,950;0,5\n2,650;0\n", "x\teta\n1.950\t0.5\n2.650\t0\n"]
)
def test_three_decimals_are_read_where_the_file_shows_that_they_are_such(tmp_path, text):
    assert table(tmp_path, text).support[0].ravel().tolist() == [1.95, 2.65]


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
        ("x;eta\n1,024;1\n", "'1,024' could .* thousands"),
        ("x;eta\n1.024;0,5\n", "row 2, column x: .* decimal comma"),
        ("x,eta\n1,0,5\n", "line 2"),
        (",x,eta\n0.37,1,0.5\n", "column 1 has values but no name"),
        ("x,,eta\n0,1,0.5\n", "column 2 has values but no name"),
        ("index,eta\n0,0.5\n", "index labels the rows"),
        ("x,eta,ETA\n1,0.5,0.5\n", "two columns named eta"),
        ("x,p\n1,0.5\n", "no header with eta"),
        ("x,eta\n", "no rows"),
        ("", "no header"),
        (b"x,eta\n\x81,0.5\n", "not text in UTF-8"),
        ("x;eta\n950;1\n2.650;0\n", "row 3, column x: '2.650' could .* thousands"),
        ("x;eta\n950;0,5\n2,650;0\n", "row 3, column x: '2,650' could .* thousands"),
        ("x,eta\n950,0.5\n2.650,0\n", "row 3, column x: '2.650' could .* thousands"),
        ("x;eta\n1.950;1\n2.650;0\n", "row 2, column x: '1.950' could .* thousands"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text)


def test_a_repeated_point_has_one_eta(tmp_path):
    assert table(tmp_path, "x,eta\n1,0\n1,1\n").bayes_risk == 0.5


def test_a_parquet_index_is_no_feature_and_the_features_are_named(tmp_path):
    frame = pd.DataFrame({"a": [0, 1], "b": [True, False], "eta": [0.1, 0.9]}, pd.Index([5, 6], name="patient"))
    frame.to_parquet(tmp_path / "t.parquet")
    P = Table(str(tmp_path / "t.parquet"))
    assert P.support[0].tolist() == [[0, 1], [1, 0]]
    assert list(P.remarks(2)) == ["The features from t.parquet are: a, b. Taken as row labels: patient."]


def test_what_r_writes_for_flags_and_for_an_empty_column(tmp_path):
    P = table(tmp_path, '"","smoker","eta","mass"\n"1",TRUE,0.8,NA\n"2",FALSE,0.3,NA\n')
    assert P.eta([0, 1]).tolist() == [0.3, 0.8] and P.support[1].tolist() == [0.5, 0.5]


def test_labels_that_pass_for_eta_are_pointed_out(tmp_path):
    remarks = " ".join(table(tmp_path, "x,eta\n" + "".join(f"{k},{k % 2}\n" for k in range(50))).remarks(51))
    assert "from_data" in remarks and "by heart" in remarks


@pytest.mark.parametrize("name", ["t.csv.gz", "t.tsv.GZ", "t.csv.bz2", "t.csv.xz", "t.zip", "t.xlsx"])
def test_a_compressed_file_or_a_workbook_reads_like_csv(tmp_path, name):
    frame = pd.DataFrame({"x": [950, 2.651, 3], "flag": [True, False, True], "eta": [0.1, 1 / 4, 0.7]})
    if name.endswith("xlsx"):
        with pd.ExcelWriter(tmp_path / name) as book:
            pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="about")
            frame.to_excel(book, sheet_name="rows", startrow=2, startcol=1)
    else:
        frame.assign(x=["950", "2.6510", "3"]).to_csv(tmp_path / name, sep="\t" if "tsv" in name else ",")
    np.testing.assert_equal(Table(str(tmp_path / name)).identity(), Table(frame).identity())
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:40])
    with pytest.raises(InputError, match="cannot be read as a table"):
        Table(str(tmp_path / name))


def test_a_workbook_with_two_such_sheets_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name in ("first", "second"):
            pd.DataFrame({"x": [1], "eta": [0.5]}).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="several sheets: first, second"):
        Table(str(tmp_path / "t.xlsx"))


@pytest.mark.parametrize("name", ["row", "index", "level_1", "site_id", "ID"])
@pytest.mark.parametrize("values", [[0, 1, 0, 1], [0.5, 1.5, 0.25, 1.25]], ids=["recurring", "fractions"])
def test_a_name_alone_never_drops_a_feature(name, values):
    frame = pd.DataFrame({name: values, "x": [0, 0, 1, 1], "eta": [0.1, 0.9] * 2})
    assert Table(frame).bayes_risk == pytest.approx(0.1)


def test_an_index_whose_values_recur_is_a_feature_and_one_without_a_name_is_refused(tmp_path):
    frame = pd.DataFrame({"dose": [5, 1, 5, 1], "x": [0, 0, 1, 1], "eta": [0.1, 0.9] * 2}).set_index("dose")
    assert Table(frame).bayes_risk == pytest.approx(0.1)
    with pytest.raises(InputError, match="no name, and its values recur"):
        table(tmp_path, frame.rename_axis(None).to_csv())


def labelled(**columns):
    rng = np.random.default_rng(0)
    return Labelled.read(pd.DataFrame({"x": rng.normal(size=60), "y": np.arange(60) % 2, **columns}), "y", [])


def test_a_dataframe_keeps_its_own_types_and_missing_values():
    thirds = np.arange(60) % 3
    found = labelled(
        region=np.array(["EU", "NA", "?"])[thirds],
        code=pd.Categorical(np.array([10, 20, 40])[np.arange(60) // 20]),
        zip=np.array(["007", "7"])[np.arange(60) % 4 // 2],
        count=pd.array([None, *(np.arange(59) % 7)], "Int64"),
        gene=pd.Categorical(np.array(["AA", "Aa", "aa"])[np.arange(60) // 4 % 3]),
    )
    assert found.features == [
        "x",
        "region=eu",
        "region=na",
        "code=20",
        "code=40",
        "zip=7",
        "count",
        "gene=Aa",
        "gene=aa",
    ]
    assert len(found.y) == 59


@pytest.mark.parametrize(
    "codes",
    [
        {"clientID": np.random.default_rng(1).choice(10**6, 60, replace=False)},
        {"code": [f"{k * k}-{chr(65 + k % 26)}{chr(65 + k // 26)}" for k in range(60)]},
        {"key": [str(uuid.UUID(int=(k + 1) ** 19 % 2**128)) for k in range(60)]},
        {"patient": [f"P{k * k}" for k in range(60)]},
    ],
    ids=lambda codes: next(iter(codes)),
)
def test_codes_that_only_tell_rows_apart_are_left_out(codes):
    assert labelled(**codes).features == ["x"]


@pytest.mark.parametrize("form", ["${}", "{} kg", "USD {}.5", "{}.25"])
def test_amounts_as_text_are_refused_and_not_lost(form):
    with pytest.raises(InputError, match="column paid"):
        labelled(paid=[form.format(k * k) for k in range(60)])


def test_whole_numbers_that_all_differ_are_a_feature():
    assert labelled(amount_paid=np.arange(60) ** 2).features == ["x", "amount_paid"]


def test_a_lazy_frame_is_collected():
    polars = pytest.importorskip("polars")
    assert Table(polars.LazyFrame({"x": [0, 1], "eta": [0.2, 0.9]})).bayes_risk == pytest.approx(0.15)
