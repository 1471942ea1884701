"""The built-in families: a few points, or a few boxes, on a small grid."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, cast

import numpy as np

from simulate import multiclass
from simulate.adversary.families import Space
from simulate.adversary.nodes import node_of
from simulate.adversary.rounding import Draft, plain_coordinates, plain_etas, plain_masses, plain_odds, with_one_rounded
from simulate.core.arguments import checks_types
from simulate.core.arrays import Floats, floats
from simulate.core.errors import require, require_count
from simulate.core.identity import added
from simulate.core.words import counted
from simulate.distributions import Boxes, Distribution
from simulate.distributions.finite import FiniteSupport


@dataclass(frozen=True)
class _OnGrid(Space):
    """Up to `count` places on a small grid, so that they often share coordinates. Each has a mass and an η."""

    d: int = 2
    classes: int = added(2)

    distributions: ClassVar[tuple[type[Distribution], type[Distribution]]]
    """What its drafts become with two classes, and with more."""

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
        return self.count * (1 + self._eta_width + self.d)

    @property
    def _eta_width(self) -> int:
        """How many numbers make one η. For more than two classes they are whole weights, one for each."""
        return 1 if self.classes == 2 else self.classes

    @property
    def _of_classes(self) -> str:
        return "" if self.classes == 2 else f" with {self.classes} classes"

    def _eta_of(self, draft: Draft) -> list[Any]:
        if self.classes == 2:
            return list(draft["eta"])
        return [[weight / sum(row) for weight in row] for row in draft["eta"]]

    @abstractmethod
    def _parameters(self, draft: Draft) -> dict[str, Any]:
        """Those of its distribution."""

    @property
    def _distribution(self) -> Any:
        binary, many = self.distributions
        return binary if self.classes == 2 else many

    def build(self, draft: Draft) -> Distribution:
        return cast(Distribution, self._distribution(**self._parameters(draft)))

    def node(self, draft: Draft) -> dict[str, Any] | None:
        return node_of(self._distribution, self._parameters(draft))

    def _places(self, numbers: Floats) -> list[list[int]]:
        if self.d == 1:
            return [[k] for k in range(self.count)]
        return list(np.minimum(numbers * self._levels, self._levels - 1).astype(int).tolist())

    def draft(self, numbers: Floats) -> Draft:
        """The numbers make a row for each place: its mass, its η and its coordinates."""
        rows = numbers[: self.count * (1 + self._eta_width + self.d)].reshape(self.count, -1)
        masses, etas, coordinates = rows[:, 0], rows[:, 1 : 1 + self._eta_width], rows[:, 1 + self._eta_width :]
        places = self._places(coordinates)
        # The lowest tenth of a mass's range leaves the point out. Of equal points, the first is kept.
        kept = [k for k, place in enumerate(places) if places.index(place) == k and (masses[k] > 0.1 or k == 0)]
        if self.classes == 2:
            eta = (0.05 + 0.9 * etas[kept, 0]).round(2)
        else:
            eta = np.rint(20 ** etas[kept]).astype(int)
        mass = np.rint(20 ** np.maximum((masses[kept] - 0.1) / 0.9, 0)).astype(int)
        return {"points": [places[k] for k in kept], "mass": mass.tolist(), "eta": eta.tolist()}

    def simpler(self, draft: Draft) -> Iterator[Draft]:
        yield from self._with_fewer(draft)
        ranks = np.column_stack([np.unique(x, return_inverse=True)[1] for x in np.transpose(draft["points"])]).tolist()
        if ranks != draft["points"]:
            yield draft | {"points": ranks}
        yield from with_one_rounded(draft, "mass", plain_masses)
        yield from with_one_rounded(draft, "eta", plain_etas if self.classes == 2 else plain_masses)

    def _with_fewer(self, draft: Draft) -> Iterator[Draft]:
        each = [name for name in ("points", "mass", "eta") if name in draft]
        if self.size(draft) > 1:
            for k in np.argsort(draft["mass"], kind="stable"):
                yield draft | {name: [*draft[name][:k], *draft[name][k + 1 :]] for name in each}

    def _count_for(self, restart: int) -> int:
        """Small drafts are searched more thoroughly than large ones, so restarts take turns."""
        return min((self.count, 4, self.count, 1, self.count, 3, self.count, 2)[restart % 8], self.count)


@checks_types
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

    distributions = FiniteSupport, multiclass.FiniteClasses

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
            if np.abs(rest).max() <= 0.21:  # which would all round to 0
                return draft | {"normal": [1] * self.d}
            return draft | {"normal": np.rint(2.49 * rest).astype(int).tolist()}
        return draft | {"odds": [[float(f"{10**x:.2g}") for x in row] for row in rest.reshape(self.d, -1)]}

    def _eta(self, draft: Draft) -> list[Any]:
        points = np.array(draft["points"])
        if self.shape == "additive":
            odds = floats(draft["odds"])[np.arange(self.d), points].prod(axis=1)
            return list((odds / (1 + odds)).tolist())
        if self.shape == "halfspace":
            return list(np.where(points @ draft["normal"] > 0, 1 - self.noise, self.noise).tolist())
        return self._eta_of(draft)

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
        yield from with_one_rounded(draft, "mass", plain_masses)
        if self.shape == "additive":
            yield from with_one_rounded(draft, "odds", plain_odds)
        else:
            yield from with_one_rounded(draft, "points", plain_coordinates)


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

    distributions = Boxes, multiclass.BoxClasses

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
