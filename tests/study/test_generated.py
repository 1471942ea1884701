"""Studies drawn at random: each is refused before any work, or ends whole. And a disguise changes nothing."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, event, given, seed, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from simulate import distributions as D
from simulate import learners as L
from simulate import losses
from simulate import methods as M
from simulate import multiclass as K
from simulate.cli import main
from simulate.core import InputError, PowerLaw
from simulate.study import Serial, Setup, Study, load, run
from tests.conftest import FIXTURES, SOAKING, assert_same, soak

SIZES = [6, 24]
LAWS = {
    "triangle": D.Triangle(),
    "tsybakov": D.Tsybakov(),
    "disc": D.Disc(),
    "twonorm": D.Twonorm(3),
    "atoms": D.FiniteSupport([[0, 0], [0, 1], [1, 0], [1, 1]], [1.0, 0.2, 0.5, 0.7]),
    "one atom": D.FiniteSupport([3.0], [0.9]),
    "one class": D.PureNoise(0.0),
    "hypercube": D.Hypercube(),
    "two columns": K.GaussianClasses([[-1.0], [1.0]]),
    "three": K.GaussianClasses([[0, 0], [2, 0], [0, 2]], weights=[5, 1, 5]),
    "led": K.Led(),
    "growing": lambda n: D.Twonorm(1 + n // 16),
    "logistic": D.LogisticModel([1.0, -2.0], intercept=1.0),
    "moved": D.Shifted(D.Twonorm(2), D.Ripley()),
    "records": D.FiniteSupport(np.arange(80.0), np.arange(80) % 5 / 4),
}


@dataclass(frozen=True)
class Always:
    distribution: D.Distribution

    def __call__(self, n):
        return self.distribution if isinstance(self.distribution, D.Distribution) else self.distribution(n)


DISGUISES = {
    "plain": lambda P: P,
    "shifted": lambda P: D.Shifted(P, P),
    "corrupted by nothing": lambda P: D.Corrupted(P, 0, 0),
    "function of n": Always,
}
WRAPPERS = DISGUISES | {"noisy": lambda P: D.LabelNoise(P, 0.2), "corrupted": lambda P: D.Corrupted(P, 0.3, 0.1)}
WRAPPERS |= {"flipped": lambda P: D.Corrupted(P, flips=[[0.7, 0.3, 0], [0, 1, 0], [0.1, 0, 0.9]])}


def centroid(X, y):
    direction = (np.where(y > 0, 1, -1)[:, None] * X).mean(axis=0)
    return lambda Z: Z @ direction


def growing_tree(n):
    return DecisionTreeClassifier(max_leaf_nodes=2 + n // 8)


def creeping(X, y):
    for t in range(1, 5):
        yield centroid(X[: 2 * t], y[: 2 * t])


def deepening(X, y):
    for depth in range(1, 4):
        yield DecisionTreeClassifier(max_depth=depth).fit(X, y)


METHODS = {
    "descent": Setup(M.GradientDescent()),
    "staged": Setup(M.Staged(GradientBoostingClassifier(max_depth=1))),
    "wrapped stages": Setup(K.OneVsRest(M.Staged(GradientBoostingClassifier(max_depth=1)))),
    "generator": Setup(deepening),
    "wrapped generator": Setup(K.OneVsRest(creeping)),
    "adaboost": Setup(M.AdaBoost()),
    "logitboost on trees": Setup(M.LogitBoost(), L.Tree(3)),
    "subsample": Setup(M.Boost(subsample=0.5), loss=losses.Quadratic()),
    "real": Setup(M.RealAdaBoost()),
    "gentle": Setup(M.GentleAdaBoost()),
    "outside learner": Setup(M.AdaBoost(), DecisionTreeClassifier(max_depth=1)),
    "ball": Setup(M.L1Constrained(2.0, tolerance=1e-3)),
    "svm": Setup(M.Svm()),
    "network": Setup(M.NeuralNet(max_iterations=5)),
    "knn": Setup(M.Knn()),
    "samme": Setup(K.Samme()),
    "samme on trees": Setup(K.Samme(), DecisionTreeClassifier(max_depth=2)),
    "partition": Setup(K.Partition()),
    "one against the rest": Setup(K.OneVsRest()),
    "wrapped ball": Setup(K.OneVsRest(M.L1Constrained(2.0, tolerance=1e-3))),
    "wrapped function": Setup(K.OneVsRest(centroid)),
    "wrapped classifier": Setup(K.OneVsRest(LogisticRegression())),
    "weighted": Setup(LogisticRegression(class_weight="balanced")),
    "law in a parameter": Setup(DecisionTreeClassifier(min_samples_leaf=PowerLaw(exponent=0.3))),
    "function of n": Setup(growing_tree),
}
SCHEDULES = [{}, {}, {"rounds": [1, 3]}, {"alpha": [0.3, 0.0]}, {"stop": ["validation"]}, {"stop": ["cv", "oracle"]}]
METRICS = [{}, {}, {"metrics": ["brier"]}, {"metrics": ["auc"]}, {"metrics": ["cost", "brier"], "cost": 0.3}]
METRICS += [
    {"metrics": ["balanced", "auc"]},
    {"metrics": ["cost"], "cost": [[0, 1, 1, 0.3], [1, 0, 1, 0.3], [4, 4, 0, 0.3]]},
]
EXTRAS = [{}, {}, {"large_n": [48]}, {"far_n": [48]}, {"target": [0.1]}, {"n": SIZES[1:]}]
EXTRAS += [{"n": [1, 2, 24]}, {"replicates": 1}, {"baseline": True}, {"settle": 0.001, "max_work": 30}]
EXTRAS += [{"grid": {"seed": [0, 1]}, "figures": {"x": "seed"}}, {"figures": {"x": "t"}}]
JUDGED = {"n": [2, 3, 6, 12, 24, 64], "replicates": 10, "far_n": [128], "alpha": None, "stop": []}
"""The least from which a verdict is read."""
FOLDERS = ["none", "none", "empty", "partial", "complete", "of another study", "of an older release"]


def one_of(choices):
    return st.sampled_from(list(choices))


def rarely(share):
    return st.integers(0, share - 1).map(lambda k: k == share // 2)


STUDIES = st.fixed_dictionaries(
    {
        "law": one_of(LAWS),
        "wrappers": st.lists(one_of(WRAPPERS), max_size=2),
        "methods": st.lists(one_of(METHODS), min_size=1, max_size=2, unique=True),
        "options": st.tuples(one_of(SCHEDULES), one_of(METRICS), one_of(EXTRAS)),
        "judged": rarely(25),
        "references": rarely(4),
        "figures": rarely(12),
        "folder": one_of(FOLDERS),
        "verb": one_of(["run", "report", "load", "report FOLDER", "refit", "animate"]),
    }
)


def built(draw, **more):
    P = LAWS[draw["law"]]
    for name in draw["wrappers"]:
        P = WRAPPERS[name](P)
    options = {"n": SIZES, "replicates": 2, "far_n": [], "executor": Serial()}
    options |= {name: value for group in draw["options"] for name, value in group.items()}
    options |= JUDGED if draw["judged"] else {}
    if options.pop("baseline", None):
        options["baseline"] = {"method": draw["methods"][0]}
    methods = {name: METHODS[name] for name in draw["methods"]}
    return Study({"law": P}, methods, references=draw["references"], standard_figures=draw["figures"], **options | more)


def fill(folder, draw):
    if draw["folder"] == "partial":
        built(draw, shard="0/2", settle=None).run(folder)
    elif draw["folder"] == "complete":
        built(draw).run(folder)
    elif draw["folder"] == "of another study":
        Study(n=[5], replicates=1, references=False, standard_figures=False, executor=Serial()).run(folder)
    elif draw["folder"] == "of an older release":
        shutil.copytree(FIXTURES / "folders" / "d66b689" / "out", folder)


def assert_whole(outcome, folder, draw):
    assert outcome.ok, outcome
    assert len(outcome.results) == sum(case.sweep.replicates * len(case.points) for case in outcome.cases)
    assert outcome.results["excess_risk"].between(0, 1 - outcome.results["bayes_risk"] + 0.02).all()
    assert not (outcome.results.filter(regex="^excess_").astype(float) < -1e-9).any(axis=None)
    assert repr(outcome) and outcome._repr_html_()
    if folder:
        assert len(pd.read_csv(folder / "results.csv")) == len(outcome.results)
        pictures = {path.stem for path in folder.glob("figures/*.pdf")}
        assert {"consistency", "excess_risk"} <= pictures if draw["figures"] else not pictures
        for path in folder.glob("*.parquet"):
            pd.read_parquet(path)


def use(study, outcome, folder, verb):
    if verb == "report" and folder:
        assert_same(study.report(folder), outcome)
    elif verb == "load" and folder:
        assert_same(load(folder), outcome)
    elif verb == "report FOLDER" and folder:
        before = (folder / "results.csv").read_bytes()
        assert main(["report", str(folder)]) == 0 and (folder / "results.csv").read_bytes() == before
    elif verb == "refit":
        assert len(outcome.refit(study.cases[0].label, n := study.cases[0].points[0].n).X) == n
    elif verb == "animate":
        try:
            outcome.animate(over="n")._draw_was_started = True
        except InputError:
            event("animation refused")


def check_study(draw):
    try:
        study = built(draw)
    except InputError:
        event("refused")
        return
    with tempfile.TemporaryDirectory() as top:
        folder = None if draw["folder"] == "none" else Path(top, "out")
        fill(folder, draw)
        outcome = study.run(folder)
        assert outcome.computed == 0 or draw["folder"] != "complete" or study.settle.minutes
        assert_whole(outcome, folder, draw)
        use(study, outcome, folder, draw["verb"])


@pytest.mark.parametrize("batch", [0, *map(soak, range(1, 20))])
def test_a_study_is_refused_before_any_work_or_ends_whole(batch):
    repeatable = settings(max_examples=60 if SOAKING else 16, derandomize=False, phases=[Phase.generate])
    seed(batch)(repeatable(given(STUDIES)(check_study)))()


def fixed_model(X, y):
    return lambda Z: Z[:, 0] - 0.4


@pytest.mark.parametrize("law", ["triangle", "atoms", soak("disc"), soak("twonorm")])
def test_a_disguise_leaves_a_fixed_model_its_risk(law):
    laws = {name: disguise(LAWS[law]) for name, disguise in DISGUISES.items()}
    options = {"replicates": 2, "metrics": ["auc"], "references": False, "executor": Serial()}
    rows = Study(laws, fixed_model, SIZES[1:], **options).run().results
    assert rows["bayes_risk"].nunique() == 1 and rows["excess_risk"].min() > 0
    for column in ("excess_risk", "excess_auc"):
        assert np.ptp(rows[column]) <= 10 * rows[f"{column}_se"].max() + 1e-12


def test_one_against_the_rest_on_two_classes_gives_the_methods_own_verdict():
    methods = {"plain": M.AdaBoost(), "wrapped": K.OneVsRest(M.AdaBoost())}
    rows = (
        Study(LAWS["atoms"], methods, [16, 64], rounds=[1], alpha=[0.5], replicates=2, executor=Serial()).run().overall
    )
    plain, wrapped = (rows[rows["method"] == name].reset_index() for name in methods)
    columns = ["verdict", "limit", "floor_low", "floor_high", "no_limit"]
    pd.testing.assert_frame_equal(plain[columns], wrapped[columns])


@pytest.mark.parametrize(
    ("words", "law", "method"),
    [
        ("distribution=disc method=logitboost learner=tree", D.Disc(), Setup(M.LogitBoost(), L.Tree())),
        ("distribution=led method=one_vs_rest method.method=knn", K.Led(), K.OneVsRest(M.Knn())),
        ("distribution=ripley method={_target_:sklearn.naive_bayes.GaussianNB}", D.Ripley(), GaussianNB()),
    ],
)
@pytest.mark.soak
def test_yaml_gives_the_rows_that_python_gives(words, law, method, home):
    small = "sweep.n=[24] sweep.alpha=[0.5] sweep.rounds=[] sweep.replicates=2 references=false executor=serial"
    from_yaml = run("adaboost_consistency", [*small.split(), *words.split()]).results
    from_python = Study(law, method, [24], replicates=2, references=False, executor=Serial()).run().results
    pd.testing.assert_frame_equal(from_yaml.loc[:, "n":], from_python.loc[:, "n":])
