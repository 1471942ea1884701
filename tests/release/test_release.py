"""Programs that follow the release's docs keep working, and their stored rows keep their keys."""

import json
from pathlib import Path

import pytest

from simulate.cli import VERBS
from simulate.cli.catalogue import GROUPS, Catalogue
from simulate.cli.load import load
from tests.conftest import soak
from tests.release import pins

PINS = json.loads(pins.FILE.read_text())


def test_public_names_are_still_listed_and_keep_their_parameters_in_order():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(PINS["names"]) <= set(pins.documented(page))
    for name, parameters in PINS["names"].items():
        now = pins.parameters_of(name)
        if parameters[-1:] == ["options"] == now[-1:]:  # keywords, which more may precede
            parameters = parameters[:-1]
        assert now[: len(parameters)] == parameters, name


def test_commands_keys_and_options_remain():
    now = {"verbs": VERBS, "keys": pins.config_keys()} | {group: Catalogue().options(group) for group in GROUPS}
    for kind, words in PINS["choices"].items():
        assert set(words) <= set(now[kind]), kind


def test_a_report_has_its_files_and_their_columns(home):
    now = pins.outputs("out")
    for name, columns in PINS["outputs"].items():
        assert set(columns) <= set(now[name]), name


WITHOUT_DECAY = ["method.decay=null", "method.max_iterations=500"]
"""The upgrade step that gives a network the defaults of the release."""


LIMITS = {"far", "population", "span", "support", "vote"}
"""The tables that the upgrade steps say are computed again."""


def without_limits(keys):
    return {table: key for table, key in keys.items() if table not in LIMITS}


def assert_as_pinned(found, pinned):
    for words, pin in pinned.items():
        if "table" in words:  # whose rows the table `curves` listed
            del pin["keys"]["curves"]
        # An infinite step no longer stops the first two, and R* of the third now has a closed form.
        if not any(name in words for name in ("columns", "real_stump", "gaussian_mixture")):
            assert without_limits(found[words]["keys"]) == without_limits(pin["keys"]), words
        sums = {name: value for name, value in pin["sums"].items() if not name.startswith("population")}
        assert {name: found[words]["sums"][name] for name in sums} == pytest.approx(sums, rel=1e-6, abs=1e-12), words


@pytest.mark.parametrize("first", [0, soak(1), soak(2)])
def test_each_part_and_feature_keeps_its_keys_and_values(first, keys_of_the_release):
    pinned = dict(list(PINS["parts"].items())[first::3])
    pinned = {words + " method.decay=null" * ("neural_net" in words): pin for words, pin in pinned.items()}
    assert_as_pinned(pins.computed(list(pinned)), pinned)


def test_the_best_score_in_the_span_keeps_its_values():
    pinned = {words: pin for words, pin in PINS["limits"].items() if "span" in pin["keys"]}
    assert_as_pinned(pins.computed(list(pinned), "sweep.n=[20,40]", references="limits"), pinned)


@pytest.mark.parametrize("name", sorted(set(PINS["experiments"]) - {"verdict_calibration", "long_servedio"}))
def test_each_experiment_keeps_its_keys(name, keys_of_the_release):
    """The two that are left out have fewer replicates, and the learner `columns`."""
    upgrade = WITHOUT_DECAY if name in ("psi_transform", "large_margin_methods") else []
    keys = pins.keys_of(load([f"experiment={name}", *upgrade]).plan.requests)
    assert without_limits(keys) == without_limits(PINS["experiments"][name])
