"""Random numbers that depend on what is computed, and not on where or when.

Our own code draws from a generator that it is given. Outside code often draws from a global one instead: Python's,
numpy's or PyTorch's. Those are seeded for each stage of a task, and the caller's states are put back afterwards.
"""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from simulate.core.identity import describe, digest

Result = TypeVar("Result")


def generator(seed: int, subject: int, *position: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(subject, *position)))


def seed_of(value: object) -> int:
    """A number that depends on a value's name and parameters, but not on the text of its code."""
    return int(digest(describe(value))[:16], 16) | 1 << 63


def seed_globals(*place: int) -> None:
    """Seed the global generators. PyTorch's is among them once it has been imported."""
    entropy = digest([int(number) for number in place])
    random.seed(entropy)
    np.random.seed(np.frombuffer(bytes.fromhex(entropy), "<u4"))  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(int(entropy[:15], 16))


def call_seeded(work: Callable[[], Result], *place: int) -> Result:
    """Call `work` with the global generators seeded. If it imports PyTorch, it missed that seed and is repeated."""
    had_torch = "torch" in sys.modules
    seed_globals(*place)
    result = work()
    if "torch" in sys.modules and not had_torch:
        return call_seeded(work, *place)
    return result


class GlobalStates:
    """The states of the global generators at one moment."""

    def __init__(self) -> None:
        self._numpy = np.random.get_state()  # noqa: NPY002
        self._python = random.getstate()
        torch = sys.modules.get("torch")
        self._torch = torch.get_rng_state() if torch else None

    def restore(self) -> None:
        np.random.set_state(self._numpy)  # noqa: NPY002
        random.setstate(self._python)
        if self._torch is not None:
            sys.modules["torch"].set_rng_state(self._torch)


@contextmanager
def globals_kept() -> Iterator[None]:
    """Leave the caller's global generators as they were."""
    states = GlobalStates()
    try:
        yield
    finally:
        states.restore()
