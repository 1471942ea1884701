"""The cores and the memory that this process may use."""

import os
from collections.abc import Iterator
from pathlib import Path

import joblib
import psutil


def _slurm(name: str) -> int:
    """One of a job's numbers, or 0. A script that exports an unset variable leaves it empty."""
    text = os.environ.get(name, "").strip()
    return int(text) if text.isdigit() else 0


def cores() -> int:
    # joblib counts the node's cores, not the allocation's.
    return _slurm("SLURM_CPUS_PER_TASK") or int(joblib.cpu_count())


def memory() -> float:
    """Bytes that this machine, or the container or Slurm job that we are in, may use."""
    allocated = _slurm("SLURM_CPUS_PER_TASK") or _slurm("SLURM_CPUS_ON_NODE") or 1
    megabytes = _slurm("SLURM_MEM_PER_NODE") or _slurm("SLURM_MEM_PER_CPU") * allocated
    return float(min(psutil.virtual_memory().total, *group_limits(), megabytes * 2**20 or float("inf")))


def group_limits(listing: Path = Path("/proc/self/cgroup"), mount: Path = Path("/sys/fs/cgroup")) -> Iterator[int]:
    """The memory limit of this process's control group and of each one above it, in either version's layout."""
    if not listing.is_file():
        return
    for line in listing.read_text(encoding="utf-8").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if controllers:
                file = mount / "memory" / folder / "memory.limit_in_bytes"
            else:
                file = mount / folder / "memory.max"
            if file.is_file() and file.read_text(encoding="utf-8").strip().isdigit():
                yield int(file.read_text(encoding="utf-8"))
