"""Quantities that grow or shrink with the sample size."""

import functools
import math
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

from simulate.core.errors import require


@dataclass(frozen=True)
class PowerLaw:
    """scale · n^exponent · (ln n)^log_exponent.

    Parameters
    ----------
    scale, exponent, log_exponent : a positive factor, and the powers of n and of ln n.
    """

    scale: float = 1.0
    exponent: float = 0.0
    log_exponent: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():  # `checks_types` would import numpy, which `list` does without
            require(isinstance(value, Real), name, "a number", value)
        require(0 < self.scale < math.inf, "scale", "a positive number", self.scale)
        require(abs(self.exponent) <= 16, "exponent", "between -16 and 16", self.exponent)
        require(abs(self.log_exponent) <= 16, "log_exponent", "between -16 and 16", self.log_exponent)

    def __call__(self, n: int) -> float:
        return self.scale * math.pow(n, self.exponent) * math.pow(math.log(max(n, 2)), self.log_exponent)

    def ceil(self, n: int) -> int:
        """The value rounded up, where a whole number stays whole: ⌈1024^(1−0.7)⌉ is 8, not 9."""
        value = self(n)
        # The exponent is off by half an ulp at most, which moves n^exponent by under 1e-14 of itself.
        if math.isclose(value, round(value), rel_tol=2e-14):
            return round(value)
        return math.ceil(value)

    @property
    def order(self) -> tuple[float, float]:
        """The order of growth; orders compare as tuples do, and (0, 0) is a constant."""
        return self.exponent, self.log_exponent

    def __str__(self) -> str:
        factors = [] if self.scale == 1 and any(self.order) else [f"{self.scale:.4g}"]
        for base, power in (("n", self.exponent), ("(ln n)", self.log_exponent)):
            if power:
                factors.append(base if power == 1 else f"{base}^{power:.4g}")
        return "·".join(factors)


Capacity: TypeAlias = float | PowerLaw


def as_power_law(value: Capacity, name: str = "value") -> PowerLaw:
    """A capacity parameter as a function of n; a number is a constant."""
    if isinstance(value, PowerLaw):
        return value
    require(0 < value < math.inf, name, "a positive number or {scale: c, exponent: p}", value)
    return _constant(float(value))


_constant = functools.lru_cache(PowerLaw)  # a booster asks for its shrinkage in every round
