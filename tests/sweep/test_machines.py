"""Memory is a limit, and what can be simulated of Windows."""

import io
import os
import pickletools
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from simulate.adapters import reads
from simulate.adapters.sending import packed, unpacked
from simulate.core.terminal import command_line, printable
from simulate.study import Local, Slurm, Study
from simulate.sweep import proof, slurm_queue
from tests.conftest import QUICK, SMALL, soak


def holding(megabytes):
    def method(X, y):
        if len(y) == 13:
            held = np.ones(megabytes * 2**17)
            time.sleep(1.5)
            del held
        return lambda Z: Z[:, 0] - 0.5

    return method


@pytest.mark.parametrize(("megabytes", "failed"), [(1100, 2), soak(450, 0)])
def test_a_fit_fails_by_name_only_if_it_alone_passes_memory_gb(megabytes, failed):
    outcome = Study(methods=holding(megabytes), n=[13, 20], **QUICK | {"executor": Local(2, memory_gb=1)}).run()
    assert len(outcome.failures) == failed and len(outcome.results) == 4 - failed
    assert all("executor.memory_gb" in error for error in outcome.failures["error"])
    assert all("n = 13" in label for label in outcome.failures["label"])


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("cp1252", "(3.1 ± 0.2)e-13, phi-risk <= n^-2 at inf, Größe"),
        ("ascii", "(3.1 +/- 0.2)e-13, phi-risk <= n^-2 at inf, Gro\\xdfe"),
        ("utf-8", "(3.1 ± 0.2)×10⁻¹³, φ-risk ≤ n⁻² at ∞, Größe"),
    ],
)
def test_numbers_survive_any_encoding(encoding, expected):
    assert (
        printable("(3.1 ± 0.2)×10⁻¹³, φ-risk ≤ n⁻² at ∞, Größe", io.TextIOWrapper(io.BytesIO(), encoding)) == expected
    )


@pytest.mark.soak
def test_a_run_names_the_encoding_of_every_file_and_prints_into_a_windows_pipe():
    words = ["experiment=adaboost_consistency", *SMALL, "executor=serial", "standard_figures=false", "output_dir=out"]
    command = [sys.executable, "-X", "warn_default_encoding", "-m", "simulate", *words]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and b"?" not in done.stdout.replace(b"risk?", b"")
    assert not [line for line in done.stderr.splitlines() if b"EncodingWarning" in line and b"-packages" not in line]


def test_a_command_is_quoted_for_the_shell_of_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["python", "sweep.n=[1,2]", "output_dir=C:\\my runs\\", 'title="a"', "d=C:\\x"]
    assert command_line(words) == 'python "sweep.n=[1,2]" "output_dir=C:\\my runs\\\\" "title=\\"a\\"" d=C:\\x'


def test_no_path_object_is_sent_to_a_worker():
    sent = packed({"folder": Path("a/b")})
    assert unpacked(sent) == {"folder": Path("a/b")}
    assert not {"PosixPath", "WindowsPath"} & {argument for _, argument, _ in pickletools.genops(sent)}


def test_line_endings_do_not_make_the_source_another(monkeypatch):
    read = Path.read_bytes
    expected = proof._source.__wrapped__()
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path).replace(b"\n", b"\r\n"))
    assert proof._source.__wrapped__() == expected


def test_an_edit_is_seen_where_no_time_of_the_file_shows_it(monkeypatch):
    Path("w.txt").write_text("1")
    status = Path("w.txt").stat()
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(Path, "stat", lambda *_, **__: status)
    before = reads.content_of("w.txt")
    Path("w.txt").write_text("2")
    assert reads.content_of("w.txt") != before


def test_the_queue_of_the_cluster_that_took_a_job_is_asked(home, monkeypatch):
    for name, body in {"sbatch": "", "squeue": 'case "$*" in *--clusters=big*) echo 7_0;; *) echo 8_0;; esac'}.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    slurm_queue.claim(home, Slurm(options={"clusters": "big"})._cluster, {"7_0": {"a": [0]}, "8_0": {"b": [0]}})
    assert slurm_queue.live_claims(home) == {"7_0": {"a": [0]}}
    with pytest.raises(ValueError, match="one cluster"):
        Slurm(options={"clusters": "big,small"})
