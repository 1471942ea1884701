"""Families of distributions to search.

An optimiser works on points of the unit cube. A family turns each into a *draft*, a mapping from names to plain numbers
and lists, and a draft into a distribution. Drafts are what is stored, shrunk and written out.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from simulate.adversary.nodes import written_out
from simulate.adversary.rounding import Draft, simpler_than
from simulate.core.arrays import Floats
from simulate.core.errors import InputError, require
from simulate.core.typed import normalised, signature
from simulate.design.guards import try_a_draw
from simulate.distributions import Distribution
from simulate.distributions.scenario import Scenario


class Space(ABC):
    """What the search needs of a family."""

    @property
    @abstractmethod
    def dimension(self) -> int:
        """How many numbers from 0 to 1 make a draft."""

    @abstractmethod
    def draft(self, numbers: Floats) -> Draft: ...

    @abstractmethod
    def build(self, draft: Draft) -> Distribution: ...

    @abstractmethod
    def simpler(self, draft: Draft) -> Iterator[Draft]:
        """Drafts that are one step simpler, the largest steps first. No chain of them is endless."""

    @abstractmethod
    def node(self, draft: Draft) -> dict[str, Any] | None:
        """The distribution as YAML has it, if it can."""

    def checked(self, draft: Draft) -> Distribution:
        """As `build`, but it raises if the distribution does not work."""
        return self.build(draft)

    def size(self, draft: Draft) -> int:
        """How many points it has."""
        return len(draft.get("points", ()))

    def for_restart(self, number: int) -> "Space":
        return self


class Family(Space):
    """Your own family: `make(**numbers)` gives a distribution.

    Parameters
    ----------
    make : a function or a class.
    ranges : `name=(low, high)` for each number. It is a whole number if `make` annotates it as an int, or gives it an
        int for a default.
    """

    def __init__(self, make: Callable[..., Distribution], **ranges: tuple[float, float]) -> None:
        require(callable(make), "make", "a function that gives a distribution", make)
        require(ranges, "ranges", "given as name=(low, high)", ranges)
        for name, ends in ranges.items():
            is_pair = np.shape(ends) == (2,) and all(isinstance(end, int | float | np.number) for end in ends)
            require(is_pair and -math.inf < ends[0] < ends[1] < math.inf, name, "a range (low, high)", ends)
        self.make = make
        self.ranges: Mapping[str, tuple[float, float]] = {name: (float(a), float(b)) for name, (a, b) in ranges.items()}

    def __str__(self) -> str:
        name = getattr(self.make, "__name__", "your function").strip("<>")
        return f"distributions of the family {name}({', '.join(self.ranges)})"

    @property
    def dimension(self) -> int:
        return len(self.ranges)

    def _is_whole(self, name: str) -> bool:
        parameter = signature(self.make).get(name)
        if parameter is None or parameter.annotation is float:
            return False
        return parameter.annotation is int or type(parameter.default) is int

    def draft(self, numbers: Floats) -> Draft:
        draft: Draft = {}
        for (name, (low, high)), share in zip(self.ranges.items(), numbers.tolist(), strict=True):
            if self._is_whole(name):
                least, most = math.ceil(low), math.floor(high)
                draft[name] = min(least + int(share * (most - least + 1)), most)
            else:
                draft[name] = low + share * (high - low)
        return draft

    def build(self, draft: Draft) -> Distribution:
        made = self.make(**draft)
        if not isinstance(made, Distribution):
            raise InputError(f"the family gave {made!r:.60}, which is no Distribution")
        return normalised(made)

    def checked(self, draft: Draft) -> Distribution:
        P = self.build(draft)
        try_a_draw(Scenario(P).at(512).train)
        return P

    def simpler(self, draft: Draft) -> Iterator[Draft]:
        def roundings(value: float) -> list[float]:
            return [0.0, *(float(f"{value:.{digits}g}") for digits in (1, 2, 3))]

        for name, (low, high) in self.ranges.items():
            simpler = () if self._is_whole(name) else simpler_than(draft[name], roundings)
            yield from (draft | {name: value} for value in simpler if low <= value <= high)

    def node(self, draft: Draft) -> dict[str, Any] | None:
        if node := written_out(self.build(draft)):
            return dict(node)
        module, name = (getattr(self.make, attribute, "<") for attribute in ("__module__", "__qualname__"))
        if module == "__main__" or "<" in name:
            return None
        return {"_target_": f"{module}.{name}", **draft}
