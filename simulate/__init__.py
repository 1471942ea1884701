"""Consistency experiments: as n grows, does a classifier's risk reach the Bayes risk?

    >>> from simulate import Study
    >>> outcome = Study("triangle", ["adaboost", "svm"], n=[100, 1000]).run()

`Study` fits methods to distributions at growing sample sizes, and `run` does so for a named experiment. `load` opens a
study's folder, `analyze` judges a table of your own, and `evaluate` gives the true risk of one fitted model. The
distributions, methods, learners and losses are in the subpackages of those names. Each name is imported when it is
first used, so importing this package takes no time.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulate import adversary, analysis, core, distributions, learners, losses, methods, multiclass, report, risk
    from simulate.core import InputError, PowerLaw
    from simulate.risk import evaluate
    from simulate.study import Dask, Local, Serial, Setup, Slurm, Study, analyze, load, run

# In a checkout, conf/ and experiments/ stand beside this package; a wheel has them inside it.
if not (Path(__file__).parent / "conf").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

__all__ = [
    "Dask",
    "InputError",
    "Local",
    "PowerLaw",
    "Serial",
    "Setup",
    "Slurm",
    "Study",
    "adversary",
    "analysis",
    "analyze",
    "core",
    "distributions",
    "evaluate",
    "learners",
    "load",
    "losses",
    "methods",
    "multiclass",
    "report",
    "risk",
    "run",
]
_MODULES = (
    *("adversary", "analysis", "core", "distributions", "estimator", "learners", "losses", "methods", "multiclass"),
    *("report", "risk", "study", "sweep", "theory"),
)
_HOMES = {"InputError": "core", "PowerLaw": "core", "evaluate": "risk"}
"""Where each name is that `simulate.study` does not have."""


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"simulate.{name}")
    if name in __all__:
        return getattr(importlib.import_module(f"simulate.{_HOMES.get(name, 'study')}"), name)
    raise AttributeError(f"module 'simulate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
