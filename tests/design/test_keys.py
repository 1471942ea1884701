"""A stored row never stands for other code or data than the present."""

import importlib
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simulate.core import InputError
from simulate.core.identity import added, describe
from simulate.distributions import MarginalEta, Triangle
from simulate.methods import Fitted, Method
from simulate.study import Serial, Study

QUICK = {"n": [40], "replicates": 3, "references": False, "executor": Serial(), "standard_figures": False}
MINE = ["distribution=marginal_eta", "distribution.eta=my.eta"]
k = 1.0


def restart():
    for name in ("my", "helper"):
        sys.modules.pop(name, None)
    shutil.rmtree("__pycache__", ignore_errors=True)
    importlib.invalidate_caches()


def test_a_subclass_with_a_plain_init_is_keyed_by_its_state(sweep):
    Path("my.py").write_text(
        "from simulate.methods import AdaBoost, LineSearch\nclass Slow(AdaBoost):\n"
        "    def __init__(self, rate=1.0):\n        self.rate = rate\n"
        "    def rule(self, n):\n        return LineSearch(self.rate)\n"
    )
    mine = sweep("method._target_=my.Slow", "method.rate=1.0,0.01").results
    np.testing.assert_allclose(mine["train_phi_risk"], sweep("method.shrinkage=1.0,0.01").results["train_phi_risk"])


def test_a_global_that_a_function_reads_is_in_its_key(home, monkeypatch):
    study = Study(MarginalEta(lambda X: k * X[:, 0]), **QUICK)
    first = study.run("out")
    monkeypatch.setitem(globals(), "k", 0.2)
    second = study.run("out")
    assert second.computed == 3 and "the global k" in second.notices[0]
    assert second.results["train_error"].mean() < first.results["train_error"].mean()
    monkeypatch.setitem(globals(), "k", 1.0)
    assert study.run("out").computed == 0


@pytest.mark.parametrize(
    ("reading", "changed", "said"),
    [
        ("import helper; k = helper.K", "helper.py", "helper.py changed"),
        ("k = float(open('k.txt').read()[4:])", "k.txt", "data file"),
    ],
)
def test_an_edit_to_what_a_module_imports_or_reads_recomputes_and_is_named(reading, changed, said, sweep):
    Path("my.py").write_text(f"def eta(X):\n    {reading}\n    return k * X[:, 0]\n")
    Path(changed).write_text("K = 1.0")
    sweep(*MINE)
    assert sweep(*MINE).computed == 0
    Path(changed).write_text("K = 0.25")
    restart()
    grown = sweep(*MINE, "sweep.replicates=5")
    assert grown.computed == 15 and said in " ".join(grown.notices)
    pd.testing.assert_frame_equal(grown.results, sweep(*MINE, "sweep.replicates=5", folder="fresh").results)


def test_a_module_that_was_edited_between_its_import_and_its_first_use_is_refused(sweep, home):
    Path("my.py").write_text("def eta(X):\n    return X[:, 0]\n")
    sys.path.append(str(home))
    importlib.import_module("my")
    Path("my.py").write_text("def eta(X):\n    return X[:, 0] / 4\n")
    with pytest.raises(InputError, match="changed since it was imported"):
        sweep(*MINE)


def guess(draw):
    class Guess(Method):
        has_rounds = False

        def fit(self, problem):
            cut = draw()
            return Fitted(lambda X: X[:, 0] - cut)

    return Guess()


def test_the_global_generators_are_seeded_for_each_task_and_left_as_they_were():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (Study(None, guess(np.random.rand), **QUICK).run().results["excess_risk"] for _ in range(2))
    assert first.equals(second) and first.nunique() == 3 and (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_code_that_cannot_be_repeated_keeps_its_rows_and_is_named(home):
    study = Study(None, guess(lambda: np.random.default_rng().random()), **QUICK)
    study.run("out")
    again = study.run("out")
    assert again.computed == 0 and "not repeatable" in " ".join(again.notices)


def test_a_field_that_a_built_in_gains_is_in_no_key_at_its_default():
    @dataclass(frozen=True)
    class Later(Triangle):
        height: float = added(1.0)

    assert describe(Later())[1] == describe(Triangle())[1] != describe(Later(height=0.5))[1]


def test_class_methods_and_bound_methods_are_seen():
    def by_class(cut):
        class Guess(Method):
            @classmethod
            def cut(cls):
                return cut

            def fit(self, problem):
                return Fitted(lambda X: X[:, 0] - self.cut())

        return Guess()

    for made in (by_class, lambda cut: guess(np.array(cut).item)):
        results = Study(None, {"a": made(0.1), "b": made(0.3)}, **QUICK).run().results
        assert results.groupby("method")["excess_risk"].mean().round(3).nunique() == 2
