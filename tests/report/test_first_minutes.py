"""What a newcomer sees first."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

from simulate.core import InputError
from simulate.distributions import Disc, Triangle, Twonorm
from simulate.report import latex
from simulate.study import Serial, Study, analyze


def run(*parts, **options):
    return Study(*parts, **{"n": [32, 128], "replicates": 3, "references": False, "executor": Serial()} | options).run()


@pytest.mark.soak
def test_the_terminal_leads_with_a_narrow_table_and_the_page_with_the_first_figure(cli, home):
    words = ["sweep.n=[16,32,64,128,256,512]", "sweep.replicates=10", "sweep.alpha=[0.5]", "sweep.max_work=1e6"]
    status, output, _ = cli("experiment=adaboost_consistency", *words, "executor=serial", "output_dir=out")
    assert status == 0 and max(len(line) for line in output.splitlines() if "Next for" not in line) <= 100
    assert "The risk" not in output and "plateau" in output
    page = (home / "out/report.html").read_text()
    front = page.partition("<details>")[0]
    assert front.index("consistency.pdf") < front.index("based on") < front.index("animation.gif")
    assert "psi_bound" not in front and (home / "out/figures/psi_bound.pdf").exists() and len(page) < 3e6


def test_the_first_figure_has_both_risks_with_one_key_for_each_curve():
    figure = run(alpha=[0.5], rounds=[3]).plot("consistency")
    assert [ax.get_title() for ax in figure.axes] == ["Excess risk", "Excess φ-risk"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["$t = n^{0.5}$", "$t = 3$"]


def test_a_study_at_one_n_has_a_figure_of_its_means():
    outcome = run(n=[50], rounds=[1, 9])
    drawn = [line.get_xdata()[0] for line in outcome.plot("consistency").axes[0].lines]
    np.testing.assert_allclose(drawn, outcome.last("excess_risk")["mean"])


def test_bold_marks_whatever_is_not_clearly_worse_whatever_pandas_is_told(rng):
    noise = rng.normal(0, 0.01, 20)
    shifts = {"best": 0.1 + noise, "near": 0.1005 + noise[::-1], "paired": 0.1005 + noise, "far": 0.2 + noise}
    rows = pd.concat(
        pd.DataFrame({"n": 100, "replicate": range(20), "method": k, "excess_risk": v}) for k, v in shifts.items()
    )
    outcome = analyze(rows)
    table = latex.means_table(outcome)
    assert [line.split()[0] for line in table.splitlines() if "textbf" in line] == ["best", "near"]
    with pd.option_context("styler.format.escape", "latex", "styler.latex.environment", "longtable"):
        assert latex.means_table(outcome) == table


@pytest.mark.parametrize(("P", "method", "over"), [(Triangle(), None, "t"), (Disc(), LogisticRegression(), "n")])
def test_an_animation_ends_on_the_stored_fit_and_saves_as_a_gif(P, method, over, home):
    outcome = run(P, method, **{"rounds": [3]} if over == "t" else {})
    film = outcome.animate(over=over)
    film.save("fit.gif", dpi=40)
    assert Image.open("fit.gif").n_frames == {"t": 3, "n": 2}[over]
    stored = outcome.results.query("n == 128 and replicate == 0")["excess_risk"].item()
    assert film._fig.axes[1].lines[1].get_ydata()[0] == pytest.approx(stored, abs=0.01)
    assert 'type="range"' in film._repr_html_()


def test_what_cannot_be_drawn_says_why():
    with pytest.raises(InputError, match="in one dimension, or in two"):
        run(Twonorm(3)).animate()
