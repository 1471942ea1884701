import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from simulate.cli import main
from simulate.study import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
threadpool_limits(1)

FIXTURES = Path(__file__).parent / "fixtures"
AS_WRITTEN = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="a lambda's released key holds positions that only Python 3.11 gives it"
)
SMALL = ["sweep.n=[16,32,64]", "sweep.replicates=4", "sweep.alpha=[0.5]", "references=false"]
SLOW = (
    *("experiments/", "execute/", "cli/", "flow/", "report/", "design/", "release/"),
    *("test_docs", "analysis/test_compare", "analysis/test_analyze", "store/test_store"),
)
"""With whatever runs an experiment or is marked `slow`, these are left out of `make check`."""


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(SLOW) or {"launch", "cli", "sweep"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty working folder, from which any modules that a test imports are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in (vars(module).get("__file__") or ""):
            del sys.modules[name]


@pytest.fixture
def sweep(home):
    """Runs a small version of the main experiment in this process, without figures."""

    def sweep(*overrides, folder="out"):
        plain = ["executor=serial", "standard_figures=false", f"output_dir={folder}"]
        return run("adaboost_consistency", [*SMALL, *plain, *overrides])

    return sweep


@pytest.fixture
def cli(home, capsys):
    """Calls the command line in this process, and returns its status, output and error output."""

    def cli(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return cli


@pytest.fixture
def launch(home):
    """Starts the command line as a real process, beside a module of classes that misbehave."""
    shutil.copy(FIXTURES / "faulty.py", home)
    started = []

    def launch(*words, before=(), **options):
        command = [*before, sys.executable, "-m", "simulate", *words]
        started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
