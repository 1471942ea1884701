"""Minimisers of R̂_φ(f) + λ_n‖f‖² in the Hilbert space of a Gaussian kernel."""

import math
from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError
from simulate.core.origins import revision_with_sklearn
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.learners import Learner
from simulate.losses import Hinge, Loss, Quadratic
from simulate.methods.base import Fitted, Method, Problem

MAX_N = 20_000


def gaussian_gram(A: Floats, B: Floats, width: float) -> Floats:
    """exp(−‖a−b‖² / (2·width²)) for each pair of rows."""
    from scipy.spatial.distance import cdist

    gram = floats(cdist(A, B, "sqeuclidean"))
    gram *= -0.5 / width**2
    np.maximum(gram, -200.0, out=gram)  # products of such entries would be denormal, which is slow
    return np.exp(gram, out=gram)


@dataclass(frozen=True, eq=False)
class KernelScore:
    """f(x) = offset + Σ c_i k(x_i, x)."""

    centres: Floats
    coefficients: Floats
    offset: float
    width: float

    def __call__(self, X: Floats) -> Floats:
        strips = np.array_split(X, 1 + len(X) * len(self.centres) // 2**17)
        sums = [gaussian_gram(strip, self.centres, self.width) @ self.coefficients for strip in strips]
        return self.offset + np.concatenate(sums)


@dataclass(frozen=True)
class KernelMethod(Method):
    """λ_n is `penalty`. The kernel's width σ_n is `width` times the sample's spread √Σ var(x_j).

    The estimation error is of order 1/√(nλ_n), so λ_n = n^−p needs 0 < p < 1. The approximation error
    vanishes if λ_n/σ_n^d does, so with p = ½ the default is σ_n = n^(−1/4d), in the middle of its range.
    """

    penalty: Capacity = PowerLaw(exponent=-0.5)
    width: Capacity | None = None
    max_classes = 2

    def __post_init__(self) -> None:
        as_power_law(self.penalty, "penalty")
        self.width_power_law(1)

    def width_power_law(self, d: int) -> PowerLaw:
        if self.width is None:
            return PowerLaw(exponent=-1 / (4 * d))
        return as_power_law(self.width, "width")

    @property
    def schedule(self) -> str:
        return f"λ = {as_power_law(self.penalty)}"

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        self._require_own_loss(loss, "method=boost or method=neural_net")

    def check_size(self, n: int, d: int) -> None:
        if n > MAX_N:
            raise InputError(f"sweep.n: kernel methods take time n³ and are limited to n = {MAX_N}, not {n}")

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return 2e-3 + 1e-4 * n + 2e-8 * n**2 + 1e-11 * n**3

    def on_population(self) -> "KernelMethod | None":
        """With a fixed penalty and a fixed width, the fit is a continuous function of the distribution."""
        if any(as_power_law(self.penalty).order) or any(self.width_power_law(1).order):
            return None
        return self

    def _width(self, problem: Problem) -> float:
        X, mass = problem.X, problem.mass
        variances = X.var(axis=0) if problem.size is None else mass @ (X - mass @ X) ** 2
        return self.width_power_law(X.shape[1])(problem.n) * (math.sqrt(variances.sum()) or 1.0)


@checks_types
@dataclass(frozen=True)
class Svm(KernelMethod):
    """The hinge loss, by libsvm with C = 1/(2nλ_n). libsvm adds an unpenalised offset.

    Parameters
    ----------
    penalty, width : as for `LsSvm`.
    """

    default_loss = Hinge()
    revision = property(revision_with_sklearn)

    def fit(self, problem: Problem) -> Fitted:
        from sklearn.svm import SVC

        X, y, width = problem.X, problem.y, self._width(problem)
        if (y == y[0]).all():
            return Fitted(KernelScore(X[:1], np.zeros(1), y[0], width), {"converged": True})
        machine = SVC(C=1 / (2 * problem.n * as_power_law(self.penalty)(problem.n)), gamma=0.5 / width**2, tol=1e-5)
        machine.fit(X, y, sample_weight=problem.n * problem.mass)
        score = KernelScore(machine.support_vectors_, machine.dual_coef_[0], machine.intercept_[0], width)
        return Fitted(score, {"converged": machine.fit_status_ == 0})

    def memory(self, n: int, d: int, rounds: int) -> float:
        return min(4.0 * n * n, 2.1e8)  # libsvm's cache


@checks_types
@dataclass(frozen=True)
class LsSvm(KernelMethod):
    """The quadratic loss: (K + nλ_n I)c = m·y, by a Cholesky factorisation.

    Parameters
    ----------
    penalty, width : λ, and the kernel's width over the sample's spread; numbers or power laws of n.
    """

    default_loss = Quadratic()

    def fit(self, problem: Problem) -> Fitted:
        from scipy.linalg import cho_factor, cho_solve

        X, width = problem.X, self._width(problem)
        gram = gaussian_gram(X, X, width)
        gram[np.diag_indices(len(X))] += as_power_law(self.penalty)(problem.n) / problem.mass
        targets = problem.y * problem.loss.minimiser(1.0)
        coefficients = cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), targets)
        return Fitted(KernelScore(X, coefficients, 0.0, width))

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 8.0 * n * n
