"""Distributions that move: with the sample size, or between training and testing.

Such a distribution only stands for others, which `distributions_at` gives. A `Scenario` asks for them, and no other
code of ours relies on what else a moving distribution answers to its user.
"""

import typing
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from simulate.core.arrays import Floats, places_among
from simulate.core.classes import Classes
from simulate.core.errors import BadValueError, InputError, require
from simulate.core.identity import fixed_id
from simulate.core.names import named
from simulate.core.power_law import PowerLaw
from simulate.core.typed import normalised, signature
from simulate.distributions.base import Distribution, Legend
from simulate.distributions.eta_law import EtaLaw
from simulate.distributions.scenario import Scenario


class DistributionForEachN(Distribution):
    """A distribution for each n."""

    depends_on_n = True

    @abstractmethod
    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]: ...

    def _refusal(self) -> InputError:
        return InputError(
            f"{type(self).__name__} depends on n. For its distribution at one n, take .distributions_at(n, rng)[1]"
        )

    def eta(self, X: Floats) -> Floats:
        raise self._refusal()

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        raise self._refusal()

    def test_points(self, size: int, rng: np.random.Generator) -> Floats:
        raise self._refusal()

    @cached_property
    def eta_law(self) -> EtaLaw:
        raise self._refusal()


class _Made(DistributionForEachN):
    @abstractmethod
    def _make(self, n: int) -> Any: ...

    @cached_property
    def _made(self) -> dict[int, Distribution]:
        """Each distribution is made once, and keeps what it has worked out."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_made"}

    def _at(self, n: int) -> Distribution:
        if n not in self._made:
            try:
                made = self._make(n)
            except Exception as error:
                raise InputError(f"distribution: at n = {n} it raised {type(error).__name__}: {error}") from error
            refuse_data(made, "distribution: what the function returns")
            require(isinstance(made, Distribution), "distribution", "a function that gives a Distribution", made)
            self._made[n] = normalised(made)
        return self._made[n]

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        return self._at(n).distributions_at(n, rng)

    def remarks(self, n: int) -> Iterator[str]:
        return self._at(max(n, 1)).remarks(n)


@dataclass(frozen=True, eq=False)
class FunctionOfN(_Made):
    """The distribution `function(n)`."""

    function: Callable[[int], Distribution]

    def _make(self, n: int) -> Any:
        return self.function(n)


@fixed_id("WithLaws")
@dataclass(frozen=True, eq=False)
class WithPowerLaws(_Made):
    """`target(**parameters)`, with each power law among them taken at n. A whole number is rounded up."""

    target: Callable[..., Distribution]
    parameters: Mapping[str, Any]

    def _make(self, n: int) -> Any:
        def at_n(name: str, power_law: PowerLaw) -> float:
            parameter = signature(self.target).get(name)
            hint = parameter.annotation if parameter else None
            is_whole = int in (hint, *typing.get_args(hint)) or (parameter and type(parameter.default) is int)
            if is_whole and float not in (hint, *typing.get_args(hint)):
                return power_law.ceil(n)
            return power_law(n)

        at_size = {name: at_n(name, value) for name, value in self.parameters.items() if isinstance(value, PowerLaw)}
        return self.target(**{**self.parameters, **at_size})


@dataclass(frozen=True, eq=False)
class Held(DistributionForEachN):
    """`source` up to the size `last`, and from there on its distribution at that size."""

    source: Distribution
    last: int

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        return self.source.distributions_at(min(n, self.last), rng)


def refuse_data(value: Any, subject: str) -> None:
    """Refuse a sample in place of a distribution: an array, a DataFrame, a pair (X, y) or a scikit-learn data set."""
    if isinstance(value, Mapping):
        value = value.get("data")
    elif isinstance(value, list | tuple) and value:
        value = value[0]
    if np.size(getattr(value, "shape", ())) == 2:
        raise InputError(
            f"{subject} is a sample, but the true risk needs a distribution with a known η(x) = P(Y = 1 | x). Use "
            "Moons, Circles or Blobs for scikit-learn's generators, FromData to fit a distribution to your data, or "
            "MarginalEta to give η yourself"
        )


def as_distribution(value: Any, name: str) -> Distribution:
    """A distribution, or a function of n that gives one."""
    if isinstance(value, Distribution):
        return value
    refuse_data(value, name)
    require(callable(value) and not isinstance(value, type), name, "a Distribution, or a function of n", value)
    return FunctionOfN(value)


class Derived(Distribution):
    """One that is made from other distributions, any of which may depend on n."""

    def _adopt(self, *names: str) -> None:
        """Check the fields that hold them, and take on the shape of the last."""
        for name in names:
            object.__setattr__(self, name, as_distribution(named("distribution", getattr(self, name)), name))
        object.__setattr__(self, "_sources", [getattr(self, name) for name in names])
        if not self.depends_on_n:
            object.__setattr__(self, "d", self._sources[-1].d)
            object.__setattr__(self, "n_classes", self._sources[-1].n_classes)

    _sources: list[Distribution]

    @property
    def depends_on_n(self) -> bool:
        return any(source.depends_on_n for source in self._sources)

    def remarks(self, n: int) -> Iterator[str]:
        for source in self._sources:
            yield from source.remarks(n)


class TwoDistributions(Derived):
    """`sample` draws from one distribution. η, R* and all else are those of the other, on which a model is judged."""

    def __post_init__(self) -> None:
        _ = Scenario(self).fixed  # refuses distributions that do not match

    @property
    def _judge(self) -> Distribution:
        if (distributions := Scenario(self).fixed) is None:
            raise InputError(f"this {type(self).__name__} depends on n. For one n, take .distributions_at(n, rng)[1]")
        return distributions.test

    @property
    def labelling(self) -> Classes:
        return self._judge.labelling

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Floats, Floats]:
        return Scenario(self).at(max(n, 1)).train.sample(n, rng)

    def eta(self, X: Floats) -> Floats:
        return self._judge.eta(X)

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return self._judge.draw(n, rng)

    def even_points(self, k: int, rng: np.random.Generator, sets: int = 1) -> Floats:
        return self._judge.even_points(k, rng, sets)

    @cached_property
    def eta_law(self) -> EtaLaw:
        return self._judge.eta_law

    @property
    def bayes_risk(self) -> float:
        return self._judge.bayes_risk

    bayes_risk_se = property(attrgetter("_judge.bayes_risk_se"))
    priors = property(attrgetter("_judge.priors"))
    nearest_neighbour_risk = property(attrgetter("_judge.nearest_neighbour_risk"))


@dataclass(frozen=True)
class Shifted(TwoDistributions):
    """Samples come from `train`, and models are judged on `test`, against its Bayes risk.

    Parameters
    ----------
    train, test : distributions of one dimension and the same classes, or functions of n that give them.
    """

    train: Distribution
    test: Distribution

    def __post_init__(self) -> None:
        self._adopt("train", "test")
        super().__post_init__()

    def distributions_at(self, n: int, rng: np.random.Generator) -> tuple[Distribution, Distribution]:
        shared = rng.integers(2**63)  # two distributions that are drawn at random are drawn alike
        train = self.train.distributions_at(n, np.random.default_rng(shared))[0]
        test = self.test.distributions_at(n, np.random.default_rng(shared))[1]
        require(test.d == train.d, "test", f"of the dimension of train, {train.d}", test.d)
        if test.labelling.names != train.labelling.names:
            raise BadValueError(
                f"test must have the classes of train: it has {test.n_classes}, and train {train.n_classes}"
            )
        if train.table_legend and test.table_legend:
            _require_one_legend(train.table_legend, test.table_legend)
        return train, test


def _require_one_legend(train: Legend, test: Legend) -> None:
    """A model knows its features and its classes only by their places, so two tables must have them alike."""
    for kind, ours, theirs in zip(Legend._fields, train, test, strict=True):
        for own, other in zip(ours, theirs, strict=True):
            if _meaning(own) != _meaning(other):
                raise BadValueError(
                    f"test must have the {kind} of train, in the same order: it has {other} where train has {own}"
                )


def _meaning(name: str) -> float | str:
    """One table may have 1 where another has 1.0, or yes for Yes."""
    try:
        return float(name)
    except ValueError:
        return name.casefold()


def covers(train: Distribution, test: Distribution) -> bool:
    """Whether samples are known to reach wherever the test distribution has mass."""
    if train is test:
        return True
    if train.support is not None and test.support is not None:
        return bool((places_among(test.support[0], train.support[0]) >= 0).all())
    if train.marginal_of is test:
        return True
    if train.density_box is None or test.density_box is None:
        return False
    return bool(
        np.all(train.density_box[0] <= test.density_box[0]) and np.all(test.density_box[1] <= train.density_box[1])
    )
