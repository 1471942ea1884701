"""Studies from Python.

`Study` runs your own objects, `run` a named experiment, `load` opens a folder, and `analyze` judges your own table. A
`Study` is three values: a `Plan` (made in `planning`), its `AnalysisOptions` and its `ExecutionOptions`. `running`
takes them through a run and is the file to read first. Every way in gives an `Outcome`.
"""

from collections.abc import Sequence
from pathlib import Path

from simulate.core.arguments import checks_types
from simulate.core.errors import InputError
from simulate.design.guards import Limits
from simulate.report.options import Figures
from simulate.study.analyzing import analyze
from simulate.study.checking import check_distribution
from simulate.study.checking_methods import check_method
from simulate.study.loading import load
from simulate.study.options import Settle
from simulate.study.outcome import Outcome
from simulate.study.setups import Setup
from simulate.study.study import Study
from simulate.sweep.dask import Dask
from simulate.sweep.executors import Local, Serial
from simulate.sweep.slurm import Slurm

__all__ = [
    "Dask",
    "Figures",
    "Limits",
    "Local",
    "Outcome",
    "Serial",
    "Settle",
    "Setup",
    "Slurm",
    "Study",
    "analyze",
    "check_distribution",
    "check_method",
    "load",
    "run",
]


@checks_types
def run(experiment: str, overrides: Sequence[str] = (), *, config_dir: str | Path | None = None) -> Outcome:
    """Run what a named experiment is missing, then report.

    Parameters
    ----------
    experiment : a name from `python -m simulate list experiment`.
    overrides : those of the command line. They may sweep, as with -m.
    config_dir : a folder of your own YAML files.
    """
    from simulate.cli.load import load as study_of  # Hydra, which a Study does without

    if isinstance(overrides, str):
        raise InputError(f"overrides must be a list of strings, such as [{overrides!r}]")
    return study_of([f"experiment={experiment}", *overrides], multirun=True, config_dir=config_dir).run()
