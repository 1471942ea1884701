"""One gate, no setting ignored in silence, no work lost to its trimmings, and one story in a folder."""

import multiprocessing
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestCentroid

from simulate import distributions as D
from simulate.adversary import Atoms, Family, Patches, find_counterexample, find_worst
from simulate.core import InputError, origins
from simulate.design.plan import EARLY
from simulate.learners import Stump
from simulate.losses import Exponential
from simulate.methods import AdaBoost, Knn
from simulate.multiclass import GaussianClasses, Led, Samme
from simulate.risk import reference
from simulate.study import Local, Serial, Setup, Study, analyze
from simulate.sweep import Measurement
from tests.conftest import QUICK


def test_a_search_passes_the_gate_of_a_study():
    with pytest.raises(InputError, match="GB"):
        find_worst(AdaBoost(), Patches(1), n=10**11, tries=1, executor=Local(1, memory_gb=1))
    with pytest.raises(InputError, match="Leave n out"):
        find_worst(Setup(Knn(), n=[4, 8]), n=400)


def test_many_classes_count_in_the_memory_and_have_a_limit():
    with pytest.raises(InputError, match="GB"):
        Study(
            GaussianClasses(np.arange(60.0)[:, None]),
            Samme(),
            [10**6],
            executor=Local(1, memory_gb=1),
            references=False,
        ).run()
    with pytest.raises(InputError, match="number of means"):
        Study(GaussianClasses(np.arange(1001.0)[:, None]), Samme(), [32])


def test_a_shift_keeps_its_classes():
    P = D.Shifted(Led(0.2), Led(0.1))
    assert (P.bayes_risk_se, P.nearest_neighbour_risk) == (0, Led(0.1).nearest_neighbour_risk)
    assert D.LabelNoise(P, 0.2).n_classes == 10
    with pytest.raises(InputError, match="one distribution"):
        reference(D.Corrupted(D.Tsybakov(), 0.3, 0.1), AdaBoost(), Stump(), Exponential(), rounds=5)


def test_a_rule_that_no_method_can_use_is_refused():
    with pytest.raises(InputError, match="stop: no method"):
        Study(methods=NearestCentroid(), stop=["oracle"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"far_n": [256]}, "far_n has no effect"),
        ({"effort": 1}, "effort has no effect"),
        ({"far_n": [24], "references": True}, "far_n: 24 is within"),
        ({"rounds": [7], "methods": [NearestCentroid(), AdaBoost()]}, "without the schedules t = 7"),
    ],
)
def test_a_setting_without_effect_is_named(options, words):
    assert words in " ".join(Study(n=[16, 32], **QUICK | {"methods": NearestCentroid()} | options).run().notices)


def test_a_measurement_cannot_displace_the_size():
    @dataclass(frozen=True)
    class Count(Measurement):
        table = "count"

        def measure(self, trial, t):
            return {"n": -1, "replicate": -2}

    rows = Study(n=[16], measurements=[Count()], **QUICK).run().tables["count"]
    assert rows[["n", "replicate", "measured_n", "measured_replicate"]].to_numpy().tolist() == [
        [16, 0, -1, -2],
        [16, 1, -1, -2],
    ]
    Count.table = "span"
    with pytest.raises(InputError, match="span is a table of ours"):
        Study(measurements=[Count()])


@pytest.mark.parametrize(
    "part",
    [
        "study.reporting.advice_on",
        "report.sentences.answer",
        "report.latex.means_table",
        "report.curves.Curves.draw",
    ],
)
def test_a_trimming_that_fails_costs_nothing_else(part, tmp_path, monkeypatch, lost_output):
    def broken(*arguments, **options):
        raise ZeroDivisionError("on purpose")

    monkeypatch.setattr(f"simulate.{part}", broken)
    outcome = Study(n=[16, 32], **QUICK | {"standard_figures": "curves" in part}).run(tmp_path)
    assert len(outcome.results) == len(pd.read_csv(tmp_path / "results.csv")) == 4
    assert "on purpose" in " ".join(outcome.notices) and "on purpose" in outcome.report.read_text(encoding="utf-8")
    assert (tmp_path / "figures" / "fitted_score.pdf").exists() == ("curves" in part)
    assert lost_output
    lost_output.clear()


def test_a_search_that_finds_nothing_leaves_no_earlier_report(tmp_path):
    Study(n=[16], **QUICK).run(tmp_path)
    found = find_counterexample(AdaBoost(), Atoms(1), tries=5, executor=Serial(), output_dir=tmp_path)
    assert found.distribution is None and not (tmp_path / "report.html").exists()


def test_the_file_of_a_find_can_be_read_back(cli, monkeypatch):
    monkeypatch.setattr("simulate.adversary.worst.REPLICATES", 2)
    monkeypatch.setattr("simulate.adversary.jobs.Shrink._shrunk", lambda self, draft, judge: draft)
    find_worst(Samme(), Family(Led, noise=(0.05, 0.3)), n=10, tries=1, executor=Serial(), output_dir="w")
    words = [
        "--config-dir",
        "w",
        "experiment=adaboost_consistency",
        "distribution=worst",
        "method=samme",
        "--cfg",
        "job",
    ]
    assert cli(*words)[0] == 0


def test_a_case_that_always_fails_is_given_up_but_not_one_that_fails_when_small():
    def needs(least):
        def fit(X, y):
            if len(y) < least:
                raise ValueError(f"{len(y)} points are too few")
            return lambda Z: Z[:, 0] - 0.5

        return fit

    outcome = Study(
        methods={"never": needs(10**6), "later": needs(20)}, n=[8, 16, 32], **QUICK | {"replicates": 6}
    ).run()
    assert outcome.computed == 6 + 18 and len(outcome.results) == 6 and not outcome.ok
    assert [notice.partition(":")[0] for notice in outcome.notices if "did not run" in notice] == ["never"]


def test_thousands_of_replicates_each_run_once_and_a_failing_case_is_given_up_for_all_of_them(caplog):
    def never(X, y):
        raise ValueError("no")

    replicates = EARLY.stop + 30
    with caplog.at_level("INFO", "simulate"):
        outcome = Study(methods={"knn": Knn(1), "never": never}, n=[2, 3], **QUICK | {"replicates": replicates}).run()
    assert outcome.computed == 2 * replicates + 4 and "Computing 120 more tasks" in caplog.text
    assert sorted(outcome.results.query("n == 3")["replicate"]) == list(range(replicates))
    assert any(f"the other {2 * replicates - 4:,} tasks did not run" in notice for notice in outcome.notices)


def test_functions_of_one_name_have_different_keys_and_a_strangers_identity_is_not_called():
    def key(eta):
        return Study(D.MarginalEta(eta), n=[8], **QUICK).plan.requests[0].key

    def stepped(noise):
        step = np.frompyfunc(lambda x: 1 - noise if x > 0.5 else noise, 1, 1)
        return lambda X: step(X[:, 0]).astype(float)

    def curved(top):
        polynomial = np.polynomial.Polynomial([0.1, 0, top])
        return lambda X: polynomial(X[:, 0])

    class Level:
        def __init__(self, height):
            self.height = height

        def get_params(self):
            raise AssertionError

        def __call__(self, X):
            return np.full(len(X), self.height)

    for law in (stepped, curved, Level):
        assert key(law(0.1)) == key(law(0.1)) != key(law(0.4))


def test_a_library_is_what_an_installer_has_recorded(home, monkeypatch):
    Path("thing-1.0.dist-info").mkdir()
    Path("thing-1.0.dist-info/RECORD").write_text("thing.py,,\n")
    for name in ("thing.py", "mine.py"):
        Path(name).touch()
    monkeypatch.syspath_prepend(home)
    assert [origins.is_installed(str(home / name)) for name in ("thing.py", "mine.py")] == [True, False]


@pytest.mark.soak
def test_a_worker_starts_processes_as_the_caller_would():
    @dataclass(frozen=True)
    class Starting(Measurement):
        table = "starting"

        def measure(self, trial, t):
            return {"how": sys.modules["multiprocessing"].get_start_method()}

    outcome = Study(methods=Knn(1), n=[8], measurements=[Starting()], **QUICK | {"executor": Local(1)}).run()
    assert set(outcome.tables["starting"]["how"]) == {multiprocessing.get_all_start_methods()[0]}


def settings_table(name, **more):
    rng = np.random.default_rng(0)
    rows = [
        {"n": n, name: value, "excess_risk": (floor + 1 / n) * rng.uniform(0.9, 1.1), "seconds": rng.random()}
        | {column: numbering(value, k) for column, numbering in more.items()}
        for value, floor in ((1, 0.1), (4, 0.0))
        for n in (16, 64, 256)
        for k in range(5)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    "more",
    [{}, {"replicate": lambda _, k: k}, {"replicate": lambda value, k: 10 * value + k}, {"seed": lambda _, k: k}],
)
def test_analyze_never_pools_curves_that_a_number_tells_apart(more):
    assert analyze(settings_table("depth", **more)).overall["case"].tolist() == ["depth = 1", "depth = 4"]


def test_analyze_pools_seeds_and_asks_about_a_column_that_may_be_a_result():
    assert len(analyze(settings_table("seed")).overall) == 1
    with pytest.raises(InputError, match=r"by=\[depth\]"):
        analyze(settings_table("depth").drop([0, 1]))
