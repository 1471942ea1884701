"""Test points, which every fit of one replicate shares."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from simulate.core.arrays import Floats, in_chunks
from simulate.core.seeds import generator, globals_kept, seed_globals
from simulate.distributions import Distribution

KEPT_NUMBERS = 2**23
"""About as many coordinates are kept for later tasks."""


@dataclass(frozen=True, eq=False)
class TestSet:
    """About `size` points of P, which are drawn when first needed."""

    P: Distribution
    size: int
    draw: Callable[[Distribution, int], Floats]

    @cached_property
    def X(self) -> Floats:
        return self.P.rows(self.draw(self.P, self.size))

    @cached_property
    def eta(self) -> Floats:
        return in_chunks(self.P.eta, self.X)


def drawn_by(rng: np.random.Generator) -> Callable[[Distribution, int], Floats]:
    return lambda P, size: P.test_points(size, rng)


def drawn_at(*place: int) -> Callable[[Distribution, int], Floats]:
    """Points that depend on the place alone, and not on which task first asks for them."""

    def draw(P: Distribution, size: int) -> Floats:
        with globals_kept():
            seed_globals(*place)
            return P.quick_test_points(size, generator(*place))

    return draw


@dataclass
class _Cache:
    """The latest test sets. Each is kept with the object that its key has the id of."""

    sets: dict[Hashable, tuple[object, TestSet]] = field(default_factory=dict)

    def get(self, source: object, place: Hashable, fresh: TestSet) -> TestSet:
        key = id(source), type(fresh.P), place, fresh.size
        self.sets[key] = self.sets.pop(key, (source, fresh))
        while len(self.sets) > 1 and sum(own.size * own.P.d for _, own in self.sets.values()) > KEPT_NUMBERS:
            del self.sets[next(iter(self.sets))]
        return self.sets[key][1]


_CACHE: ContextVar[_Cache | None] = ContextVar("shelf", default=None)


@contextmanager
def sharing_test_sets() -> Iterator[None]:
    """Inside this, `shared` draws no set twice. It saves time, and changes no number."""
    token = _CACHE.set(_CACHE.get() or _Cache())
    try:
        yield
    finally:
        _CACHE.reset(token)


def shared(source: object, P: Distribution, size: int, place: tuple[int, ...]) -> TestSet:
    """`source` is the object that P always comes from."""
    return (_CACHE.get() or _Cache()).get(source, place, TestSet(P, size, drawn_at(*place)))
