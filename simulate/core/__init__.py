"""The vocabulary that every other package shares.

`Classes` says what labels, η and scores look like, a `Score` is a function of X, and a `PowerLaw` is a parameter that
depends on n. `InputError` is what bad input raises. `identity` describes an object for keys and seeds, `seeds` makes
random numbers that depend only on what is computed, and `trust` says which claims of a class still hold for a subclass.
"""

from simulate.core.errors import InputError
from simulate.core.power_law import PowerLaw

__all__ = ["InputError", "PowerLaw"]
