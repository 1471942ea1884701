"""Every public constructor and function refuses an argument of a wrong type with an InputError."""

import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from simulate import InputError, Setup, Study
from simulate import distributions as D
from simulate.adapters.recipe import Recipe
from simulate.learners import Stump
from simulate.losses import Exponential
from simulate.methods import AdaBoost
from tests.test_docs import NAMES, docstrings, public

X, Y = D.Twonorm(2).sample(20, 0)
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": Y})


def first_feature(X):
    return X[:, 0]


def results():
    return pd.DataFrame({"n": [10, 10, 20, 20], "replicate": [0, 1, 0, 1], "excess_risk": [0.2, 0.3, 0.1, 0.2]})


def table_file():
    pd.DataFrame({"x": [0, 1], "eta": [0.2, 0.9]}).to_csv("table.csv", index=False)
    return "table.csv"


VALID = {
    "Family": lambda: {"make": lambda p: D.LabelNoise(D.Triangle(), p), "p": (0.1, 0.2)},
    "find_counterexample": lambda: {"method": AdaBoost(), "tries": 2, "executor": "serial"},
    "find_worst": lambda: {"method": AdaBoost(), "n": 4, "tries": 2, "executor": "serial"},
    "judge": lambda: {"n": [10, 20], "excess": [[0.2, 0.1]]},
    "Boxes": lambda: {"low": [[0.0]], "high": [[1.0]], "eta": [0.3]},
    "BoxClasses": lambda: {"low": [[0.0]], "high": [[1.0]], "eta": [[0.2, 0.3, 0.5]]},
    "Corrupted": lambda: {"base": D.Triangle()},
    "LabelNoise": lambda: {"base": D.Triangle()},
    "FiniteSupport": lambda: {"points": [[0.0], [1.0]], "eta": [0.2, 0.9]},
    "FiniteClasses": lambda: {"points": [[0.0]], "eta": [[0.2, 0.3, 0.5]]},
    "FromData": lambda: {"path": TABLE, "label": "label"},
    "Gaussian": lambda: {"label": 1, "mean": [0.0]},
    "GaussianMixture": lambda: {"components": [D.Gaussian(1, [1.0]), D.Gaussian(-1, [0.0])]},
    "GaussianClasses": lambda: {"means": [[0.0], [1.0], [2.0]]},
    "Blobs": lambda: {"centers": [[0.0], [1.0], [2.0]]},
    "LogisticModel": lambda: {"coefficients": [1.0]},
    "MarginalEta": lambda: {"eta": first_feature},
    "FromEta": lambda: {"eta": lambda X: np.full((len(X), 3), 1 / 3)},
    "Shifted": lambda: {"train": D.Triangle(), "test": D.Triangle()},
    "simulate.distributions:Table": lambda: {"path": table_file()},
    "SklearnLearner": lambda: {"estimator": Recipe.of(DecisionTreeClassifier())},
    "Sklearn": lambda: {"estimator": Recipe.of(DecisionTreeClassifier())},
    "Staged": lambda: {"estimator": GradientBoostingClassifier()},
    "FunctionLoss": lambda: {"phi": lambda a: np.exp(-a)},
    "from_function": lambda: {"phi": lambda a: np.exp(-a)},
    "Fitted": lambda: {"function": lambda X, y: first_feature},
    "Linear": lambda: {"weights": [1.0]},
    "Probability": lambda: {"function": first_feature},
    "Signed": lambda: {"function": first_feature},
    "calibration": lambda: {"loss": "softmax"},
    "Chart": lambda: {"name": "a", "title": "A", "quantities": "risk"},
    "Finding": lambda: {"text": "It falls."},
    "Math": lambda: {"tex": "$x$"},
    "Plot": lambda: {"name": "a", "title": "A", "figure": Figure(), "caption": ""},
    "simulate.report:Table": lambda: {"name": "a", "title": "A", "rows": TABLE},
    "plot_regions": lambda: {"P": D.Twonorm(2), "model": first_feature, "X": X, "y": Y},
    "evaluate": lambda: {"P": D.Twonorm(2), "model": first_feature},
    "reference": lambda: {
        "P": D.Triangle(),
        "method": AdaBoost(),
        "learner": Stump(),
        "loss": Exponential(),
        "rounds": 1,
    },
    "analyze": lambda: {"path": results()},
    "check_distribution": lambda: {"distribution": D.Triangle()},
    "check_method": lambda: {"method": AdaBoost()},
    "load": lambda: {"folder": "nowhere"},
    "run": lambda: {"experiment": "toy_example"},
    "Study": lambda: {"distributions": D.Triangle(), "methods": AdaBoost()},
    "margin_bound": lambda: {"margins": Y, "theta": 0.1, "dimension": 2},
    "margin_distribution": lambda: {"margins": Y, "theta": [0.1]},
    "max_l1_margin": lambda: {"X": X, "y": Y},
    "max_l2_margin": lambda: {"X": X, "y": Y},
    "training_bounds": lambda: {"errors": [0.3]},
    "vc_bound": lambda: {"train_error": 0.1, "n": 100, "rounds": 2, "dimension": 2},
    "vc_dimension": lambda: {"learner": Stump(), "d": 2},
}
"""The arguments of a valid call, by the callable's name."""
USE = {
    "BoostingClassifier": lambda estimator: estimator.fit(X, Y),
    "Setup": lambda setup: Study(cases={"a": setup.over(Setup(distribution=D.Triangle()))}),
}
"""These two only hold their arguments until they are used, as scikit-learn's estimators do."""
NOT_MADE_BY_USERS = {"Problem"}


class Wrong:
    """No parameter can take this."""


def is_called_by_users(name):
    value = public(name)
    is_given = docstrings.is_result(value) or name.split(":")[1] in NOT_MADE_BY_USERS
    return callable(value) and not inspect.isabstract(value) and not is_given


@pytest.mark.parametrize("name", list(filter(is_called_by_users, NAMES)))
def test_a_wrong_type_raises_input_error(name):
    call, short = public(name), name.split(":")[1]
    valid = VALID.get(name, VALID.get(short, dict))()
    use = USE.get(short, lambda made: made)
    if inspect.isclass(call):
        use(call(**valid))
    for parameter in inspect.signature(call).parameters.values():
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        is_number = isinstance(parameter.default, int | float) and "str" not in str(parameter.annotation)
        wrongs = [Wrong(), "text", {"a": 1}] if is_number else [Wrong()]
        for wrong in wrongs if "tuple[typing.Any" in str(parameter.annotation) else [*wrongs, [Wrong()]]:
            with pytest.raises(InputError):
                use(call(**valid | {parameter.name: wrong}))
                pytest.fail(f"{parameter.name}={wrong!r} is accepted")


def test_the_message_names_the_parameter_and_what_it_takes():
    with pytest.raises(InputError, match="noise must be a number, not 'low'"):
        D.Disc(0.5, "low")
    with pytest.raises(InputError, match="verify must be True or False, not 'false'"):
        Study("triangle", verify="false")


def test_numbers_and_collections_of_any_kind_pass():
    plain = D.Gaussian(1, (0.0, 1.0), ((1.0, 0.0), (0.0, 1.0)), 1.0)
    assert D.Gaussian(np.int64(1), np.array([0, 1]), list(np.eye(2)), np.float32(1)) == plain
    assert Study("triangle", n=range(10, 30, 10), alpha=np.array([0.5]), replicates=np.int32(2)).cases
