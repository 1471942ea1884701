"""Families of distributions to search.

An optimiser works on points of the unit cube. A family turns each into a *draft*, a mapping from names to plain numbers
and lists, and a draft into a distribution. Drafts are what is stored, shrunk and written out.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from simulate import distributions, multiclass
from simulate.core.arrays import Floats, floats
from simulate.core.errors import InputError, require, require_count
from simulate.core.identity import added
from simulate.core.trust import is_built_in
from simulate.core.typed import normalised, signature
from simulate.core.words import counted
from simulate.design.guards import try_a_draw
from simulate.distributions import Boxes, Distribution, FiniteSupport
from simulate.distributions.scenario import Scenario

Draft: TypeAlias = dict[str, Any]
Roundings: TypeAlias = Callable[[Any], Sequence[Any]]
"""From a number to simpler ones, the simplest first."""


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


def _rounder(value: Any, roundings: Roundings) -> Iterator[Any]:
    for rounded in roundings(value):
        if rounded == value:
            return
        yield rounded


def _with_one_rounded(draft: Draft, name: str, roundings: Roundings) -> Iterator[Draft]:
    """First with all of its numbers at their simplest, then with each alone a little simpler."""
    values = np.array(draft[name], object)
    plainest = np.frompyfunc(lambda value: roundings(value)[0], 1, 1)(values)
    if (plainest != values).sum() > 1:
        yield draft | {name: plainest.tolist()}
    for place, value in np.ndenumerate(values):
        for rounded in _rounder(value, roundings):
            changed = values.copy()
            changed[place] = rounded
            yield draft | {name: changed.tolist()}


def _nearest(value: float, choices: Sequence[float]) -> float:
    return min(choices, key=lambda choice: abs(math.log(choice / value)))


def _etas(eta: float) -> list[float]:
    return [0.9 if eta > 0.5 else 0.1, min(max(round(eta, 1), 0.1), 0.9), round(round(20 * eta) / 20, 2)]


def _masses(mass: int) -> list[float]:
    return [1, _nearest(mass, (1, 2, 5, 10)), _nearest(mass, (1, 2, 3, 4, 5, 10, 15, 20))]


def _odds(odds: float) -> list[float]:
    return [1.0, _nearest(odds, (0.1, 0.5, 1.0, 2.0, 10.0)), float(f"{odds:.1g}")]


def _coordinates(x: int) -> list[int]:
    sign = 1 if x > 0 else -1
    return [sign, sign * int(_nearest(abs(x), (1, 2, 5, 10, 20, 50, 100))), int(float(f"{x:.1g}"))]


@dataclass(frozen=True)
class _OnGrid(Space):
    """Up to `count` places on a small grid, so that they often share coordinates. Each has a mass and an η."""

    d: int = 2
    classes: int = added(2)

    def __post_init__(self) -> None:
        require_count("classes", self.classes, 2, 10)
        require_count("d", self.d, 1, 10)
        require_count("the number of points or boxes", self.count, 1, 64)

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    def _levels(self) -> int:
        if self.d == 1:
            return self.count
        return max(3, math.ceil(self.count ** (1 / self.d) - 1e-9))

    @property
    def dimension(self) -> int:
        return self.count * (1 + self._etas + self.d)

    @property
    def _etas(self) -> int:
        """How many numbers make one η. For more than two classes they are whole weights, one for each."""
        return 1 if self.classes == 2 else self.classes

    @property
    def _of_classes(self) -> str:
        return "" if self.classes == 2 else f" with {self.classes} classes"

    def _eta_of(self, draft: Draft) -> list[Any]:
        if self.classes == 2:
            return list(draft["eta"])
        return [[weight / sum(row) for weight in row] for row in draft["eta"]]

    def _places(self, numbers: Floats) -> list[list[int]]:
        if self.d == 1:
            return [[k] for k in range(self.count)]
        return list(np.minimum(numbers * self._levels, self._levels - 1).astype(int).tolist())

    def draft(self, numbers: Floats) -> Draft:
        rows = numbers[: self.count * (1 + self._etas + self.d)].reshape(self.count, -1)
        places = self._places(rows[:, 1 + self._etas :])
        # The lowest tenth of a mass's range leaves the point out. Of equal points, the first is kept.
        kept = [k for k, place in enumerate(places) if places.index(place) == k and (rows[k, 0] > 0.1 or k == 0)]
        weights = np.rint(20 ** rows[kept, 1 : 1 + self._etas]).astype(int)
        return {
            "points": [places[k] for k in kept],
            "mass": np.rint(20 ** np.maximum((rows[kept, 0] - 0.1) / 0.9, 0)).astype(int).tolist(),
            "eta": ((0.05 + 0.9 * rows[kept, 1]).round(2) if self.classes == 2 else weights).tolist(),
        }

    def simpler(self, draft: Draft) -> Iterator[Draft]:
        yield from self._with_fewer(draft)
        ranks = np.column_stack([np.unique(x, return_inverse=True)[1] for x in np.transpose(draft["points"])]).tolist()
        if ranks != draft["points"]:
            yield draft | {"points": ranks}
        yield from _with_one_rounded(draft, "mass", _masses)
        yield from _with_one_rounded(draft, "eta", _etas if self.classes == 2 else _masses)

    def _with_fewer(self, draft: Draft) -> Iterator[Draft]:
        each = [name for name in ("points", "mass", "eta") if name in draft]
        if self.size(draft) > 1:
            for k in np.argsort(draft["mass"], kind="stable"):
                yield draft | {name: [*draft[name][:k], *draft[name][k + 1 :]] for name in each}

    def _count_for(self, restart: int) -> int:
        """Small drafts are searched more thoroughly than large ones, so restarts take turns."""
        return min((self.count, 4, self.count, 1, self.count, 3, self.count, 2)[restart % 8], self.count)


@dataclass(frozen=True)
class Atoms(_OnGrid):
    """Distributions on a few points, each with a mass and an η.

    Parameters
    ----------
    d : the dimension.
    shape : "any"; "additive", whose log-odds are a sum of functions of one coordinate; or "halfspace", whose Bayes
        rule is a half-space through the origin.
    noise : for "halfspace", the chance that a label is flipped.
    points : the most; by default 5, or 2^d up to 16.
    classes : how many. With more than two, the shape is "any".
    """

    shape: Literal["any", "additive", "halfspace"] = "any"
    noise: float = 0.1
    points: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.shape in ("any", "additive", "halfspace"), "shape", "any, additive or halfspace", self.shape)
        require(0 <= self.noise < 0.5, "noise", "from 0 to below 0.5", self.noise)
        require(self.classes == 2 or self.shape == "any", "shape", "any, since the others have two classes", self.shape)

    def __str__(self) -> str:
        shapes = {"additive": " with additive log-odds", "halfspace": f" with a half-space and noise {self.noise:g}"}
        shape = shapes.get(self.shape, self._of_classes)
        return f"distributions on up to {self.count} points in {counted(self.d, 'dimension')}{shape}"

    @property
    def count(self) -> int:
        if self.points is not None:
            return self.points
        return min(max(5, 2**self.d), 16)

    @property
    def dimension(self) -> int:
        return super().dimension + {"any": 0, "additive": self.d * self._levels, "halfspace": self.d}[self.shape]

    def for_restart(self, number: int) -> "Atoms":
        return replace(self, points=self._count_for(number))

    def _places(self, numbers: Floats) -> list[list[int]]:
        if self.shape != "halfspace":
            return super()._places(numbers)
        centred = 2 * numbers - 1  # a linear score is misled by coordinates of very different sizes
        return list((np.where(centred < 0, -1, 1) * np.rint(100 ** np.abs(centred))).astype(int).tolist())

    def draft(self, numbers: Floats) -> Draft:
        draft, rest = super().draft(numbers), 2 * numbers[super().dimension :] - 1
        if self.shape == "any":
            return draft
        del draft["eta"]
        if self.shape == "halfspace":
            return draft | {
                "normal": np.rint(2.49 * rest).astype(int).tolist() if np.abs(rest).max() > 0.21 else [1] * self.d
            }
        return draft | {"odds": [[float(f"{10**x:.2g}") for x in row] for row in rest.reshape(self.d, -1)]}

    def _eta(self, draft: Draft) -> list[Any]:
        points = np.array(draft["points"])
        if self.shape == "additive":
            odds = floats(draft["odds"])[np.arange(self.d), points].prod(axis=1)
            return list((odds / (1 + odds)).tolist())
        if self.shape == "halfspace":
            return list(np.where(points @ draft["normal"] > 0, 1 - self.noise, self.noise).tolist())
        return self._eta_of(draft)

    def build(self, draft: Draft) -> Distribution:
        return (FiniteSupport if self.classes == 2 else multiclass.FiniteClasses)(**self._parameters(draft))

    def _parameters(self, draft: Draft) -> dict[str, Any]:
        points = np.array(draft["points"])
        if self.shape == "halfspace":  # a point on the boundary would have no side, so it is moved off
            points += np.outer(points @ draft["normal"] == 0, draft["normal"])
        return {"points": points.tolist(), "eta": self._eta(draft | {"points": points}), "mass": draft["mass"]}

    def simpler(self, draft: Draft) -> Iterator[Draft]:
        if self.shape == "any":
            yield from super().simpler(draft)
            return
        yield from self._with_fewer(draft)
        yield from _with_one_rounded(draft, "mass", _masses)
        if self.shape == "additive":
            yield from _with_one_rounded(draft, "odds", _odds)
        else:
            yield from _with_one_rounded(draft, "points", _coordinates)

    def node(self, draft: Draft) -> dict[str, Any]:
        if self.classes == 2:
            target = "distributions.FiniteSupport"
        else:
            target = "multiclass.FiniteClasses"
        return {"_target_": f"simulate.{target}", **self._parameters(draft)}


@dataclass(frozen=True)
class Patches(_OnGrid):
    """Distributions on a few unit boxes, each with a mass and an η, and X uniform inside.

    Parameters
    ----------
    d : the dimension.
    boxes : the most.
    classes : how many.
    """

    boxes: int = 8

    def __str__(self) -> str:
        return f"distributions on up to {self.count} boxes in {counted(self.d, 'dimension')}{self._of_classes}"

    @property
    def count(self) -> int:
        return self.boxes

    def for_restart(self, number: int) -> "Patches":
        return replace(self, boxes=self._count_for(number))

    def _parameters(self, draft: Draft) -> dict[str, Any]:
        high = (np.array(draft["points"]) + 1).tolist()
        return {"low": draft["points"], "high": high, "eta": self._eta_of(draft), "mass": draft["mass"]}

    def build(self, draft: Draft) -> Distribution:
        return (Boxes if self.classes == 2 else multiclass.BoxClasses)(**self._parameters(draft))

    def node(self, draft: Draft) -> dict[str, Any]:
        target = "distributions.Boxes" if self.classes == 2 else "multiclass.BoxClasses"
        return {"_target_": f"simulate.{target}", **self._parameters(draft)}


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
                draft[name] = min(
                    math.ceil(low) + int(share * (math.floor(high) - math.ceil(low) + 1)), math.floor(high)
                )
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
            simpler = () if self._is_whole(name) else _rounder(draft[name], roundings)
            yield from (draft | {name: value} for value in simpler if low <= value <= high)

    def node(self, draft: Draft) -> dict[str, Any] | None:
        if node := _as_node(self.build(draft)):
            return dict(node)
        module, name = (getattr(self.make, attribute, "<") for attribute in ("__module__", "__qualname__"))
        if module == "__main__" or "<" in name:
            return None
        return {"_target_": f"{module}.{name}", **draft}


def _as_node(value: Any) -> Any:
    """A built-in object by its parameters; None if it holds anything else."""
    if type(value) in (FiniteSupport, multiclass.FiniteClasses):
        points, mass = value.support
        fields = {"points": points, "eta": value.eta(points), "mass": mass}
    elif type(value) in (Boxes, multiclass.BoxClasses):
        fields = {"low": value.low, "high": value.high, "eta": value.etas, "mass": value.mass}
    elif dataclasses.is_dataclass(value) and is_built_in(type(value)):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    elif isinstance(value, list | tuple):
        items = list(map(_as_node, value))
        return None if None in items else items
    else:
        return value if isinstance(value, int | float | str) else None
    nodes = {name: _as_node(item) for name, item in fields.items()}
    if None in nodes.values():
        return None
    if not isinstance(value, Distribution):
        return nodes
    name = type(value).__name__
    homes = (module.__name__ for module in (distributions, multiclass) if name in module.__all__)
    if home := next(homes, None):
        return {"_target_": f"{home}.{name}", **nodes}
    return None
