"""Random numbers that depend on what is computed, and not on where or when."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from simulate.core.identity import describe, digest


def generator(seed: int, subject: int, *position: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(subject, *position)))


def seed_of(value: object) -> int:
    """A number that depends on a value's name and parameters, but not on the text of its code."""
    return int(digest(describe(value))[:16], 16) | 1 << 63


def seed_globals(*place: int) -> None:
    """Seed numpy's and Python's global generators, for outside code that draws from them."""
    entropy = digest([int(number) for number in place])
    random.seed(entropy)
    np.random.seed(np.frombuffer(bytes.fromhex(entropy), "<u4"))  # noqa: NPY002


@contextmanager
def globals_kept() -> Iterator[None]:
    """Leave the caller's global generators as they were."""
    numpy_state = np.random.get_state()  # noqa: NPY002
    python_state = random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
