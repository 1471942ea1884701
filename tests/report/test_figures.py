import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import simulate
from simulate.core import InputError
from simulate.distributions import Disc
from simulate.multiclass import calibration
from simulate.report import fonts, latex, plot_regions, sheet
from simulate.study import analyze

METHODS = ["adaboost", "logitboost", "knn", "svm"]


def grid(methods=METHODS, distributions=("disc", "twonorm", "ripley", "stripes")):
    rows = pd.MultiIndex.from_product(
        [distributions, methods, 16 * 4 ** np.arange(6), range(3)], names=["distribution", "method", "n", "replicate"]
    ).to_frame(index=False)
    noise = np.random.default_rng(0).lognormal(0, 1, len(rows))
    return rows.assign(excess_risk=0.1 * rows["n"] ** -0.5 * noise)


def drawn(ax):
    return [to_hex(line.get_color()) for line in ax.lines if len(line.get_xdata())]


def entries(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_method_keeps_its_colour_and_has_one_entry_and_bands_stay_in_the_frame():
    figure = analyze(grid()).plot()
    assert entries(figure) == ["adaboost", "logitboost", "knn", "svm"]
    assert len({tuple(drawn(ax)) for ax in figure.axes}) == 1 and len(set(drawn(figure.axes[0]))) == 4
    for ax in figure.axes:
        assert min(band.get_paths()[0].vertices[:, 1].min() for band in ax.collections) > ax.get_ylim()[0]


def test_users_choose_factors_labels_order_colours_and_size():
    options = {"labels": {"disc": "The disc"}, "order": ["ripley"], "colors": {"ripley": "black"}, "font_size": 7}
    outcome = analyze(grid())
    figure = outcome.plot(color="distribution", width="one", **options)
    assert entries(figure) == ["ripley", "The disc", "twonorm", "stripes"] and drawn(figure.axes[0])[0] == "#000000"
    assert (
        figure.get_figwidth() == 3.3
        and figure.axes[0].title.get_fontsize() == 7
        and figure.axes[0].get_title() == "adaboost"
    )
    with pytest.raises(InputError, match="Did you mean method"):
        outcome.plot(color="methd")


@pytest.mark.parametrize("width", ["one", "two"])
def test_no_title_is_clipped(width):
    figure = analyze(
        grid(distributions=[f"a distribution with a very long name indeed, number {k}" for k in range(6)])
    ).plot(width=width)
    figure.draw_without_rendering()
    boxes = [ax.title.get_window_extent() for ax in figure.axes]
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 and box.y1 <= figure.bbox.y1 for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_titles_of_triangles_stay_on_the_page():
    found = calibration("ovr_quadratic")
    with sheet.theme():
        figure, axes = sheet.panels(7, columns=4, shape=0.95)
        for ax in axes:
            found.plot(ax)
        sheet.finish(figure)
    figure.draw_without_rendering()
    assert max(ax.title.get_window_extent().y1 for ax in axes) <= figure.bbox.y1


def test_a_grid_over_a_number_is_labelled_and_plotted_against_it(sweep):
    outcome = sweep("distribution=twonorm", "distribution.d=1,2,4", "sweep.rounds=[]", "measurements.risk.points=256")
    assert entries(outcome.plot()) == ["d = 1", "d = 2", "d = 4"]
    (ax,) = outcome.plot("against_distribution.d").axes  # three sizes give no rate
    line = ax.lines[0]
    assert (
        line.get_xdata().tolist() == [1, 2, 4]
        and line.get_ydata().tolist() == outcome.last("excess_risk")["mean"].tolist()
    )


def predicts_plus(ax):
    red, _, blue = ax.images[0].get_array().transpose(2, 0, 1)
    return blue > red


def test_regions_are_drawn_the_right_way_up_under_the_bayes_boundary(sweep):
    ax = plot_regions(Disc(), lambda X: X[:, 0] - 0.75).axes[0]
    picture = predicts_plus(ax)
    assert picture[:, -5].all() and not picture[:, 5].any() and picture.mean() == pytest.approx(0.25, abs=0.01)
    boundary = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(np.hypot(*(boundary - 0.5).T), 0.4, atol=0.004)
    stored = sweep(
        "distribution=stripes", "distribution.stripes=2", "sweep.n=[2000]", "sweep.alpha=[]", "sweep.rounds=[1]"
    )
    picture = predicts_plus(stored.plot("fitted_score").axes[0])
    assert picture[:, :90].all() and not picture[:, 100:].any()


def test_a_script_that_no_font_has_gets_a_notice_and_no_boxes(home, monkeypatch, recwarn):
    monkeypatch.setattr(fonts, "covering", lambda words: [fonts.FIRST])
    outcome = analyze(grid(["提升", "森林"], ["disc"]), "out")
    assert "No installed font" in outcome.notices[-1] and entries(outcome.plot())[0] == "<63D0><5347>"
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_many_curves_are_drawn_in_part_and_tabulated_in_full():
    outcome = analyze(grid([f"m{k}" for k in range(11)], [f"p{k}" for k in range(13)]))
    assert (
        outcome._layout["drawn"].sum() == 120
        and len(outcome.overall) == 143
        and "120 of the 143" in outcome.notices[-1]
    )


def test_a_table_rounds_to_the_error_and_marks_the_best():
    rows = pd.DataFrame(
        {
            "method": np.repeat(["adaboost", "svm", "knn"], 2),
            "n": 100,
            "excess_risk": [0.12, 0.13, 0.0211, 0.0214, 7e-17, 8e-17],
        }
    )
    table = latex.means_table(analyze(rows))
    assert all(
        line in table
        for line in (r"adaboost & 0.125 (0.005) \\", r"svm & 0.02125 (0.00015) \\", r"\textbf{0 (0)}", r"\toprule")
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles(home):
    awkward = ["αβγΓΔΑ λ=½ ℓ₁ η² ϑ", r"100% a_b & #1 $x^2$ \input{x} ~", "[1] *é ü ñ ç č ø ß", '提升 "q" <a|b> 🙂']
    analyze(grid(awkward, ["[disc]", "*"]), "out")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{out/summary}\par\input{out/verdicts}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"],
        capture_output=True,
        text=True,
        errors="replace",
        input="",
    )
    assert done.returncode == 0, done.stdout


def test_a_report_is_redrawn_only_if_its_inputs_or_its_files_changed(sweep):
    def stamp(*words):
        return sweep(*words).report.stat().st_mtime_ns

    first = stamp()
    assert stamp() == first
    Path("out/summary.csv").unlink()
    assert first < stamp() < stamp("title=Another") and Path("out/summary.csv").exists()


def test_a_report_inside_a_checkout_is_not_its_own_input(sweep, home, monkeypatch):
    monkeypatch.setattr(simulate, "__path__", [*simulate.__path__, str(home)])
    assert sweep().report.stat().st_mtime_ns == sweep().report.stat().st_mtime_ns


@pytest.mark.soak
def test_no_output_outlives_its_config_even_after_an_interrupted_report(sweep):
    Path("out").mkdir()
    Path("out/notes.csv").write_text("mine")
    Path("stop.py").write_text("def findings(evidence):\n    raise KeyboardInterrupt\n")
    sweep("references=true", "sweep.alpha=[]", "sweep.rounds=[1,2]", "baseline.schedule='t = 1'")
    assert Path("out/references.parquet").exists() and Path("out/comparisons.csv").exists()
    with pytest.raises(KeyboardInterrupt):
        sweep("distribution=tsybakov", "findings=stop.findings")
    assert not Path("out/report.html").exists() and not Path("out/references.parquet").exists()
    sweep("distribution=tsybakov")
    assert (
        not Path("out/comparisons.csv").exists()
        and not list(Path("out").glob("*/*.csv"))
        and Path("out/notes.csv").exists()
    )
