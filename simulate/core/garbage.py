"""Python's garbage collector, which searches all that has been imported whenever enough new objects have been made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rarely_collected() -> Iterator[None]:
    """For importing and drawing, which make millions of small objects, and would spend a quarter of their time on it.

    Never fit anything large inside this: an array in a cycle of references would outstay its task.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and 200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
