"""Distributions whose η(x) = P(Y = 1 | X = x) and Bayes risk are known.

A `Distribution` gives η and draws X. The base class works out the rest numerically, such as R* and the best φ-risk, and
a subclass overrides whatever it knows in closed form. One that can give the mass of a box lets risks be computed
exactly. A distribution may also depend on n, or differ between training and testing; a `Scenario` then gives the plain
pair for one replicate.
"""

from simulate.distributions.arcs import Circles, Moons
from simulate.distributions.base import Distribution
from simulate.distributions.boxes import Boxes
from simulate.distributions.cube import Checkerboard, Disc, MeaseWyner, PureNoise, Stripes
from simulate.distributions.finite import FiniteSupport, LongServedio, Table
from simulate.distributions.fitted import FromData
from simulate.distributions.gaussian import Gaussian, GaussianMixture
from simulate.distributions.hypercube import Hypercube
from simulate.distributions.interval import Triangle, Tsybakov
from simulate.distributions.logistic import LogisticModel
from simulate.distributions.marginal import MarginalEta
from simulate.distributions.moving import Shifted
from simulate.distributions.noise import Corrupted, LabelNoise
from simulate.distributions.normal import NestedSpheres, Ringnorm, Ripley, Threenorm, Twonorm

__all__ = [
    "Boxes",
    "Checkerboard",
    "Circles",
    "Corrupted",
    "Disc",
    "Distribution",
    "FiniteSupport",
    "FromData",
    "Gaussian",
    "GaussianMixture",
    "Hypercube",
    "LabelNoise",
    "LogisticModel",
    "LongServedio",
    "MarginalEta",
    "MeaseWyner",
    "Moons",
    "NestedSpheres",
    "PureNoise",
    "Ringnorm",
    "Ripley",
    "Shifted",
    "Stripes",
    "Table",
    "Threenorm",
    "Triangle",
    "Tsybakov",
    "Twonorm",
]
