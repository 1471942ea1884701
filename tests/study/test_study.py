"""Studies from live objects."""

import functools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from simulate import distributions as D
from simulate import methods as M
from simulate.adapters.recipe import Recipe
from simulate.core import InputError, PowerLaw
from simulate.learners import Tree
from simulate.losses import Exponential, Logistic
from simulate.methods import AdaBoost, LogitBoost
from simulate.study import Serial, Setup, Study, analyze, check_distribution, check_method
from simulate.sweep import Job, Measurement, Validation

QUICK = {"replicates": 4, "references": False, "executor": Serial(), "standard_figures": False}


def test_the_same_parts_give_the_bits_and_the_keys_of_the_command_line(sweep):
    words = [
        "distribution=twonorm",
        "distribution.d=2",
        "sweep.rounds=[]",
        "method=adaboost,sklearn",
        "learner=tree",
        "method.shrinkage=1",
    ]
    theirs = sweep(*words)
    methods = {"adaboost": Setup(M.AdaBoost(1), Tree()), "sklearn": LogisticRegression()}
    ours = Study(D.Twonorm(2), methods, [16, 32, 64], **QUICK).run("out")
    columns = ["distribution", "method", "schedule", "n", "t", "replicate", "excess_risk", "train_error"]
    assert ours.computed == 0
    assert_frame_equal(ours.results[columns], theirs.results[columns], check_exact=True)


def test_pipelines_and_functions_need_no_folder(home):
    methods = {
        "pipeline": make_pipeline(StandardScaler(), LogisticRegression()),
        "of n": lambda n: SVC(C=n / 100),
        "of a sample": lambda X, y: lambda Z: Z @ (y @ X),
    }
    outcome = Study({"two": D.Twonorm(2)}, methods, [400], **QUICK).run()
    assert outcome.ok and outcome.report is None and not list(home.iterdir())
    assert set(outcome.results["method"]) == set(methods) and outcome.results["excess_risk"].max() < 0.01
    assert "of a sample" in outcome._repr_html_()
    assert_frame_equal(analyze(outcome.results).summary[["n", "mean"]], outcome.summary[["n", "mean"]])


@pytest.mark.soak
def test_classes_from_standard_input_reach_workers_and_resume(home):
    script = """
import numpy as np
from simulate.distributions import MarginalEta
from simulate.methods import AdaBoost
from simulate.study import Local, Study
class Slow(AdaBoost):
    def choose_step(self, state):
        return rate * super().choose_step(state)
options = {"references": False, "executor": Local(1)}
for rate in (0.5, 0.5, 0.1):
    study = Study(MarginalEta(lambda X: X[:, 0]), Slow(), [30], replicates=3, standard_figures=False, **options)
    outcome = study.run("out")
    print(outcome.ok, outcome.computed, outcome.notices)
"""
    lines = subprocess.run(
        [sys.executable, "-"], input=script, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert lines[:2] == ["True 3 []", "True 0 []"] and lines[2].startswith("True 3") and "the global rate" in lines[2]


@dataclass(frozen=True)
class Draw(Job):
    replicates: int = 8
    table = "draw"

    def run(self, rng):
        return {"value": rng.random()}


def test_one_more_replicate_of_a_job_adds_one(home):
    first, second = (Study(n=None, jobs=[Draw(count)], **QUICK).run("out") for count in (8, 9))
    assert second.computed == 1 and second.tables["draw"]["value"][:8].equals(first.tables["draw"]["value"])


def test_a_plug_in_that_exits_or_mixes_kinds_and_findings_that_raise_lose_nothing(home):
    class Odd(Measurement):
        table = "odd"

        def measure(self, trial, t):
            return {"value": "n/a" if trial.n == 10 else 1.5 if trial.n == 20 else sys.exit()}

    def findings(evidence):
        raise KeyError("oops")

    outcome = Study(n=[10, 20, 30], measurements=[Odd()], **QUICK).run("out")
    assert not outcome.ok and len(outcome.failures) == 4 and set(outcome.tables["odd"]["value"]) == {"n/a", "1.5"}
    outcome = Study(n=[10], findings=findings, **QUICK).run("out")
    assert not outcome.ok and "KeyError" in outcome.report.read_text()


def test_a_power_law_is_rounded_up_only_for_a_count():
    law = PowerLaw(0.1, 0.25)
    built = Recipe(SVC, {"gamma": law, "degree": law}).build(64, 0)
    assert (built.gamma, built.degree) == (pytest.approx(0.2828, abs=1e-4), 1)


def test_partial_and_args_work_as_in_hydra(sweep):
    Path("mine.py").write_text("def eta(X, k):\n    return k * X[:, 0]\n")
    nodes = [
        "distribution.eta={_target_:mine.eta,_partial_:true,k:0.5}",
        "distribution.marginal={_target_:scipy.stats.beta,_args_:[2,5]}",
    ]
    P = sweep("distribution=marginal_eta", *nodes).cases[0].parts.distribution
    assert P.bayes_risk == pytest.approx(1 / 7, abs=1e-4)


def test_a_field_called_name_is_kept(sweep):
    Path("my.py").write_text(
        "from dataclasses import dataclass\nfrom simulate.distributions import PureNoise\n"
        "@dataclass(frozen=True)\nclass Named(PureNoise):\n    name: str = 'low'\n"
    )
    assert sweep("distribution={_target_:my.Named,name:high}").cases[0].parts.distribution.name == "high"


def test_built_in_parts_pass_their_checks():
    for P in (
        D.Triangle(),
        D.Disc(),
        D.Ripley(),
        D.LongServedio(),
        D.LabelNoise(D.Stripes()),
        D.MeaseWyner(),
        D.PureNoise(),
    ):
        check_distribution(P)
    for method in (M.AdaBoost(subsample=0.5), M.NewtonLogitBoost(), M.Knn(), M.L1Constrained(), LogisticRegression()):
        check_method(method)


def made(base, **members):
    return type("Mine", (base,), members)()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"box_masses": lambda self, edges: D.Triangle(3).box_masses(edges)}, "box_masses does not agree"),
        ({"eta": lambda self, X: X[:, 0] / X[:, 0].max()}, "depends on the other rows"),
        ({"eta": lambda self, X: X}, "of shape"),
        ({"bayes_risk": 0.2}, "bayes_risk is 0.2"),
        ({"draw": lambda self, n, rng: np.random.default_rng().random((n, 1))}, "one seed gives two"),
        ({"draw": lambda self, n, rng: np.random.default_rng(1).random((n, 1))}, "two seeds give one"),
        (
            {"draw": lambda self, n, rng: rng.random((n, 1)) ** 2, "from_uniform": lambda self, U: U},
            "different distributions",
        ),
    ],
)
def test_mistakes_in_a_distribution_are_found(members, message):
    with pytest.raises(InputError, match=message):
        check_distribution(made(D.Triangle, **members))


def linear(problem, scale=1):
    return functools.partial(lambda w, X: X @ w, scale * problem.y @ problem.X)


def test_a_random_function_is_told_that_alone():
    def noisy(X, y):
        return M.Linear(y @ X + np.random.default_rng().normal(size=X.shape[1]))

    with pytest.raises(InputError, match="two fits") as raised:
        check_method(noisy)
    assert "rounds" not in str(raised.value)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"fit": lambda self, p: linear(p)}, "must return Fitted"),
        ({"fit": lambda self, p: M.Fitted(linear(p, -1))}, "errs 9"),
        ({"fit": lambda self, p: M.Fitted(lambda X: 0.5 + linear(p)(X) / p.n)}, r"Probability\(f\)"),
        ({"fit": lambda self, p: M.Fitted(lambda X: X)}, "one number"),
        ({"fit": lambda self, p: M.Fitted(linear(p, p.rounds))}, "uses problem.rounds"),
        ({"fit": lambda self, p: M.Fitted(linear(p)), "has_rounds": True}, "give the same model"),
        ({"fit": lambda self, p: M.Fitted(linear(p, 1 + np.random.default_rng().random()))}, "two fits"),
        ({"fit": lambda self, p: M.Fitted(SVC().fit(p.X, p.y).decision_function)}, "one class"),
    ],
)
def test_mistakes_in_a_method_are_found(members, message):
    with pytest.raises(InputError, match=message):
        check_method(made(M.Method, **members))


def test_a_subclass_that_changes_the_law_or_the_loss_inherits_no_closed_form():
    noisy = made(D.Twonorm, eta=lambda self, X: 0.2 + 0.6 * D.Twonorm.eta(self, X))
    assert noisy.bayes_risk == pytest.approx(0.2 + 0.6 * 0.02275, abs=1e-3)
    low = made(D.Tsybakov, draw=lambda self, n, rng: rng.random((n, 1)) / 4)
    assert low.bayes_risk == pytest.approx(1 / 8, abs=1e-3)
    flipped = made(D.Triangle, eta=lambda self, X: 1 - D.Triangle.eta(self, X))
    soft = made(Exponential, __call__=lambda self, a: np.logaddexp(0, -2 * np.asarray(a)))
    mine, named = (
        Study(flipped, Setup(M.Boost(), loss=loss), [400], **QUICK).run().results for loss in (soft, Logistic())
    )
    assert mine["excess_risk"].max() < 0.05
    assert mine["excess_phi_risk"].median() == pytest.approx(named["excess_phi_risk"].median(), rel=1e-4)


def test_a_subclass_of_a_learner_is_obeyed_or_refused():
    halves = made(Tree, prepare=lambda self, X, rng: lambda signed: lambda Z: np.sign(Z[:, 0] - 0.5))
    assert Study(D.Tsybakov(), Setup(learner=halves), [99], **QUICK).run().results["excess_risk"].max() == 0
    with pytest.raises(InputError, match="no least-squares fit"):
        Study(None, Setup(M.GentleAdaBoost(), halves))


def test_generators_will_do_and_two_schedules_cannot_share_a_name():
    study = Study(methods=(m for m in [AdaBoost(), LogitBoost()]), n=(2**k for k in (4, 5)), rounds=iter([3]))
    assert [[(point.n, point.t) for point in case.points] for case in study.cases] == [[(16, 3), (32, 3)]] * 2
    with pytest.raises(InputError, match="different names"):
        Study(rounds=[3], stop=[Validation(name="t = 3")])
