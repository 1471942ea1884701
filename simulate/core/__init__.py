"""The vocabulary that every other package shares."""

from simulate.core.errors import InputError
from simulate.core.power_law import PowerLaw

__all__ = ["InputError", "PowerLaw"]
