"""The Slurm executor: a job array with a local pool inside each job, and a report job after it."""

import logging
import os
import re
import shlex
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simulate.adapters.mirror import Mirror
from simulate.adapters.sending import packed, unpacked
from simulate.core.arguments import checks_types
from simulate.core.arrays import Ints
from simulate.core.errors import InputError, require
from simulate.core.files import require_writable
from simulate.core.outside_text import traceback_of, withholding
from simulate.design.work import Task
from simulate.sweep.batches import batched
from simulate.sweep.executors import Executor, Local, Order, Receipt, require_sendable
from simulate.sweep.proof import WorkerRefusedError, require_same, versions_of
from simulate.sweep.slurm_queue import array_of, claim, live_claims, max_array_size, tidy
from simulate.sweep.verify import probes

log = logging.getLogger("simulate")

_ALWAYS_SET = ("time", "mem", "mem-per-cpu", "mem-per-gpu", "array", "job-name", "output", "error", "open-mode")
_VARIABLES = {"time": "timelimit", "mem": "mem-per-node", "array": "array-inx", "no-requeue": "requeue"}
"""The options whose variables have another name."""


@checks_types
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
        is_one = re.fullmatch(r"(?!all$)[\w.-]*", self._cluster)
        require(is_one, "options.clusters", "one cluster, on which the report can follow the jobs", self._cluster)
        _ = self._local

    @property
    def _cluster(self) -> str:
        """The one that sbatch sends jobs to, which takes any beginning of an option's name; nothing for its own."""
        given = [value for name, value in self.options.items() if len(name) > 2 and "clusters".startswith(name)]
        given += [os.environ.get(name, "") for name in ("SBATCH_CLUSTERS", "SLURM_CLUSTERS")]
        return str(next(filter(None, given), ""))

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
        for claims in live_claims(folder / "slurm").values():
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
        elif live := live_claims(folder):
            log.info("Nothing to submit: %d jobs are still queued or running.", len(live))
        else:
            tidy(folder)
            return Receipt(0)
        while self.wait and live_claims(folder):
            time.sleep(1)
        tidy(folder)
        return Receipt(len(tasks), ended=self.wait)

    def _submit(self, order: Order, tasks: Sequence[Task], suspects: Sequence[Task], folder: Path) -> None:
        from submitit.core.utils import FailedJobError

        # Each job checks the stored rows of outside code, and computes its suspects only if they fail.
        everything = list({task.name: task for task in (*tasks, *suspects)}.values())
        shares = self._shares(everything)
        require_sendable(order.plan.requests)
        mirror = order.mirror()
        is_private = any(request.is_private for request in order.plan.requests)
        runner = replace(order.runner, proofs=self.proofs(order))
        sent = packed(replace(order, runner=runner, afterwards=None, mirror=Mirror))
        share_of = _Share(self._local, mirror, sent, versions_of(order.plan), is_private)
        afterwards = order.afterwards and _Afterwards(mirror, packed(order.afterwards), folder, is_private)
        names = [frozenset(task.name for task in share) for share in shares]
        before = set(folder.iterdir())
        try:
            with _without_variables(self._own_variables):
                jobs = self._executor(folder, "simulate", self.cpus, {}).map_array(share_of, names)
                claim(
                    folder, self._cluster, {job.job_id: _keys(share) for job, share in zip(jobs, shares, strict=True)}
                )
                report = self._follow(afterwards, jobs[0].job_id, folder) if afterwards else None
        except FailedJobError as error:
            for path in set(folder.iterdir()) - before:
                if re.fullmatch(r"\.submission_file_\w+\.sh|[0-9a-f]{32}\.pkl", path.name):  # submitit's drafts
                    path.unlink(missing_ok=True)
            raise InputError(f"executor: sbatch refused the job. {str(error).strip()}") from None
        message = f"Submitted {len(tasks):,} tasks as {len(jobs)} jobs of array {array_of(jobs[0].job_id)}"
        if suspects:
            message += ", which first check the stored rows of outside code"
        if report:
            message += f"; job {report} writes the report after them"
        log.info("%s. Logs: %s", message, folder)

    def _shares(self, tasks: Sequence[Task]) -> list[list[Task]]:
        """One for each job. Each batch in turn goes to the job that has least to do."""
        batches = batched(tasks, self.workers(tasks))
        shares: list[list[Task]] = [
            [] for _ in range(min(self.array_size, len(batches), max_array_size(self._cluster)))
        ]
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
        arrays = sorted(set(map(array_of, [*live_claims(folder), first])))
        after = self._executor(folder, "simulate-report", 1, {"dependency": "afterany:" + ":".join(arrays)})
        job = str(after.submit(report).job_id)
        claim(folder, self._cluster, {job: {}})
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
    versions: Mapping[str, str | None]
    is_private: bool

    def __call__(self, names: frozenset[str]) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, which would outlast scancel
        with _logging(self.is_private):
            self.mirror.apply()
            order = replace(unpacked(self.order), only=names, mirror=lambda: self.mirror)
            try:
                require_same(self.versions, "a Slurm job")
                with self.local.open() as carry_out:
                    notices = carry_out(order).notices
            except WorkerRefusedError as refusal:  # the report then names it, and nobody need look in a log
                for task in order.missing():
                    order.runner.record_failure(task, f"{refusal}\n")
                notices = [str(refusal)]
        print(*notices, sep="\n")


@dataclass(frozen=True)
class _Afterwards:
    mirror: Mirror
    function: bytes
    folder: Path
    is_private: bool

    def __call__(self) -> None:
        try:
            with _logging(self.is_private):
                self.mirror.apply()
                unpacked(self.function)()
        finally:
            tidy(self.folder, own=os.environ.get("SLURM_JOB_ID"))


@contextmanager
def _logging(is_private: bool) -> Iterator[None]:
    """A job's log is in the folder.

    So beside a user's table, nothing that the job or its workers print may reach it.
    """
    if not is_private:
        yield
        return
    streams = {stream: os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    with Path(os.devnull).open("wb") as nowhere:
        for stream in streams:
            os.dup2(nowhere.fileno(), stream.fileno())
    try:
        yield
    except Exception as error:
        with withholding(is_private):
            raise ChildProcessError(traceback_of(error)) from None
    finally:
        for stream, saved in streams.items():
            stream.flush()
            os.dup2(saved, stream.fileno())
            os.close(saved)


@contextmanager
def _without_variables(names: Sequence[str]) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in set(names) & set(os.environ)}
    try:
        yield
    finally:
        os.environ.update(hidden)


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
