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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import packed, unpacked
from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.core.files import require_writable, write
from simulate.core.paths import published
from simulate.design.work import Task
from simulate.sweep.batches import batched
from simulate.sweep.executors import Executor, Local, Order, Receipt, require_sendable
from simulate.sweep.verify import probes

log = logging.getLogger("simulate")

_ALWAYS_SET = ("time", "mem", "mem-per-cpu", "mem-per-gpu", "array", "job-name", "output", "error", "open-mode")
_VARIABLES = {"time": "timelimit", "mem": "mem-per-node", "array": "array-inx", "no-requeue": "requeue"}
"""The options whose variables have another name."""


@dataclass(frozen=True)
class Slurm(Executor):
    """A job array on a Slurm cluster.

    Parameters
    ----------
    partition, account : as for sbatch; by default the cluster's.
    time : for each job, in minutes or as sbatch reads it.
    memory_gb, cpus : for each job, which runs as many workers as both allow.
    array_size : the most jobs to share the work among.
    setup : shell lines to run first in each job.
    options : any other sbatch options, by long name. One that sets the memory replaces `memory_gb`.
    wait : whether to wait for the jobs, and so for the verdicts.
    timeout : seconds after which a task is stopped and counts as failed.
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
    timeout: float | None = None
    needs_folder = True

    def __post_init__(self) -> None:
        valid = re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", str(self.time))
        require(valid, "time", "minutes, or a time such as '1-12:00:00'", self.time)
        require(self.cpus >= 1, "cpus", "at least 1", self.cpus)
        require(self.array_size >= 1, "array_size", "at least 1", self.array_size)
        for name, value in {"partition": self.partition, "account": self.account, **self.options}.items():
            require(re.fullmatch(r"[\w-]+", name), "options", "sbatch's long names without the dashes", name)
            require(str(value).isprintable(), name, "text on one line", value)
        _ = self._local

    @property
    def waits(self) -> bool:
        return self.wait

    @property
    def _sets_memory(self) -> bool:
        return any(name.replace("_", "-") in ("mem", "mem-per-cpu", "mem-per-gpu") for name in self.options)

    @property
    def _local(self) -> Local:
        """The pool inside a job. Where the options set the memory, the job reads it from its environment."""
        return Local(self.cpus, None if self._sets_memory else self.memory_gb, self.timeout)

    @property
    def on_this_machine(self) -> Local:
        return Local(1, timeout=self.timeout)

    def workers(self, tasks: Sequence[Task]) -> int:
        return self.array_size * (self.cpus if self._sets_memory else self._local.workers(tasks))

    def queued(self, folder: Path) -> dict[str, Ints]:
        claimed: dict[str, list[int]] = defaultdict(list)
        for claims in _live_claims(folder / "slurm").values():
            for key, replicates in claims.items():
                claimed[key] += replicates
        return {key: np.array(replicates) for key, replicates in claimed.items()}

    @contextmanager
    def open(self) -> Iterator[Callable[[Order], Receipt]]:
        yield self._carry_out

    def _carry_out(self, order: Order) -> Receipt:
        home = order.runner.store.folder.parent
        folder = home / "slurm"
        require_writable(folder)
        # The queue is asked first: a job that ends between the two questions is then found in the store.
        queued = self.queued(home)
        tasks = order.missing(queued)
        suspects = _suspects(order) if order.verify and (tasks or not queued) else []
        if tasks or suspects:
            self._submit(order, tasks, suspects, folder)
        elif live := _live_claims(folder):
            log.info("Nothing to submit: %d jobs are still queued or running.", len(live))
        else:
            _tidy(folder)
            return Receipt(0)
        while self.wait and _live_claims(folder):
            time.sleep(1)
        _tidy(folder)
        return Receipt(len(tasks), ended=self.wait)

    def _submit(self, order: Order, tasks: Sequence[Task], suspects: Sequence[Task], folder: Path) -> None:
        from submitit.core.utils import FailedJobError

        # Each job checks the stored rows of outside code, and computes its suspects only if they fail.
        everything = list({task.name: task for task in (*tasks, *suspects)}.values())
        shares = self._shares(everything)
        require_sendable(order.plan.requests)
        mirror = order.mirror()
        share_of = _Share(self._local, mirror, packed(replace(order, afterwards=None, mirror=Mirror)))
        afterwards = order.afterwards and _Afterwards(mirror, packed(order.afterwards), folder)
        names = [frozenset(task.name for task in share) for share in shares]
        before = set(folder.iterdir())
        try:
            with _without_variables(self._own_variables):
                jobs = self._executor(folder, "simulate", self.cpus, {}).map_array(share_of, names)
                _claim(folder, {job.job_id: _keys(share) for job, share in zip(jobs, shares, strict=True)})
                report = self._follow(afterwards, jobs[0].job_id, folder) if afterwards else None
        except FailedJobError as error:
            for path in set(folder.iterdir()) - before:
                if re.fullmatch(r"\.submission_file_\w+\.sh|[0-9a-f]{32}\.pkl", path.name):  # submitit's drafts
                    path.unlink(missing_ok=True)
            raise InputError(f"executor: sbatch refused the job. {str(error).strip()}") from None
        message = f"Submitted {len(tasks):,} tasks as {len(jobs)} jobs of array {_array_of(jobs[0].job_id)}"
        if suspects:
            message += ", which first check the stored rows of outside code"
        if report:
            message += f"; job {report} writes the report after them"
        log.info("%s. Logs: %s", message, folder)

    def _shares(self, tasks: Sequence[Task]) -> list[list[Task]]:
        """One for each job. Each batch in turn goes to the job that has least to do."""
        batches = batched(tasks, self.workers(tasks))
        shares: list[list[Task]] = [[] for _ in range(min(self.array_size, len(batches), _max_array_size()))]
        loads = np.zeros(len(shares))
        for batch in batches:
            shares[loads.argmin()] += batch
            loads[loads.argmin()] += sum(task.seconds for task in batch)
        return shares

    @property
    def _own_variables(self) -> list[str]:
        """The variables that would outrank the options in our scripts."""
        chosen = [name for name in ("partition", "account") if getattr(self, name) is not None]
        options = [*_ALWAYS_SET, *chosen, *(name.replace("_", "-") for name in self.options)]
        return ["SBATCH_" + _VARIABLES.get(name, name).upper().replace("-", "_") for name in options]

    def _follow(self, report: Callable[[], object], first: str, folder: Path) -> str:
        """Submit the report, to follow every job that is still alive here, however those jobs end."""
        arrays = sorted(set(map(_array_of, [*_live_claims(folder), first])))
        after = self._executor(folder, "simulate-report", 1, {"dependency": "afterany:" + ":".join(arrays)})
        job = str(after.submit(report).job_id)
        _claim(folder, {job: {}})
        return job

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
            mem=None if self._sets_memory else f"{round(1024 * self.memory_gb)}M",
            wckey=None,  # submitit would send its own, which a cluster that enforces them refuses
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
    """What one job of the array runs. It asks the store what is missing, so a requeued job goes on where it was."""

    local: Local
    mirror: Mirror
    order: bytes

    def __call__(self, names: frozenset[str]) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, which would outlast scancel
        self.mirror.apply()
        order = replace(unpacked(self.order), only=names, mirror=lambda: self.mirror)
        with self.local.open() as carry_out:
            for notice in carry_out(order).notices:
                print(notice)


@dataclass(frozen=True)
class _Afterwards:
    mirror: Mirror
    function: bytes
    folder: Path

    def __call__(self) -> None:
        self.mirror.apply()
        try:
            unpacked(self.function)()
        finally:
            _tidy(self.folder, own=os.environ.get("SLURM_JOB_ID"))


def _array_of(job: str) -> str:
    """Slurm calls the tasks of array 7 by the ids 7_0, 7_1 and so on."""
    return job.partition("_")[0]


def _tidy(folder: Path, own: str | None = None) -> None:
    """Make the files of our ended jobs fit to publish. Their pickles hold the user's data, and the rest have paths."""
    running = set(map(_array_of, _live_claims(folder))) - {own}
    for array in set(map(_array_of, _claims(folder))) - running:
        for link in folder.glob(".submission_file_*.sh"):
            if link.resolve().name == f"{array}_submission.sh":
                link.unlink(missing_ok=True)
        for path in folder.glob(f"{array}_*"):
            if path.name.endswith(("_submitted.pkl", "_result.pkl")):
                path.unlink(missing_ok=True)
            elif path.name.endswith(("_submission.sh", "_log.out", "_log.err")):
                text = path.read_text(encoding="utf-8", errors="replace")
                path.write_text(published(text), encoding="utf-8")  # in place, since this job still writes to its log


@contextmanager
def _without_variables(names: Sequence[str]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in set(names) & set(os.environ)}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _max_array_size() -> int:
    """An array's indices, which start at 0, must stay below the cluster's MaxArraySize. At 0 it allows no arrays."""
    command = ["scontrol", "show", "config"]
    config = ""
    if shutil.which("scontrol"):
        config = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)
    return max(int(found[1]), 1) if found else 1001


def _suspects(order: Order) -> list[Task]:
    """The tasks whose stored rows stand only if their outside code passes its check."""
    if not any(request.origin for request in order.plan.requests):
        return []
    contents = order.runner.store.read(order.plan.requested)
    origins = {probe.requests[0].origin for probe in probes(order.plan, contents)}
    return [task for task in order.plan.tasks({}, order.shard) if any(r.origin in origins for r in task.requests)]


def _keys(tasks: Sequence[Task]) -> dict[str, list[int]]:
    keys = defaultdict(list)
    for task in tasks:
        for request in task.requests:
            keys[request.key].append(task.replicate)
    return keys


def _claim(folder: Path, claims: Mapping[str, Mapping[str, list[int]]]) -> None:
    write(folder / f"claims-{next(iter(claims))}.json", json.dumps(claims))


def _claims(folder: Path) -> dict[str, dict[str, list[int]]]:
    return {job: keys for path in folder.glob("claims-*.json") for job, keys in json.loads(path.read_bytes()).items()}


def _live_claims(folder: Path) -> dict[str, dict[str, list[int]]]:
    """What each job that is still queued or running has undertaken. Only the store says what is done."""
    if find_spec("submitit") is None:
        raise InputError("executor=slurm needs the slurm extra. In the project's folder, run: pip install '.[slurm]'")
    if shutil.which("sbatch") is None:
        raise InputError("executor=slurm found no sbatch: run it on a cluster's login node, or use executor=local")
    command = ["squeue", "--noheader", "--array", "--all", "--format=%i", f"--user={getpass.getuser()}"]
    # By default it lists every job that has not ended. --states would miss one that is being requeued.
    # squeue would obey the user's own filters, such as SQUEUE_PARTITION.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    answer = subprocess.run(command, capture_output=True, text=True, env=plain)
    if answer.returncode:
        raise ChildProcessError(f"squeue failed, so it is not known what is still queued: {answer.stderr.strip()}")
    live = set(answer.stdout.split())
    return {job: keys for job, keys in _claims(folder).items() if job in live}
