"""What a folder has in Slurm's queue.

Each submission leaves a file of *claims*: which job has undertaken which rows. A claim counts only while `squeue` still
lists its job, so work is neither submitted twice nor lost with a job that was cancelled.
"""

import getpass
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from simulate.core.errors import InputError
from simulate.core.files import write
from simulate.core.paths import published

Claims: TypeAlias = dict[str, dict[str, list[int]]]
"""For each job, the replicates of each key that it has undertaken."""


def array_of(job: str) -> str:
    """Slurm calls the tasks of array 7 by the ids 7_0, 7_1 and so on."""
    return job.partition("_")[0]


def tidy(folder: Path, own: str | None = None) -> None:
    """Make the files of our ended jobs fit to publish. Their pickles hold the user's data, and the rest have paths."""
    running = set(map(array_of, live_claims(folder))) - {own}
    for array in {array_of(job) for jobs in _claims(folder).values() for job in jobs} - running:
        for link in folder.glob(".submission_file_*.sh"):
            if link.resolve().name == f"{array}_submission.sh":
                link.unlink(missing_ok=True)
        for path in folder.glob(f"{array}_*"):
            if path.name.endswith(("_submitted.pkl", "_result.pkl")):
                path.unlink(missing_ok=True)
            elif path.name.endswith(("_submission.sh", "_log.out", "_log.err")):
                text = path.read_text(encoding="utf-8", errors="replace")
                path.write_text(published(text), encoding="utf-8")  # in place, since this job still writes to its log


def max_array_size(cluster: str) -> int:
    """An array's indices, which start at 0, must stay below the cluster's MaxArraySize. At 0 it allows no arrays."""
    command = ["scontrol", *_on(cluster), "show", "config"]
    config = ""
    if shutil.which("scontrol"):
        config = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(r"^MaxArraySize\s*=\s*(\d+)", config, re.MULTILINE)
    return max(int(found[1]), 1) if found else 1001


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def claim(folder: Path, cluster: str, claims: Claims) -> None:
    """Each cluster numbers its own jobs, so the file is named after it too."""
    write(folder / f"claims-{'@'.join(filter(None, [next(iter(claims)), cluster]))}.json", json.dumps(claims) + "\n")


def _claims(folder: Path) -> dict[str, Claims]:
    """By cluster."""
    found: dict[str, Claims] = defaultdict(dict)
    for path in folder.glob("claims-*.json"):
        found[path.stem.partition("@")[2]] |= json.loads(path.read_bytes())
    return found


def live_claims(folder: Path) -> Claims:
    """What each job that is still queued or running has undertaken. Only the store says what is done."""
    if find_spec("submitit") is None:
        raise InputError("executor=slurm needs the slurm extra. In the project's folder, run: pip install '.[slurm]'")
    if shutil.which("sbatch") is None:
        raise InputError("executor=slurm found no sbatch: run it on a cluster's login node, or use executor=local")
    live: Claims = {}
    for cluster, claims in (_claims(folder) or {"": {}}).items():
        queued = _queued_jobs(cluster)
        live |= {job: keys for job, keys in claims.items() if job in queued}
    return live


def _queued_jobs(cluster: str) -> set[str]:
    command = ["squeue", *_on(cluster), "--noheader", "--array", "--all", "--format=%i", f"--user={getpass.getuser()}"]
    # By default it lists every job that has not ended. --states would miss one that is being requeued.
    # squeue would obey the user's own filters, such as SQUEUE_PARTITION.
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SLURM_CLUSTERS"))}
    answer = subprocess.run(command, capture_output=True, text=True, env=plain)
    if answer.returncode:
        raise ChildProcessError(f"squeue failed, so it is not known what is still queued: {answer.stderr.strip()}")
    return set(answer.stdout.split())
