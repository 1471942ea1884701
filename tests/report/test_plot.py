"""Any quantity, statistic and pair of axes through `plot` and `plot_data`, against pandas on the same rows."""

import io
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.special import ndtr
from simulate.experiments.measures.path import AlongPath, MarginDistribution
from sklearn.linear_model import LogisticRegression

from simulate import distributions as D
from simulate.core import InputError, PowerLaw
from simulate.methods import AdaBoost, Knn, L1Constrained, LsSvm
from simulate.multiclass import GaussianClasses
from simulate.report import Chart, Math
from simulate.study import Study, analyze, load, run
from tests.conftest import QUICK
from tests.report.legible import faults

SIZES = [20, 40, 80]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    options = {"grid": {"distribution.d": [1, 2, 3]}, "baseline": {"method": "adaboost"}, "test_points": 512}
    Study(D.Twonorm(), ["adaboost", "logitboost"], SIZES, **options, **QUICK | {"replicates": 6}).run(path)
    return path


@pytest.fixture(scope="module")
def outcome(folder):
    return load(folder)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return run("toy_example", ["executor=serial", f"output_dir={tmp_path_factory.mktemp('toy')}"])


def lines(ax):
    return [(list(line.get_xdata()), list(line.get_ydata())) for line in ax.lines if len(line.get_xdata())]


def texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def by_cell(rows, column):
    return rows.groupby(["method", "distribution.d", "n"])[column]


@pytest.mark.parametrize(
    ("options", "value", "low"),
    [
        ({}, lambda cells: cells.mean(), None),
        ({"stat": "median"}, lambda cells: cells.median(), lambda cells: cells.quantile(0.1)),
        ({"stat": "max"}, lambda cells: cells.max(), None),
        ({"stat": "exceedance", "threshold": 0.03}, lambda cells: cells.agg(lambda own: (own > 0.03).mean()), None),
    ],
)
@pytest.mark.parametrize("name", ["excess_risk", "risk", "train_error"])
def test_each_statistic_is_that_of_the_rows_and_is_what_is_drawn(outcome, name, options, value, low):
    cells = by_cell(outcome.results.assign(risk=outcome.results["excess_risk"] + ndtr(-2)), name)
    table = outcome.plot_data(name, **options)
    np.testing.assert_allclose(by_cell(table, "value").first(), value(cells))
    if low:
        np.testing.assert_allclose(by_cell(table, "low").first(), low(cells))
    figure = outcome.plot(name, **options)
    shown = table.query("method == 'logitboost' and `distribution.d` == 3")["value"]
    if figure.axes[2].get_yscale() == "linear" or (shown > 0).all():
        assert (SIZES, shown.tolist()) in lines(figure.axes[2])
    assert faults(figure) == []


def test_a_risk_is_drawn_above_the_best_value(outcome):
    assert any(np.allclose(y, ndtr(-2)) for _, y in lines(outcome.plot("risk").axes[0]))
    phi = outcome.plot_data("phi_risk").query("method == 'adaboost'")["value"]
    excess = outcome.plot_data("excess_phi_risk").query("method == 'adaboost'")["value"]
    np.testing.assert_allclose(phi - excess, np.exp(-2))  # E 2√(η(1−η)) for twonorm


def test_the_phi_risk_of_three_classes_is_its_excess_plus_the_entropy():
    outcome = Study(GaussianClasses([[0], [0], [0]]), "samme", [30], **QUICK).run()
    assert (
        outcome.plot_data("phi_risk")["value"] - outcome.plot_data("excess_phi_risk")["value"]
    ).item() == pytest.approx(1)


def test_each_replicate_gets_a_line(outcome):
    drawn = lines(outcome.plot("train_phi_risk", stat="replicates").axes[0])
    rows = outcome.results.query("`distribution.d` == 1")
    assert sorted(drawn) == sorted(
        (SIZES, own["train_phi_risk"].tolist()) for _, own in rows.groupby(["method", "replicate"])
    )
    assert len(outcome.plot_data("t", stat="replicates").drop_duplicates(["case", "n", "replicate"])) == len(
        outcome.results
    )


def test_a_ratio_is_the_quotient_of_the_means(outcome):
    means = by_cell(outcome.results, "excess_risk").mean()
    table = outcome.plot_data("ratio")
    np.testing.assert_allclose(by_cell(table, "value").first(), means["logitboost"] / means["adaboost"])
    assert ((table["low"] <= table["value"]) & (table["value"] <= table["high"])).all()
    turned = outcome.plot_data("ratio", baseline={"method": "logitboost"})
    np.testing.assert_allclose(turned["low"], 1 / table["high"])


def test_a_heat_map_has_a_cell_for_each_pair_and_a_panel_for_the_rest(outcome):
    figure = outcome.plot("risk", x="distribution.d", y="n")
    means = by_cell(outcome.results, "excess_risk").mean() + ndtr(-2)
    for ax, method in zip(figure.axes, ("adaboost", "logitboost"), strict=False):
        np.testing.assert_allclose(ax.collections[0].get_array().reshape(3, 3), means[method].unstack().T)
        assert [label.get_text() for label in ax.get_yticklabels()] == ["20", "40", "80"]
        assert not ax.yaxis_inverted()
    assert faults(figure) == []


@pytest.mark.parametrize(
    ("method", "key", "values"),
    [(Knn(), "k", [1, 5, 15]), (LsSvm(), "penalty", [0.001, 0.01, 0.1]), (L1Constrained(), "gamma", [1, 2, 3])],
)
def test_a_parameter_on_the_axis_is_one_curve(method, key, values):
    methods = {"own": method, "boosted": AdaBoost()}
    outcome = Study(D.Triangle(), methods, [32], alpha=[0.5, 0.25], grid={f"method.{key}": values}, **QUICK).run()
    means = outcome.means("excess_risk").query("method == 'own'")["mean"]
    figure = outcome.plot(x=f"method.{key}")
    assert any((values, means.tolist()) in lines(ax) for ax in figure.axes)
    assert figure.axes[0].get_xscale() == ("linear" if key == "gamma" else "log")
    assert str(outcome).count(f"at {key} = ") == 3  # the least, the first and the last of one curve


def test_a_column_of_a_measurement_is_drawn_along_its_own_key():
    measurements = [AlongPath(points=256), MarginDistribution()]
    outcome = Study(D.Triangle(), n=[30, 60], rounds=[16], measurements=measurements, **QUICK).run()
    means = outcome.tables["path"].groupby(["n", "round"])["least_margin"].mean()
    np.testing.assert_allclose(outcome.plot_data("least_margin").groupby(["n", "round"])["value"].first(), means)
    assert len(outcome.plot_data("train_error", x="round")) == len(outcome.plot_data("path.train_error")) == len(means)
    with pytest.raises(InputError, match="differ in theta"):
        outcome.plot("share")
    assert faults(outcome.plot("share", x="theta", color="round")) == []


def test_large_n_runs_are_in_the_table_and_explained():
    outcome = Study(
        D.Twonorm(2),
        LogisticRegression(),
        20 * 2 ** np.arange(6),
        far_n=[2000],
        **QUICK | {"references": True, "replicates": 10},
    ).run()
    far = outcome.plot_data().query("large_n")
    assert far[["n", "value"]].to_numpy().tolist() == [
        [2000, pytest.approx(outcome.tables["far"]["excess_risk"].mean())]
    ]
    assert "large-n run" in texts(outcome.plot())


def test_a_formula_of_factors_is_drawn_for_each_curve_in_its_colour(outcome):
    ax = outcome.plot(color="distribution.d", formulas={"d/n": lambda n, d, scale=2: scale * d / n}).axes[0]
    colors = {tuple(line.get_ydata()): to_hex(line.get_color()) for line in ax.lines}
    for d in (1, 2, 3):
        means = outcome.means("excess_risk").query("method == 'adaboost' and `distribution.d` == @d")["mean"]
        assert colors[tuple(2 * d / n for n in range(20, 81))] == colors[tuple(means)]
    with pytest.raises(InputError, match="parameter dd"):
        outcome.plot(formulas={"f": lambda n, dd: 1})


def test_it_draws_into_the_users_axes_and_leaves_their_type(outcome, toy):
    figure = Figure()
    axes = figure.subplots(1, 4)
    assert outcome.plot("risk", ax=axes[:3], yscale="log") is figure
    assert all(len(lines(ax)) == 3 and ax.get_yscale() == "log" for ax in axes[:3])
    assert not axes[3].lines and not figure.legends
    assert axes[0].get_legend().get_texts()[0].get_fontsize() == axes[0].xaxis.label.get_fontsize() == 10
    with pytest.raises(InputError, match="3 panels"):
        outcome.plot(ax=axes[3])
    slide = Figure()
    assert toy.plot("toy_example", ax=slide.subplots(2, 2)) is slide
    assert slide.axes[3].get_title().startswith("Combined")


def test_a_second_figure_in_one_axes_takes_other_colours_and_hides_nothing():
    outcome = Study(D.Triangle(), n=SIZES, **QUICK).run()
    ax = Figure().subplots()
    outcome.plot("risk", ax=ax)
    outcome.plot("train_error", ax=ax)
    curves = [line for line in ax.lines if len(line.get_xdata()) == 3]
    assert len({to_hex(line.get_color()) for line in curves}) == 2
    assert all(ax.get_ylim()[0] < y < ax.get_ylim()[1] for line in curves for y in line.get_ydata())


@pytest.mark.parametrize("name", ["excess_risk", "toy_example"])
def test_a_talk_has_larger_type_lines_and_markers(name, outcome, toy):
    def sizes(figure):
        ax = figure.axes[0]
        marks = (
            [ax.lines[0].get_linewidth(), ax.lines[0].get_markersize()] if ax.lines else ax.collections[1].get_sizes()
        )
        return np.array([ax.xaxis.label.get_fontsize(), ax.get_xticklabels()[0].get_fontsize(), *marks])

    source = toy if name == "toy_example" else outcome
    talk = source.plot(name, context="talk", title="A title", height=7)
    assert (sizes(talk) > 1.5 * sizes(source.plot(name))).all()
    assert talk.get_figheight() == 7
    assert "A title" in texts(talk)
    assert faults(talk) == []


def test_only_math_is_typeset(outcome, folder):
    labels = {"adaboost": Math(r"t=\sqrt{n}"), "logitboost": "$5 a^2$", "distribution.d": Math("p")}
    figure = outcome.plot(labels=labels, title=Math(r"risk of $\hat f$"), formulas={Math("1/n"): lambda n: 1 / n})
    assert {r"$t=\sqrt{n}$", r"\$5 a^2\$", "$p$ = 2", r"risk of $\hat f$", "$1/n$"} <= texts(figure)
    figure.savefig(io.BytesIO())
    with pytest.raises(InputError, match="cannot be typeset"):
        outcome.plot(title=Math(r"\nosuchcommand"))
    Study(n=SIZES, figures={"title": Math("x^2"), "labels": {"n": Math("m")}}, **QUICK).run("out")
    assert {"$x^2$", "$m$"} <= texts(load("out").plot())


def test_powers_are_raised_and_short():
    outcome = Study(D.Triangle(), [AdaBoost(), Knn(PowerLaw(0.5, 0.8))], SIZES, alpha=[2 / 3, 0.5], **QUICK).run()
    assert {"$t = n^{1/3}$", "k = 0.5·$n^{0.8}$"} <= texts(outcome.plot())
    assert "n^(1/3)" in str(outcome)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("train_eror", {}, "Did you mean train_error"),
        ("fited_score", {}, "Did you mean fitted_score"),
        ("risk", {"stat": "medain"}, "Did you mean median"),
        ("risk", {"stat": "exceedance"}, "threshold"),
        ("risk", {"threshold": 0.1}, "exceedance"),
        ("risk", {"y": "distribution.e"}, r"Did you mean distribution\.d"),
        ("risk", {"xscale": "lgo"}, "Did you mean log"),
        ("risk", {"slope": 0.5}, "slope has no effect"),
        ("risk", {"colors": {"knn": "red"}}, "no curve has"),
        ("risk", {"x": "method", "xscale": "log"}, "not numbers"),
        ("risk", {"y": "distribution.d", "stat": "replicates"}, "heat map"),
        ("ratio", {"stat": "median"}, "stat has no effect"),
        ("psi_bound", {"x": "t"}, "x has no effect"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_nearest_right_thing(outcome, name, options, message):
    with pytest.raises(InputError, match=message):
        outcome.plot(name, **options)


def pixels(figure):
    picture = io.BytesIO()
    figure.savefig(picture, format="raw", dpi=30)
    return picture.getvalue()


@pytest.mark.parametrize(
    "option",
    [
        {"colors": ["purple", "teal"]}, {"colors": {"1": "teal"}}, {"labels": {"x_1": "first"}}, {"labels": {"z": "y"}},
        {"width": "one"}, {"font_size": 6}, {"xscale": "log"}, {"yscale": "symlog"}, {"stat": "median"}, {"order": [1]},
        {"color": "method"}, {"slope": 1}, {"formulas": {"f": abs}},
    ],
    ids=str,
)  # fmt: skip
def test_an_option_changes_a_lecture_figure_or_is_refused(toy, option):
    try:
        changed = toy.plot("toy_example", **option)
    except InputError as error:
        assert f"{next(iter(option))} has no effect" in str(error)
        assert not {"width", "font_size"} & set(option)
    else:
        assert pixels(changed) != pixels(toy.plot("toy_example"))


def test_a_lecture_figure_gives_its_points(toy):
    points = toy.tables["toy"].query("round == 1")
    assert set(toy.plot_data("toy_example")[["x", "value"]].itertuples(index=False)) == set(
        points[["x1", "x2"]].itertuples(index=False)
    )


def test_options_outrank_the_users_settings_and_no_font_is_of_type_3(outcome):
    with mpl.rc_context(
        {"xtick.labelsize": 20, "axes.labelsize": 20, "pdf.use14corefonts": True, "savefig.bbox": "tight"}
    ):
        figure = outcome.plot(font_size=7)
        figure.savefig("alone.pdf")
        assert {figure.axes[0].xaxis.label.get_fontsize(), figure.axes[0].get_xticklabels()[-1].get_fontsize()} == {7}
    with PdfPages("all.pdf") as pages:
        pages.savefig(figure)
    assert b"/FontFile2" in Path("alone.pdf").read_bytes()
    assert b"/Type3" not in Path("alone.pdf").read_bytes() + Path("all.pdf").read_bytes()


def test_show_hands_the_figure_to_a_backend_with_a_screen(folder):
    Path("screen.py").write_text(
        "from matplotlib.backend_bases import FigureManagerBase\n"
        "from matplotlib.backends.backend_agg import FigureCanvasAgg\n"
        "class FigureManager(FigureManagerBase):\n"
        "    def show(self): print('shown', self.canvas.figure.get_suptitle())\n"
        "class FigureCanvas(FigureCanvasAgg):\n"
        "    manager_class = FigureManager\n"
    )
    program = (
        "import matplotlib; matplotlib.use('module://screen'); from simulate.study import load; "
        f"outcome = load({str(folder)!r}); outcome.plot(title='first').show(); "
        "import matplotlib.pyplot as plt; plt.close('all'); outcome.plot(title='second'); plt.show()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["shown first", "shown second"]


@pytest.mark.soak
def test_a_notebook_shows_each_figure_once(folder):
    import nbformat
    from nbclient import NotebookClient

    cells = [
        f"from simulate.study import load; o = load({str(folder)!r})",
        "o.plot()",
        "o.plot(); o.plot('risk'); 1",
        "o.plot().show()",
    ]
    book = NotebookClient(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))).execute()
    assert [sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in book.cells] == [
        0,
        1,
        2,
        1,
    ]


def test_any_numeric_column_of_your_own_table_can_be_drawn(rng):
    rows = pd.MultiIndex.from_product([["a", "b"], SIZES, range(5)], names=["method", "n", "replicate"]).to_frame(
        index=False
    )
    rows = rows.assign(test_error=0.1 + rng.random(30) / rows["n"], seconds=rng.random(30)).sample(
        frac=1, random_state=0
    )
    outcome = analyze(rows, bayes_risk=0.1)
    for ours, theirs in (("seconds", "seconds"), ("risk", "test_error")):
        drawn = outcome.plot_data(ours).groupby(["method", "n"])["value"].first()
        np.testing.assert_allclose(drawn, rows.groupby(["method", "n"])[theirs].mean())
    with pytest.raises(InputError, match="best value"):
        analyze(rows.rename(columns={"test_error": "excess_risk"})).plot("risk")


def test_the_command_line_draws_any_quantity_and_names_an_idle_option(sweep):
    outcome = sweep(
        "figures.name=[risk,t]", "figures.stat=median", "figures.title={math:'x^2'}", "figures.threshold=0.1"
    )
    assert sorted(path.name for path in Path("out/figures").glob("*.png")) == ["risk.png", "t.png"]
    assert "10% to the 90% quantile" in outcome.report.read_text()
    assert "figures.threshold has no effect" in " ".join(outcome.notices)
    with pytest.raises(InputError, match="Did you mean train_error"):
        sweep("figures.name=train_eror")
    assert Path("out/figures/risk.png").exists()


def test_findings_can_yield_a_chart_and_an_empty_one_is_left_out():
    def findings(evidence):
        yield Chart("errors", "Errors", ["risk", "train_error"], options={"color": "quantity"})
        yield Chart("none", "Nothing", "train_error", rows=evidence.results[:0])

    outcome = Study(n=SIZES, findings=findings, **QUICK).run("out")
    assert sorted(path.name for path in Path("out/figures").iterdir()) == ["errors.pdf", "errors.png"]
    assert len(outcome.plot_data("errors", stat="median")) == 6


def test_a_film_that_needs_a_missing_program_is_refused_at_once():
    film = Study(D.Triangle(), n=[20, 40], **QUICK).run().animate(over="n")
    with mpl.rc_context({"animation.ffmpeg_path": "/nonexistent"}), pytest.raises(InputError, match="ffmpeg"):
        film.save("film.mp4")
