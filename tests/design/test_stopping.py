import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from simulate.core import InputError
from simulate.distributions import Disc, FiniteSupport, Triangle
from simulate.estimator import BoostingClassifier
from simulate.methods import AdaBoost, Knn
from simulate.samples.parts import Parts
from simulate.study import Serial, Study
from simulate.sweep import CrossValidation, Oracle, StopRule, Trial, Validation

QUICK = {"replicates": 4, "references": False, "executor": Serial()}


@pytest.mark.parametrize(
    "P", [Triangle(), Disc(), FiniteSupport(np.arange(9), np.arange(9) * 4 % 9 / 8)], ids=lambda P: type(P).__name__
)
def test_the_oracle_is_the_best_round_and_each_rule_is_a_round_of_the_same_path(P):
    results = Study(P, n=[30], rounds=range(1, 31), stop=["validation", "cv", "oracle"], **QUICK).run().results
    fixed = results[results["schedule"].str.startswith("t =")].set_index(["replicate", "t"])["excess_risk"]
    for row in results[~results["schedule"].str.startswith("t =")].itertuples():
        assert row.excess_risk == fixed[row.replicate, row.t]
        assert row.schedule != "oracle" or row.excess_risk == pytest.approx(fixed[row.replicate].min(), abs=1e-12)


@pytest.mark.parametrize("rule", [Validation(), CrossValidation(3), CrossValidation(criterion="loss")], ids=str)
def test_held_out_rules_choose_as_scikit_learn_style_code_would(rule):
    trial = Trial(Parts(Triangle(), AdaBoost(), AdaBoost.default_learner, AdaBoost.default_loss), 0, 80, 0, 80)
    order, total = trial.rng().permutation(80), 0
    for held in [order[:20]] if rule == Validation() else np.array_split(order, rule.folds):
        model = BoostingClassifier(80).fit(np.delete(trial.X, held, 0), np.delete(trial.y, held))
        margins = trial.y[held] * np.array(list(model.staged_decision_function(trial.X[held])))
        total = total + (np.exp(-margins) if rule.criterion == "loss" else margins < 0).sum(axis=1)
    assert trial.chosen(rule, 80) == 1 + total.argmin()


@pytest.mark.soak
def test_a_rule_of_ones_own_is_keyed_by_its_state_and_sees_only_its_own_rounds(home):
    class SmallEdge(StopRule):
        def __init__(self, edge):
            self.edge = edge

        def choose(self, trial, rounds):
            return int(np.sum(1 - 2 * trial.path.errors > self.edge))

    def run(edge, **more):
        return (
            Study(n=[40], stop=[SmallEdge(edge)], **more, **QUICK).run("out").results.query("schedule == 'small_edge'")
        )

    assert (run(0.2)["t"] < run(0.1)["t"]).all() and (run(0.0, rounds=[500])["t"] == 40).all()


def test_rules_from_the_command_line_and_from_python_agree_and_are_marked(sweep):
    outcome = sweep("sweep.stop=[cv,oracle]", "sweep.alpha=[]", "sweep.rounds=[]", "sweep.large_n=[1e5]")
    mine = Study(n=[16, 32, 64], stop=[CrossValidation(), Oracle()], **QUICK).run()
    assert_frame_equal(outcome.results, mine.results)
    assert "not a learning rule" in outcome.verdicts.query("schedule == 'oracle'")["theory"].iloc[0]
    assert "stopping rule needs the points" in " ".join(outcome.notices)
    assert "sweep.n=[16,32,64,128" in outcome.overall["next"][0]
    assert sweep("sweep.stop=[oracle]", "sweep.alpha=[]", "sweep.rounds=[]").computed == 0


def test_a_method_without_rounds_ignores_the_rules_of_others_and_a_misspelt_rule_is_refused():
    assert [s.label for s in Study(None, [Knn(1), AdaBoost()], stop=["cv"]).cases[0].schedules] == ["k = 1"]
    with pytest.raises(InputError, match="Did you mean validation"):
        Study(stop=["validaton"])
