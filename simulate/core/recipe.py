"""A third-party estimator, described so that it can be built afresh for each fit."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from simulate.core.power_law import PowerLaw


@dataclass(frozen=True)
class Recipe:
    """A class and its parameters, any of which may be a power law of n or another recipe."""

    target: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def build(self, n: int, seed: int) -> Any:
        """The estimator for a sample of size n, seeded unless the recipe gives a seed of its own."""
        values = {name: self._at(name, value, n, seed) for name, value in self.parameters.items()}
        estimator = self.target(**values)
        present = estimator.get_params() if hasattr(estimator, "get_params") else {}
        unseeded = [name for name, value in present.items() if name.endswith("random_state") and value is None]
        return estimator.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else estimator

    def _at(self, name: str, value: Any, n: int, seed: int) -> Any:
        if isinstance(value, Recipe):
            return value.build(n, seed)
        if isinstance(value, list | tuple):
            return type(value)(self._at(name, item, n, seed) for item in value)
        if not isinstance(value, PowerLaw):
            return value
        # A count is rounded up. It is told from a real number by its default or, without one, by growing.
        default = getattr(inspect.signature(self.target).parameters.get(name), "default", None)
        is_count = isinstance(default, int) if isinstance(default, int | float) else value.order > (0, 0)
        return value.ceil(n) if is_count else value(n)

    def __str__(self) -> str:
        return f"{self.target.__name__}({', '.join(f'{k}={v}' for k, v in self.parameters.items())})"
