"""The Slurm executor: a job array with a local pool inside each job, and a report job after it."""

import getpass
import json
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.core.files import require_writable, write
from simulate.sweep.executors import Executor, Local
from simulate.sweep.plan import batched
from simulate.sweep.work import Task
from simulate.sweep.worker import Runner

log = logging.getLogger("simulate")


@dataclass(frozen=True)
class Slurm(Executor):
    """Up to `array_size` jobs, each with `cpus` workers and `memory_gb` in all, for `time` as sbatch reads it.

    `setup` holds shell lines to run first in each job, and `options` any other sbatch options by long name.
    """

    partition: str | None = None
    account: str | None = None
    time: int | str = 60
    memory_gb: float = 4.0
    cpus: int = 2
    array_size: int = 16
    setup: tuple[str, ...] = ()
    options: Mapping[str, str | int | bool] = field(default_factory=dict)
    wait: bool = False

    def __post_init__(self) -> None:
        valid = re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", str(self.time))
        require(valid, "time", "minutes, or a time such as '1-12:00:00'", self.time)
        require(self.cpus >= 1, "cpus", "at least 1", self.cpus)
        require(self.array_size >= 1, "array_size", "at least 1", self.array_size)
        for name, value in {"partition": self.partition, "account": self.account, **self.options}.items():
            require(re.fullmatch(r"[\w-]+", name), "options", "sbatch's long names without the dashes", name)
            require(str(value).isprintable(), name, "text on one line", value)
        Local(self.cpus, self.memory_gb)

    def workers(self, tasks: Sequence[Task]) -> int:
        return self.array_size * Local(self.cpus, self.memory_gb).workers(tasks)

    def queued(self, folder: Path) -> dict[str, Ints]:
        claimed: dict[str, list[int]] = defaultdict(list)
        for claims in _live_claims(folder / "slurm").values():
            for key, replicates in claims.items():
                claimed[key] += replicates
        return {key: np.array(replicates) for key, replicates in claimed.items()}

    def execute(self, tasks: Sequence[Task], runner: Runner, report: Sequence[str]) -> bool:
        folder = runner.store.folder.parent / "slurm"
        require_writable(folder)
        if tasks:
            self._submit(tasks, runner, report, folder)
        elif live := _live_claims(folder):
            log.info("Nothing to submit: %d jobs are still queued or running.", len(live))
        else:
            return True
        while self.wait and _live_claims(folder):
            time.sleep(2)
        return self.wait

    def _submit(self, tasks: Sequence[Task], runner: Runner, report: Sequence[str], folder: Path) -> None:
        from submitit.core.utils import FailedJobError
        from submitit.helpers import CommandFunction

        batches = batched(tasks, self.workers(tasks))
        shares: list[list[Task]] = [[] for _ in range(min(self.array_size, len(batches)))]
        loads = np.zeros(len(shares))
        for batch in batches:
            shares[loads.argmin()] += batch
            loads[loads.argmin()] += sum(task.seconds for task in batch)
        try:
            array = self._executor(folder, "simulate", self.cpus, {})
            jobs = array.map_array(_Share(Local(self.cpus, self.memory_gb), runner), shares)
            _claim(folder, {job.job_id: _keys(share) for job, share in zip(jobs, shares, strict=True)})
            # The report follows every job that is still alive here, however those jobs end.
            arrays = sorted({job.partition("_")[0] for job in [*_live_claims(folder), jobs[0].job_id]})
            after = self._executor(folder, "simulate-report", 1, {"dependency": "afterany:" + ":".join(arrays)})
            last = after.submit(CommandFunction(list(report), cwd=Path.cwd()))
        except FailedJobError as error:
            raise InputError(f"executor: sbatch refused the job. {str(error).strip()}") from None
        _claim(folder, {last.job_id: {}})
        log.info(
            "Submitted %s tasks as %d jobs of array %s; job %s writes the report after them. Logs: %s",
            f"{len(tasks):,}", len(jobs), jobs[0].job_id.partition("_")[0], last.job_id, folder,
        )  # fmt: skip

    def _executor(self, folder: Path, name: str, cpus: int, extra: Mapping[str, str]) -> Any:
        from submitit import SlurmExecutor

        # A job must find the same modules as this process, a user's own among them.
        path = f"export PYTHONPATH={shlex.quote(os.pathsep.join(str(Path(p).resolve()) for p in sys.path))}"
        executor = SlurmExecutor(folder, max_num_timeout=0)
        executor.update_parameters(
            job_name=name,
            partition=self.partition,
            account=self.account,
            time=self.time,
            mem=f"{round(1024 * self.memory_gb)}M",
            cpus_per_task=cpus,
            array_parallelism=self.array_size,
            setup=[path, *self.setup],
            additional_parameters={**{k: v for k, v in self.options.items() if v is not False}, **extra},
            stderr_to_stdout=True,
            use_srun=False,
        )
        return executor


@dataclass(frozen=True)
class _Share:
    """What one job of the array runs."""

    local: Local
    runner: Runner

    def __call__(self, tasks: Sequence[Task]) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, which would outlast scancel
        self.local.execute(tasks, self.runner, [])


def _keys(tasks: Sequence[Task]) -> dict[str, list[int]]:
    keys = defaultdict(list)
    for task in tasks:
        for unit in task.units:
            keys[unit.key].append(task.replicate)
    return keys


def _claim(folder: Path, claims: Mapping[str, Mapping[str, list[int]]]) -> None:
    write(folder / f"claims-{next(iter(claims))}.json", json.dumps(claims))


def _live_claims(folder: Path) -> dict[str, dict[str, list[int]]]:
    """What each job that is still queued or running has undertaken. Only the store says what is done."""
    if find_spec("submitit") is None:
        raise InputError("executor=slurm needs the slurm extra. In the project's folder, run: pip install '.[slurm]'")
    if shutil.which("sbatch") is None:
        raise InputError("executor=slurm found no sbatch: run it on a cluster's login node, or use executor=local")
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}"]
    answer = subprocess.run(
        [*command, "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING"], capture_output=True, text=True
    )
    if answer.returncode:
        raise ChildProcessError(f"squeue failed, so it is not known what is still queued: {answer.stderr.strip()}")
    live = set(answer.stdout.split())
    claims = (json.loads(path.read_bytes()) for path in folder.glob("claims-*.json"))
    return {job: keys for claim in claims for job, keys in claim.items() if job in live}
