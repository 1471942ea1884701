"""What every distribution offers. A subclass gives d, η and a way to draw X; the rest is derived or optional."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simulate.core.arrays import Floats, floats, in_chunks
from simulate.core.classes import TWO_CLASSES, Classes
from simulate.core.errors import BadValueError, as_count, require
from simulate.core.trust import acts_as, guarantor, replaced, withdraw
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.products import Product, box_masses
from simulate.losses import Exponential, Loss
from simulate.losses.base import as_loss

SETS = 8
MAX_TYPED = 64
"""A support of more points than this is taken to come from a table."""
MAX_SOBOL_DIMENSION = 21201
_OF_THE_DISTRIBUTION = [
    "eta_law",
    "bayes_risk",
    "priors",
    "exponential_risk",
    "is_additive",
    "products",
    "box_masses",
    "has_product_masses",
]
_OF_X = ["support", "has_variance", "density_box"]


def _level(size: int) -> int:
    return max(int(np.ceil(np.log2(size / SETS))), 0)


def _sobol(columns: int | None, k: int, rng: np.random.Generator) -> Floats:
    from scipy.stats import qmc  # half a second, which exact evaluation need not pay

    return floats(qmc.Sobol(columns, bits=30, rng=rng).random_base2(k))


def as_generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise BadValueError(f"rng must be a numpy Generator or a whole number from 0, not {rng!r}") from None


class Legend(NamedTuple):
    """What the coordinates and the classes of a distribution stand for, in their order."""

    features: Sequence[str]
    classes: Sequence[str]


class Distribution(ABC):
    """The joint distribution of X in ℝ^d and Y in {−1, +1}."""

    d: int
    n_classes = 2
    risk_points = 2**20
    """How many points R* is sampled on, where it has to be."""
    _IS_GENERAL = True
    """Declared by a class whose formulas hold for every distribution of its classes."""

    def __init_subclass__(cls, **options: Any) -> None:
        """A built-in class's masses and risks are its own, and not those of a distribution that a subclass makes."""
        super().__init_subclass__(**options)
        general = next(base for base in cls.__mro__ if "_IS_GENERAL" in vars(base))
        withdraw(cls, general, _OF_THE_DISTRIBUTION, rest_on=["eta", "from_uniform", "draw"])
        withdraw(cls, general, _OF_X, rest_on=["from_uniform", "draw"])

    @abstractmethod
    def eta(self, X: Floats) -> Floats:
        """η(x) = P(Y=1 | X=x) for each row."""

    def rows(self, X: Floats) -> Floats:
        """X as an (n, d) array; on the line a flat list will do."""
        X = floats(X)
        if X.ndim == 1 and self.d == 1:
            X = X[:, None]
        require(X.ndim == 2 and X.shape[1] == self.d, "X", f"of shape (n, {self.d})", X.shape)
        return X

    def from_uniform(self, U: Floats) -> Floats:
        """Map uniform points of the open cube to draws of X. Override this or `draw`."""
        raise NotImplementedError(f"{type(self).__name__} must define from_uniform or draw")

    @property
    def uniforms(self) -> int | None:
        """How many columns `from_uniform` takes, or None where there is only `draw`."""
        if acts_as(self, Distribution, "from_uniform"):
            return None
        return self.d

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        """n independent draws of X."""
        U = rng.random((n, self.uniforms or self.d))
        return self.from_uniform(U.clip(2.0**-54, 1.0, out=U))

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        """n independent draws: X of shape (n, d), and labels ±1. `rng` is a generator or a seed."""
        n, rng = as_count("n", n, least=0, most=10**12), as_generator(rng)
        X = self.rows(self.draw(n, rng))
        require(len(X) == n and np.isfinite(X).all(), "X", f"drawn as {n} rows of finite numbers", X)
        return X, self.labels_for(X, rng)

    def labels_for(self, X: Floats, rng: np.random.Generator) -> Floats:
        eta = floats(self.eta(X))
        self.labelling.require_eta(eta, len(X))
        return self.labelling.draw(eta, rng)

    @property
    def labelling(self) -> Classes:
        """What its labels, its η and the scores of its models look like."""
        return TWO_CLASSES

    @property
    def with_two_labels(self) -> "Distribution":
        """The same distribution with the labels ±1, if it has two classes."""
        return self

    @property
    def depends_on_n(self) -> bool:
        return False

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple["Distribution", "Distribution"]:
        """The distribution that one replicate of size n is drawn from, and the distribution that judges it.

        `Scenario` asks this.
        """
        return self, self

    def test_points(self, size: int, rng: np.random.Generator) -> Floats:
        """SETS independent sets of 2^k ≥ size/SETS points, stacked: scrambled Sobol' sets where P allows."""
        return self.even_points(_level(size), rng, SETS)

    def weighted_points(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """For a mean over X: the support with its masses, or else test points, which weigh alike and have None."""
        return self.support or (self.rows(self.test_points(size, rng)), None)

    def even_points(self, k: int, rng: np.random.Generator, sets: int = 1) -> Floats:
        """Independent sets of 2^k draws of X, each spread as evenly as P allows."""
        if not self._takes_uniforms:
            return self.draw(sets * 2**k, rng)
        return self._mapped((_sobol(self.uniforms, k, rng) for _ in range(sets)), sets, 2**k)

    def quick_test_points(self, size: int, rng: np.random.Generator) -> Floats:
        """As good as `test_points`, whose time goes on scrambling. These sets are random shifts of one scrambling."""
        if not (self._takes_uniforms and acts_as(self, Distribution, "test_points", "even_points")):
            return self.test_points(size, rng)
        digits = (_sobol(self.uniforms, _level(size), rng) * 2**30).astype(np.int32)
        shifts = rng.integers(2**30, size=(SETS, digits.shape[1]), dtype=np.int32)
        return self._mapped(((digits ^ shift) * 2.0**-30 for shift in shifts), SETS, len(digits))

    @property
    def _takes_uniforms(self) -> bool:
        own = replaced(type(self), guarantor(type(self)))
        has_own_draws = "draw" in own and "from_uniform" not in own
        return not (self.uniforms is None or self.uniforms > MAX_SOBOL_DIMENSION or has_own_draws)

    def _mapped(self, cubes: Iterator[Floats], sets: int, size: int) -> Floats:
        X = np.empty((sets, size, self.d))
        for points, cube in zip(X, cubes, strict=True):
            points[:] = in_chunks(lambda U: self.rows(self.from_uniform(U + 2.0**-31)), cube)
        return X.reshape(-1, self.d)

    @cached_property
    def eta_law(self) -> EtaLaw:
        """The law of η(X); unless a subclass knows better, it is sampled."""
        return self.sampled_eta_law(self.risk_points)

    def sampled_eta_law(self, size: int) -> EtaLaw:
        points = self.test_points(min(size, 2**24 // self.d), np.random.default_rng(0))
        values = in_chunks(self.eta, self.rows(points)).reshape(SETS, -1)
        return EtaLaw(values, np.full_like(values, 1 / values.shape[1]))

    @property
    def bayes_risk(self) -> float:
        """R* = E min(η, 1−η)."""
        return self.eta_law.bayes_risk[0]

    @property
    def bayes_risk_se(self) -> float:
        """The standard error of R*; 0 unless it is sampled."""
        return self.eta_law.bayes_risk[1]

    @cached_property
    def priors(self) -> Floats:
        """The probability of each class."""
        if self.labelling.is_binary:
            share = self.eta_law.unfolded().expect(floats)
            return floats([1 - share, share])
        size = min(self.risk_points, 2**24 // max(self.d, self.n_classes))
        X, mass = self.weighted_points(size, np.random.default_rng(0))
        return floats(np.average(in_chunks(self.eta, X, self.n_classes), axis=0, weights=mass))

    @property
    def nearest_neighbour_risk(self) -> float:
        """E 2η(1−η), the limit of the 1-NN rule's risk."""
        return self.eta_law.expect(lambda eta: 2 * eta * (1 - eta))

    @property
    def exponential_risk(self) -> float | None:
        """R_φ* of the exponential loss, where it has a closed form."""
        return None

    def optimal_phi_risk(self, loss: Loss) -> float:
        """R_φ* = E H(η)."""
        loss = as_loss(loss)
        if acts_as(loss, Exponential) and self.exponential_risk is not None:
            return self.exponential_risk
        return self.eta_law.expect(loss.optimal_risk)

    def optimal_phi_risk_se(self, loss: Loss) -> float:
        """The standard error of R_φ*; 0 unless it is sampled."""
        loss = as_loss(loss)
        if acts_as(loss, Exponential) and self.exponential_risk is not None:
            return 0.0
        return self.eta_law.error(loss.optimal_risk)

    @property
    def is_additive(self) -> bool | None:
        """Whether sums of functions of one coordinate can reach the exponential R_φ*; None if unknown."""
        return True if self.d == 1 else None

    @property
    def has_variance(self) -> bool | None:
        """Whether E‖X‖² is finite; None if unknown."""
        return True if self.support is not None else None

    @property
    def density_box(self) -> tuple[Floats | float, Floats | float] | None:
        """Two corners, if X has a density that is positive on just the box between them."""
        return None

    @property
    def samples_by_eta(self) -> bool:
        """Whether `sample` gives the distribution of `draw` and `eta`. A subclass that replaces it may give another."""
        return acts_as(self, Distribution, "sample")

    def remarks(self, n: int) -> Iterator[str]:
        """What a reader must know of a study that goes up to this n."""
        return iter(())

    @property
    def support(self) -> tuple[Floats, Floats] | None:
        """The points and their masses, if there are finitely many."""
        return None

    @property
    def holds_records(self) -> bool:
        """Whether its points may be the rows of a user's table, which no output may show."""
        return self.support is not None and len(self.support[1]) > MAX_TYPED

    @property
    def table_legend(self) -> Legend | None:
        """Its names for its coordinates and its classes, if it has any."""
        return None

    @property
    def marginal_of(self) -> "Distribution | None":
        """Another distribution that is known to have the same X."""
        return None

    @property
    def products(self) -> Sequence[Product] | None:
        """The class distributions as a mixture of product distributions, if they are one."""
        return None

    @property
    def has_product_masses(self) -> bool:
        """Whether `box_masses` is that of `products`, and not a formula of its own."""
        return type(self).box_masses is Distribution.box_masses

    def box_masses(self, edges: list[Floats]) -> tuple[Floats, Floats] | None:
        """The mass of Y = +1 and of Y = −1 in each cell of a grid, if they are known exactly."""
        products = self.products
        return None if products is None else box_masses(products, edges)

    @cached_property
    def has_box_masses(self) -> bool:
        return self.box_masses([np.array([-np.inf, np.inf])] * self.d) is not None


class UnitCube(Distribution):
    """X is uniform on [0, 1]^d."""

    has_variance = True
    density_box = (0.0, 1.0)

    def from_uniform(self, U: Floats) -> Floats:
        return U
