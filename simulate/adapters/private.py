"""The few things that other libraries offer under no public name. They are read here and nowhere else, and never
changed.

tests/adapters/test_private.py holds each against the library, and CI runs that on the oldest and the newest versions.
"""

import copyreg
import functools
import sys
from typing import Any

import numpy as np


def allowed_types(estimator_class: Any, name: str) -> list[Any]:
    """The constraints that scikit-learn puts on a parameter; none where a class does not list any."""
    rules = getattr(estimator_class, "_parameter_constraints", {}).get(name)
    return rules if isinstance(rules, list) else []


def validate_parameters(estimator: Any) -> None:
    """Raise what scikit-learn's `fit` would say of a bad parameter."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()


def lightgbm_aliases() -> dict[str, list[str]]:
    """Every name of each of LightGBM's parameters. The library must have been imported."""
    return dict(sys.modules["lightgbm"].basic._ConfigAliases._get_all_param_aliases())


def is_numpys_global_generator(value: object) -> bool:
    return value is np.random.random.__self__  # type: ignore[attr-defined]


def is_cached_function(value: object) -> bool:
    return type(value) is type(functools.cache(print))


def slot_names(kind: type) -> list[str]:
    return list(copyreg._slotnames(kind))  # type: ignore[attr-defined]


def unpacked_bytes(path: Any, most: int) -> bytes:
    """Up to so many bytes of a file, which pandas unpacks if its name says that it is compressed."""
    from pandas.io.common import get_handle  # type: ignore[import-not-found]

    with get_handle(path, "rb", compression="infer", is_text=False) as file:
        return bytes(file.handle.read(most))
