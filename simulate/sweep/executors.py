"""The local executors, under the names that config files use."""

from simulate.execute.executors import Local, Serial

__all__ = ["Local", "Serial"]
