"""YAML and Python give one plan, from one registry of names, through one gate."""

import re
import subprocess
import sys
from functools import partial
from inspect import signature

import pytest
from hydra.utils import get_object, instantiate
from omegaconf import OmegaConf
from sklearn.linear_model import LogisticRegression

import simulate
from simulate import Serial, Setup, Study, evaluate
from simulate import distributions as D
from simulate import methods as M
from simulate.adversary import find_worst
from simulate.cli.load import load
from simulate.config.registry import BUILT_IN, Registry
from simulate.core import InputError, PowerLaw
from simulate.core.identity import describe
from simulate.learners import Tree
from simulate.losses import Logistic
from simulate.multiclass import OneVsRest
from simulate.study import check_method
from simulate.sweep.standard import TrueRisk
from tests.conftest import QUICK

PARTS = ("distribution", "method", "learner", "loss")


def requests_of(study, without=()):
    requests = (own for own in study.plan.requests if own.table not in without)
    return sorted({(own.key, own.replicates, own.table, str(own.columns.get("schedule"))) for own in requests})


def laid_over(base, update):
    if not isinstance(base, dict) or not isinstance(update, dict) or {"name", "_target_"} & set(update):
        return update
    return base | {key: laid_over(base.get(key), value) for key, value in update.items()}


def as_object(node, group=None):
    """By Hydra's own `instantiate`, and not by our builder. A bare name is left for the study to look up."""
    if isinstance(node, list):
        return [as_object(item, group) for item in node]
    if not isinstance(node, dict):
        return node
    if "exponent" in node:
        return PowerLaw(**node)
    if "name" in node and "_target_" not in node:
        node = OmegaConf.to_container(OmegaConf.load(BUILT_IN / group / f"{node['name']}.yaml")) | node
        del node["name"]
    if "_target_" not in node:
        return node
    return partial(get_object(node["_target_"])) if node.get("_partial_") else maker(node)()


def maker(node):
    groups = {"base": "distribution", "train": "distribution", "test": "distribution", "method": "method"}
    given = {key: as_object(own, groups.get(key)) for key, own in node.items() if key != "_target_"}
    if "eta" in given and isinstance(given["eta"], str):
        given["eta"] = get_object(given["eta"])
    if "components" in given:
        given["components"] = [D.Gaussian(**own) for own in given["components"]]
    return partial(instantiate({"_target_": node["_target_"], "_partial_": True}), **given)


def as_part(node, group):
    """Python has no object for a class with a power law in place of a number, or for an estimator's recipe."""
    is_only_a_node = re.search(r"sklearn\.|estimator", str(node)) or (
        group == "distribution" and "exponent" in str(node)
    )
    return node if is_only_a_node else as_object(node, group)


def as_parts(values, key):
    if isinstance(values, dict):
        return {label: as_part(value, key) for label, value in values.items()}
    return [as_part(value, key) for value in values]


def python_form(name):
    """An experiment's cases as `Setup`s of live objects, and its grid as `grid`."""
    defaults, own = (OmegaConf.load(BUILT_IN / file) for file in ("defaults.yaml", f"experiment/{name}.yaml"))
    root = OmegaConf.to_container(
        OmegaConf.create(laid_over(*map(OmegaConf.to_container, (defaults, own)))), resolve=True
    )
    jobs = [maker(node) for node in root["jobs"].values()]
    cases = {}
    for label, entry in (root["cases"] or {"only": {}}).items():
        inherited = {group: {"name": root[group]} for group in PARTS if isinstance(root[group], str)}
        tree = laid_over(root | {group: inherited[group] for group in inherited if group in entry}, entry)
        parts = {group: as_part(tree[group], group) for group in PARTS}
        if root["grid"] and "method" in root["grid"]:
            parts["learner"] = None
        sweep = tree["sweep"] | {"stop": as_object(tree["sweep"]["stop"])}
        measurements = [as_object(node) for node in tree["measurements"].values() if node]
        cases[label] = Setup(**parts, **sweep, metrics=tree["metrics"], cost=tree["cost"], measurements=measurements)
    grid = {key: as_parts(values, key) for key, values in (root["grid"] or {}).items()}
    takes_parts = [job for job in jobs if set(PARTS) & set(signature(job).parameters) - set(job.keywords)]
    jobs = [job if job in takes_parts else job() for job in jobs]
    return Study(n=None, cases=cases, grid=grid, jobs=jobs, references=root["references"])


@pytest.mark.parametrize("name", sorted(set(Registry().options("experiment")) - {"minimax_rates"}))
def test_each_experiment_has_one_plan_in_yaml_and_in_python(name):
    """Only YAML can leave out the table of fitted curves."""
    if name == "library_boosters":
        pytest.importorskip("lightgbm")
    from_yaml = requests_of(load([f"experiment={name}"]), without=["curves"])
    assert from_yaml
    assert requests_of(python_form(name), without=["curves"]) == from_yaml


def test_an_experiment_whose_learner_suits_only_some_of_its_methods_has_one_plan():
    """YAML drops a learner that a method does not use, where Python refuses it. So there each case is written out."""
    cubes = [
        D.Hypercube(),
        D.Hypercube(smoothness=0.5, margin=1),
        D.Hypercube(2),
        D.Hypercube(2, smoothness=2, margin=0.5),
    ]
    cases = {
        f"{number} {name}": Setup(method, "tree" if P.d == 2 and name == "adaboost" else None, distribution=P)
        for number, P in enumerate(cubes)
        for name, method in {"adaboost": M.AdaBoost(), "knn": M.Knn(), "forest": M.RandomForest(trees=20)}.items()
    }
    options = {"alpha": [0.25, 0.5, 0.75], "replicates": 24, "references": False, "test_points": 2048}
    study = Study(n=[64 * 2**k for k in range(9)], cases=cases, **options)
    assert requests_of(study, ["curves"]) == requests_of(load(["experiment=minimax_rates"]), ["curves"])


def test_the_main_job_in_python():
    study = Study(
        "triangle",
        "adaboost",
        [2**k for k in range(4, 17)],
        large_n=[262144, 1e6, 5e6, 1e8],
        alpha=[0.25, 0.5, 0.75, -1],
        rounds=3,
        replicates=64,
        max_work=2**28,
    )
    assert requests_of(study) == requests_of(load(["experiment=adaboost_consistency"]))


NEEDS_A_FILE_OR_A_FUNCTION = {"table", "from_data", "from_eta", "marginal_eta", "from_function"}
WITH = {"hinge": "svm", "sigmoid": "neural_net", "perceptron": None}


@pytest.mark.parametrize("group", PARTS)
def test_each_listed_name_gives_the_same_component_in_python(group):
    for name in set(Registry().options(group)) - NEEDS_A_FILE_OR_A_FUNCTION:
        words = {"method": "one_vs_rest" if group == "distribution" else "boost", group: name}
        words |= {"method": WITH[name]} if WITH.get(name) else {}
        overrides = [f"{key}={value}" for key, value in words.items()]
        from_yaml = load(["experiment=toy_example", *overrides]).cases[0]
        from_python = Study(n=None, cases={"own": Setup(**words)}, jobs=load(["experiment=toy_example"]).plan.jobs)
        assert describe(from_python.cases[0].parts) == describe(from_yaml.parts), name
        assert from_python.cases[0].names == from_yaml.names


def test_a_name_will_do_wherever_an_object_is_taken():
    assert D.LabelNoise("tsybakov") == D.LabelNoise(D.Tsybakov())
    assert OneVsRest("logitboost") == OneVsRest(M.LogitBoost())
    model = LogisticRegression().fit(*D.Ripley().sample(100, 0))
    assert evaluate("ripley", model, "logistic", points=512) == evaluate(D.Ripley(), model, Logistic(), points=512)
    check_method("boost", "tree", "logistic", "ripley")
    assert Study(executor="serial").executor == Serial()
    with pytest.raises(InputError, match="Did you mean adaboost"):
        Study(methods="adabost")


def test_one_grid_sets_keys_on_names_and_on_objects():
    grid = {"method.shrinkage": [0.5], "learner.max_leaves": [3, 4], "measurements.risk.points": [512], "seed": [7]}
    by_name = Study("disc", Setup("adaboost", "tree"), [20], grid=grid, **QUICK)
    by_object = Study(D.Disc(), Setup(M.AdaBoost(), Tree()), [20], grid=grid, **QUICK)
    assert [case.columns for case in by_name.cases] == [case.columns for case in by_object.cases]
    assert requests_of(by_name) == requests_of(by_object)
    assert by_name.cases[1].parts.learner == Tree(4)
    assert TrueRisk(points=512) in by_name.cases[1].measurements


def test_a_function_is_given_a_loss_only_on_purpose(home):
    (home / "mine.py").write_text("def fit(X, y):\n    return lambda Z: Z @ (y @ X)\n")
    function = ["experiment=adaboost_consistency", "method._target_=mine.fit", "method._partial_=true"]
    assert load([*function, "loss=hinge"]).cases[0].names["loss"] == "hinge"
    assert load(function).cases[0].parts.loss is None


def test_the_front_door_is_lazy():
    code = "import sys, simulate; print('numpy' in sys.modules); simulate.distributions.Triangle(); simulate.Study"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    for name in simulate.__all__:
        assert getattr(simulate, name) is not None
    with pytest.raises(AttributeError):
        simulate.Studdy  # noqa: B018


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("refute seed=-1", "seed"),
        ("worst seed=-1", "seed"),
        ("refute -m method=adaboost", "-m"),
        ("analyze table.csv --cfg job", "--cfg"),
        ("experiment=adaboost_consistency method=adaboost,logitboost", "Add -m"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(words, cause, cli, home):
    status, _, error = cli(*words.split())
    assert status == 2
    assert cause in error
    assert not list(home.iterdir())


def test_a_search_shows_its_config_and_runs_nothing(cli, home):
    status, output, _ = cli("worst", "method=knn", "baseline=adaboost", "family.d=1", "--cfg", "job")
    assert status == 0
    assert OmegaConf.create(output).family.d == 1
    assert not list(home.iterdir())


@pytest.mark.parametrize("setting", [{"replicates": 8}, {"seed": 1}, {"n": [10]}], ids=str)
def test_a_search_at_one_size_refuses_samples_of_the_methods_own(setting):
    with pytest.raises(InputError, match="chooses its own sizes and samples"):
        find_worst(Setup("knn", **setting), "patches", 20, "adaboost", executor="serial")


@pytest.mark.parametrize("arguments", [{"over": "n", "n": 32}, {"replicate": 2}], ids=str)
def test_an_animation_refuses_a_sample_that_the_study_did_not_draw(arguments):
    outcome = Study(n=[32, 64], rounds=[5], **QUICK).run()
    with pytest.raises(InputError, match="must be"):
        outcome.animate(**arguments)
