"""The Slurm executor, under the name that config files use."""

from simulate.execute.slurm import Slurm

__all__ = ["Slurm"]
