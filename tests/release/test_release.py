"""Programs that follow the release's docs keep working, and their stored rows keep their keys."""

import json
from pathlib import Path

import pytest

from simulate.cli import VERBS
from simulate.cli.load import load
from simulate.config.registry import GROUPS, Registry
from simulate.methods import Knn, RandomForest, Svm
from simulate.methods.nearest_share import NearestShare
from simulate.methods.window_vote import WindowVote
from simulate.theory import limit_methods
from simulate.theory.large_n import AtSize, BudgetedRuns, LargeNRuns
from tests.conftest import soak
from tests.release import pins

PINS = json.loads(pins.FILE.read_text())


def test_public_names_are_still_listed_and_keep_their_parameters_in_order():
    assert set(PINS["names"]) <= set(pins.documented(Path(__file__).parents[2] / "docs" / "reference" / "api"))
    for name, parameters in PINS["names"].items():
        now = pins.parameters_of(name)
        if parameters[-1:] == ["options"] == now[-1:]:  # keywords, which more may precede
            parameters = parameters[:-1]
        assert now[: len(parameters)] == parameters, name


def test_commands_keys_and_options_remain():
    now = {"verbs": VERBS, "keys": pins.config_keys()} | {group: Registry().options(group) for group in GROUPS}
    for kind, words in PINS["choices"].items():
        assert set(words) <= set(now[kind]), kind


def test_a_report_has_its_files_and_their_columns(home):
    now = pins.outputs("out")
    for name, columns in PINS["outputs"].items():
        assert set(columns) <= set(now[name]), name


@pytest.fixture(autouse=True)
def without_later_revisions(monkeypatch):
    """The keys of these have since gained scikit-learn's version, or a revision for a correction."""
    monkeypatch.setattr(WindowVote, "of", lambda x, y, k: None)
    for method in (Knn, RandomForest, Svm):
        monkeypatch.setattr(method, "revision", 0)
    for corrected in (NearestShare, AtSize, BudgetedRuns):
        monkeypatch.setattr(corrected, "revision", 0)
    monkeypatch.setattr(LargeNRuns, "has_own_test_points", False)
    earlier = [each for each in limit_methods.LIMIT_METHODS if not each.is_last_resort]
    monkeypatch.setattr(limit_methods, "LIMIT_METHODS", earlier)


def assert_as_pinned(found, pinned):
    for words, pin in pinned.items():
        assert found[words]["keys"] == pin["keys"], words
        assert found[words]["sums"] == pytest.approx(pin["sums"], rel=1e-6, abs=1e-12), words


@pytest.mark.parametrize("first", [0, soak(1), soak(2)])
def test_each_part_and_feature_keeps_its_keys_and_values(first):
    pinned = dict(list(PINS["parts"].items())[first::3])
    assert_as_pinned(pins.computed(list(pinned)), pinned)


@pytest.mark.parametrize("words", PINS["limits"])
def test_each_limit_keeps_its_keys_and_values(words):
    assert_as_pinned(pins.computed([words], "sweep.n=[20,40]", references="limits"), {words: PINS["limits"][words]})


@pytest.mark.parametrize("name", PINS["experiments"])
def test_each_experiment_keeps_its_keys(name):
    if name == "library_boosters":
        pytest.importorskip("lightgbm")
    assert pins.keys_of(load([f"experiment={name}"]).plan.requests) == PINS["experiments"][name]
