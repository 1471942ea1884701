"""A third-party estimator, described so that it can be built afresh for each fit."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from simulate.core.identity import added
from simulate.core.power_law import PowerLaw

_COUNTS = ("n_", "num_", "max_", "min_samples", "min_child_samples", "min_data", "hidden_layer_sizes", "batch_size")


@dataclass(frozen=True)
class Recipe:
    """A class and its parameters, any of which may be a power law of n or another recipe."""

    target: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple[Any, ...] = added(())

    @classmethod
    def like(cls, estimator: Any) -> "Recipe":
        """From a live estimator's parameters that are not its defaults, as a config would give them."""

        def parameter(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(parameter, value))
            return cls.like(value) if hasattr(value, "get_params") and not inspect.isclass(value) else value

        if not hasattr(estimator, "get_params"):
            return cls(copy.deepcopy, arguments=(estimator,))
        defaults = {name: p.default for name, p in inspect.signature(type(estimator)).parameters.items()}
        given = estimator.get_params(deep=False).items()
        return cls(
            type(estimator), {k: parameter(v) for k, v in given if k not in defaults or repr(v) != repr(defaults[k])}
        )

    def build(self, n: int, seed: int, *, reseed: bool = False) -> Any:
        """The estimator for a sample of size n. It gets `seed` unless it has a seed of its own, or with `reseed`."""
        values = {name: self._at(name, value, n, seed) for name, value in self.parameters.items()}
        return seeded(self.target(*self._at("", self.arguments, n, seed), **values), seed, reseed=reseed)

    def _at(self, name: str, value: Any, n: int, seed: int) -> Any:
        if isinstance(value, Recipe):
            return value.build(n, seed)
        if type(value) in (list, tuple):
            return type(value)(self._at(name, item, n, seed) for item in value)
        if not isinstance(value, PowerLaw):
            return copy.deepcopy(value)  # a fit must leave nothing behind for the next
        return value.ceil(n) if self._is_count(name, value) else value(n)

    def _is_count(self, name: str, law: PowerLaw) -> bool:
        """Whether a parameter is to be rounded up. One that may be a count or a share is a count if it grows."""
        rules = getattr(self.target, "_parameter_constraints", {}).get(name, ())
        kinds = [getattr(rule, "type", rule) for rule in rules]
        if Real in kinds and Integral not in kinds:
            return False
        return self._looks_whole(name, law) and (bool(kinds) or self._has_number(name) or name.startswith(_COUNTS))

    def _default(self, name: str) -> Any:
        return getattr(inspect.signature(self.target).parameters.get(name), "default", None)

    def _has_number(self, name: str) -> bool:
        return isinstance(self._default(name), int | float)

    def _looks_whole(self, name: str, law: PowerLaw) -> bool:
        return isinstance(self._default(name), int) if self._has_number(name) else law.order > (0, 0)

    @property
    def revision(self) -> int:
        """1 where a parameter that looks like a count is kept as a real number."""
        laws = {name: value for name, value in self.parameters.items() if isinstance(value, PowerLaw)}
        return int(any(self._looks_whole(name, law) != self._is_count(name, law) for name, law in laws.items()))

    @property
    def has_seed(self) -> bool:
        nested = [value for value in self.parameters.values() if isinstance(value, Recipe)]
        return self.parameters.get("random_state") is not None or any(recipe.has_seed for recipe in nested)

    def __str__(self) -> str:
        words = [*map(str, self.arguments), *(f"{k}={v}" for k, v in self.parameters.items())]
        return f"{self.target.__name__}({', '.join(words)})"


def seeded(estimator: Any, seed: int, *, reseed: bool = False) -> Any:
    """With `seed` for each `random_state` that is unset. With `reseed`, one that is set is mixed with it."""
    present = estimator.get_params() if hasattr(estimator, "get_params") else {}
    states = {name: value for name, value in present.items() if name.endswith("random_state")}
    seeds = {name: seed for name, value in states.items() if value is None or reseed}
    seeds |= {name: (seed + value) % 2**31 for name, value in states.items() if reseed and isinstance(value, int)}
    return estimator.set_params(**seeds) if seeds else estimator
