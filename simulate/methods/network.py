"""A network with one hidden layer, minimising the empirical φ-risk."""

from dataclasses import dataclass

import numpy as np

from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require
from simulate.core.identity import added
from simulate.core.power_law import Capacity, PowerLaw, as_power_law
from simulate.learners import Learner
from simulate.losses import Loss, TruncatedQuadratic
from simulate.methods.base import Fitted, Method, Problem, require_smooth


@dataclass(frozen=True, eq=False)
class Network:
    """f(x) = outer₀ + Σ_k outer_k · tanh(inner_k · (1, z)), where z is x standardised."""

    centre: Floats
    spread: Floats
    inner: Floats  # (width, d + 1)
    outer: Floats  # (width + 1)

    def inputs(self, X: Floats) -> Floats:
        return np.vstack([np.ones(len(X)), ((X - self.centre) / self.spread).T])

    def __call__(self, X: Floats) -> Floats:
        return floats(self.outer[0] + self.outer[1:] @ np.tanh(self.inner @ self.inputs(X)))


@checks_types
@dataclass(frozen=True)
class NeuralNet(Method):
    """⌈`width`⌉ tanh units, fitted by L-BFGS from a random start, so the minimum is a local one.

    The estimation error vanishes if width·ln(n)/n does; n^⅓ is well inside that range.

    Parameters
    ----------
    width : a number or a power law of n.
    max_iterations, tolerance : L-BFGS stops after so many steps, or when no slope is larger.
    decay : adds this times the sum of the squared weights, so that a minimum exists; a number, a power law of n, or
        None for no decay.
    """

    width: Capacity = PowerLaw(exponent=1 / 3)
    max_iterations: int = 3000
    tolerance: float = 1e-4
    decay: Capacity | None = added(PowerLaw(0.1, -1.0), unkeyed=None)
    default_loss = TruncatedQuadratic(target=0.8)
    max_classes = 2

    def __post_init__(self) -> None:
        as_power_law(self.width, "width")
        as_power_law(1.0 if self.decay is None else self.decay, "decay")
        require(self.max_iterations >= 1, "max_iterations", "at least 1", self.max_iterations)
        require(0 < self.tolerance < np.inf, "tolerance", "a positive number", self.tolerance)

    @property
    def schedule(self) -> str:
        return f"width = {as_power_law(self.width)}"

    def check_parts(self, learner: Learner, loss: Loss, d: int) -> None:
        require_smooth(loss, "a network", convex=False)

    def on_population(self) -> "NeuralNet | None":
        """The estimation error vanishes if the width grows, but more slowly than n / ln n."""
        return self if (0, 0) < as_power_law(self.width).order < (1, -1) else None

    def fit(self, problem: Problem) -> Fitted:
        from scipy.optimize import minimize

        X, y, mass, loss = problem.X, problem.y, problem.mass, problem.loss
        width, d = as_power_law(self.width).ceil(problem.n), X.shape[1]
        centre, spread = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), 1.0)

        def network(parameters: Floats) -> Network:
            return Network(centre, spread, parameters[width + 1 :].reshape(width, d + 1), parameters[: width + 1])

        # Each unit starts by turning at a sample point, so none starts saturated on all of them.
        slopes = problem.rng.normal(size=(width, d)) * 2 / np.sqrt(d)
        anchors = (X[problem.rng.integers(len(X), size=width)] - centre) / spread
        inner = np.column_stack([-(slopes * anchors).sum(axis=1), slopes])
        start = np.r_[problem.rng.normal(size=width + 1) / (10 * np.sqrt(width)), inner.ravel()]
        inputs, hidden = network(start).inputs(X), np.empty((width, len(X)))
        decay = 0.0 if self.decay is None else as_power_law(self.decay)(problem.n)

        def risk(parameters: Floats) -> tuple[float, Floats]:
            net = network(parameters)
            np.tanh(np.matmul(net.inner, inputs, out=hidden), out=hidden)
            margin = y * (net.outer[0] + net.outer[1:] @ hidden)
            pull = mass * y * loss.derivative(margin)
            of_outer = hidden @ pull
            np.subtract(1, np.square(hidden, out=hidden), out=hidden)
            through = net.outer[1:, None] * (hidden @ (inputs * pull).T)
            gradient = np.concatenate([[pull.sum()], of_outer, through.ravel()])
            if not decay:
                return float(mass @ loss(margin)), gradient
            return float(mass @ loss(margin) + decay * parameters @ parameters), gradient + 2 * decay * parameters

        options = {"maxiter": self.max_iterations, "gtol": self.tolerance, "ftol": 0.0}
        with np.errstate(over="ignore", invalid="ignore"):  # a trial step may overflow, and is then shortened
            found = minimize(risk, start, jac=True, method="L-BFGS-B", options=options)
        slope = float(np.abs(found.jac).max())
        return Fitted(network(found.x), {"gradient_norm": slope, "converged": slope <= self.tolerance})

    def nominal_seconds(self, n: int, d: int, rounds: int, learner: Learner, loss: Loss) -> float:
        return self.max_iterations * (1e-4 + 1e-9 * (10 + d) * n * as_power_law(self.width).ceil(n))

    def memory(self, n: int, d: int, rounds: int) -> float:
        return 32.0 * max(n, 2**14) * as_power_law(self.width).ceil(n)
