"""The argument of `Study.planned`."""

from simulate.store.keys import Keys

__all__ = ["Keys"]
