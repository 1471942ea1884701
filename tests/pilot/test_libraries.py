"""Libraries that are not part of the install, each held against its own fit to the same sample."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from simulate import distributions as D
from simulate.core import InputError
from simulate.methods import Probability, Staged
from simulate.risk import Cost
from simulate.study import Local, Study
from tests.conftest import QUICK

pytestmark = pytest.mark.soak
P = D.LogisticModel([1.5, -1], [1, 1], intercept=-1.5)
Z = P.sample(2000, 1)[0]


def trial_of(method, **options):
    outcome = Study(P, {"m": method}, [300], **QUICK | options).run()
    assert outcome.ok, outcome
    return outcome.refit("m on logistic_model", 300, 1)


def assert_reads(trial, says_yes, t=None):
    assert 0.05 < says_yes.mean() < 0.95
    np.testing.assert_array_equal(trial.model.score(t)(Z) > 0, says_yes)


@pytest.mark.parametrize("sampler", ["over_sampling.SMOTE", "under_sampling.RandomUnderSampler"])
def test_imbalanced_learn(sampler):
    imblearn = pytest.importorskip("imblearn")
    module, name = sampler.split(".")

    def pipeline(last):
        return imblearn.pipeline.make_pipeline(getattr(getattr(imblearn, module), name)(random_state=3), last)

    trial = trial_of(pipeline(LogisticRegression()), metrics=[Cost(0.2)])
    assert_reads(trial, pipeline(LogisticRegression()).fit(trial.X, trial.y).predict(Z) > 0)
    assert trial.model.score().counts_costs
    booster = GradientBoostingClassifier(n_estimators=4, random_state=0)
    trial = trial_of(Staged(pipeline(booster)), rounds=[4, 9])
    assert_reads(trial, pipeline(booster).fit(trial.X, trial.y).predict(Z) > 0, 4)


def test_an_ensemble_that_balances_the_classes_unasked_must_say_how_its_cost_is_judged():
    ensemble = pytest.importorskip("imblearn.ensemble")
    with pytest.raises(InputError, match='use="predict"'):
        trial_of(ensemble.BalancedRandomForestClassifier(20, min_samples_leaf=5), metrics=[Cost(0.2)])


@pytest.mark.parametrize("form", ["estimator", "function of n", "function of X and y"])
def test_pygam_keeps_its_terms(form):
    pygam = pytest.importorskip("pygam")

    def model():
        return pygam.LogisticGAM(pygam.s(0, n_splines=5) + pygam.l(1))

    forms = {"estimator": model(), "function of n": lambda n: model()}
    trial = trial_of(forms.get(form, lambda X, y: model().fit(X, y > 0)))
    theirs = model().fit(trial.X, trial.y > 0)
    assert_reads(trial, theirs.predict(Z))
    np.testing.assert_allclose(trial.model.score().probability(Z), theirs.predict_proba(Z), atol=1e-9)


@pytest.mark.parametrize("kind", ["Logit", "Probit", "OLS"])
def test_statsmodels(kind):
    api = pytest.importorskip("statsmodels.api")

    def results(X, y):
        return getattr(api, kind)(1.0 * (y > 0), X).fit(**({} if kind == "OLS" else {"disp": 0}))

    def with_intercept(X, y):
        fit = results(api.add_constant(X), y)
        return lambda Z: fit.predict(np.c_[np.ones(len(Z)), Z])

    if kind == "OLS":
        with pytest.raises(InputError, match=r"Probability\(f\)"):
            trial_of(with_intercept)
    else:
        trial = trial_of(results)
        assert_reads(trial, results(trial.X, trial.y).predict(Z) > 0.5)
    trial = trial_of(Probability(with_intercept) if kind == "OLS" else with_intercept)
    assert_reads(trial, with_intercept(trial.X, trial.y)(Z) > 0.5)


def test_skorch_repeats_on_every_executor():
    torch, skorch = pytest.importorskip("torch"), pytest.importorskip("skorch")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Dropout(0.2), torch.nn.Linear(8, 2))

        def forward(self, X):
            return self.layers(X.float()).softmax(-1)

    model = skorch.NeuralNetClassifier(Net, max_epochs=20, lr=0.3, train_split=None, verbose=0)
    here, there = (Study(P, model, [300], **QUICK | own).run() for own in ({}, {"executor": Local(1)}))
    assert here.results["excess_risk"].max() < 0.03
    np.testing.assert_allclose(there.results["excess_risk"], here.results["excess_risk"])
    trial = here.refit(here.cases[0].label, 300)
    assert_reads(trial, trial.model.score().classifier.predict(Z) == 1)


LATE_IMPORT = """
from simulate.distributions import Twonorm
from simulate.study import Local, Serial, Study

def method(X, y):
    import torch
    w = y @ X / len(y) + torch.randn(2).numpy()
    return lambda Z: Z @ w

for executor in (Local(2), Serial()):
    outcome = Study(Twonorm(2), method, [50], replicates=8, references=False, executor=executor).run()
    print(outcome.results["excess_risk"].tolist(), [own for own in outcome.notices if "repeat" in own])
"""


def test_torch_is_seeded_though_the_fit_itself_imports_it(home):
    pytest.importorskip("torch")
    (home / "script.py").write_text(LATE_IMPORT)
    first, second = subprocess.check_output([sys.executable, "script.py"], text=True).splitlines()
    assert first == second
    assert first.endswith("[]")
