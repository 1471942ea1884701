"""Learning methods: ways to turn a sample into a score.

A `Method` takes a `Problem`, which is a weighted sample, and returns a model. That is `Fitted(score)`, or a `Path` if
the method has rounds, so that one fit serves every stopping time. `Boost` is the one boosting loop, with faster twins
for stumps. Other libraries' classifiers and users' functions become methods in `adapter`, `staged` and `generated`.
"""

from simulate.adapters.reading import Probability, Signed
from simulate.core.score import Linear
from simulate.methods.adapter import Knn, RandomForest, Sklearn
from simulate.methods.base import Fitted, Method, Problem
from simulate.methods.boosting import AdaBoost, Boost, BoundedStep, L2Boost, LogitBoost, MarginalBoost, RealAdaBoost
from simulate.methods.descent import GradientDescent
from simulate.methods.kernel import LsSvm, Svm
from simulate.methods.l1 import L1Constrained, L1Penalized
from simulate.methods.loop import LineSearch, Round
from simulate.methods.network import NeuralNet
from simulate.methods.staged import Staged
from simulate.methods.variants import GentleAdaBoost, MadaBoost, NewtonLogitBoost

__all__ = [
    "AdaBoost",
    "Boost",
    "BoundedStep",
    "Fitted",
    "GentleAdaBoost",
    "GradientDescent",
    "Knn",
    "L1Constrained",
    "L1Penalized",
    "L2Boost",
    "LineSearch",
    "Linear",
    "LogitBoost",
    "LsSvm",
    "MadaBoost",
    "MarginalBoost",
    "Method",
    "NeuralNet",
    "NewtonLogitBoost",
    "Probability",
    "Problem",
    "RandomForest",
    "RealAdaBoost",
    "Round",
    "Signed",
    "Sklearn",
    "Staged",
    "Svm",
]
