import gc
import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

from simulate.cli import main
from simulate.study import Serial, run

SOAKING = bool(os.environ.get("SOAK"))
"""Under `make soak` the long tests run in place of the others, and so do the properties, with more examples."""

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=300 if SOAKING else 40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
threadpool_limits(1)

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = {"replicates": 2, "references": False, "executor": Serial(), "standard_figures": False}
SMALL = ["sweep.n=[16,32,64]", "sweep.replicates=4", "sweep.alpha=[0.5]", "references=false"]


def is_chosen(item):
    if item.get_closest_marker("soak"):
        return SOAKING
    return not SOAKING or bool(item.get_closest_marker("scales")) or is_hypothesis_test(item.obj)


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item)])
    items[:] = filter(is_chosen, items)
    gc.freeze()  # or every full collection searches all the libraries


def soak(*values, **options):
    """A parameter of a test that only `make soak` tries."""
    return pytest.param(*values, marks=pytest.mark.soak, **options)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in an empty folder, from which any modules that it imports are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(tmp_path) in (getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""):
            del sys.modules[name]


@pytest.fixture(autouse=True)
def lost_output():
    """A figure or a sentence that cannot be made costs a user only a notice.

    It fails a test, unless that empties this.
    """
    lost = []
    handler = logging.Handler()
    handler.emit = lost.append
    log = logging.getLogger("simulate.optional_output")
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    yield lost
    log.removeHandler(handler)
    for record in lost:
        raise AssertionError(record.getMessage()) from record.exc_info[1]


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def assert_same(first, second, names=("results", "summary", "verdicts")):
    for name in names:
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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
        # A suite that runs in the background ignores this signal, and its children would inherit that.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
