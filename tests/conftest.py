import gc
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

from simulate.cli import main
from simulate.distributions import Distribution
from simulate.report.outputs import Drawn
from simulate.samples.parts import Parts
from simulate.study import Serial, run
from simulate.theory import clouds, far

SOAKING = bool(os.environ.get("SOAK"))
"""Under `make soak` the long tests run too, properties get more examples, and none of the savings below is made."""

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


def pytest_collection_modifyitems(config, items):
    if not SOAKING:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("soak")])
        items[:] = [item for item in items if not item.get_closest_marker("soak")]
    gc.freeze()  # or every full collection searches all the libraries


def soak(*values, **options):
    """A parameter of a test that only `make soak` tries."""
    return pytest.param(*values, marks=pytest.mark.soak, **options)


@pytest.fixture(autouse=True)
def savings(request, monkeypatch):
    """Leaves out four kinds of work that few tests read. Those that do say so by a marker."""
    if SOAKING:
        return
    if not request.node.get_closest_marker("reads_pictures"):
        monkeypatch.setattr(
            "matplotlib.figure.Figure.savefig", lambda figure, file, **options: file.write(b"a picture")
        )
    if not request.node.get_closest_marker("reads_witnesses"):
        monkeypatch.setattr(far.Witness, "within", lambda witness, last, seconds: witness)
        monkeypatch.setattr(far, "MAX_REPLICATES", 8)
    if not request.node.get_closest_marker("reads_bayes_risks"):
        monkeypatch.setattr(Distribution, "risk_points", 2**16)
    if not request.node.get_closest_marker("reads_paths"):  # the path at n = ∞ of a t that grows
        monkeypatch.setattr(clouds, "_largest", partial(smallest_if_growing, clouds._largest))


def smallest_if_growing(largest, candidates, budget, **options):
    first, *others = candidates
    return largest([first] if len(first.stops) > 1 else [first, *others], budget, **options)


@pytest.fixture(autouse=True)
def strict_trimmings(monkeypatch):
    monkeypatch.setattr("simulate.core.trimmings.FORGIVEN", ())


@pytest.fixture
def unreported(monkeypatch):
    """For tests of what a folder reuses, which read no file of its report."""
    if not SOAKING:
        monkeypatch.setattr("simulate.study.outcome.write_report", lambda *arguments: Drawn([]))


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
def home(tmp_path, monkeypatch):
    """An empty working folder, from which any modules that a test imports are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in (getattr(module, "__dict__", {}).get("__file__") or ""):
            del sys.modules[name]


@pytest.fixture
def sweep(home):
    """Runs a small version of the main experiment in this process, without figures."""

    def sweep(*overrides, folder="out"):
        plain = ["executor=serial", "standard_figures=false", f"output_dir={folder}"]
        return run("adaboost_consistency", [*SMALL, *plain, *overrides])

    return sweep


@pytest.fixture
def keys_of_the_release(monkeypatch):
    """Undoes the upgrade step that shares test points, and computes rows of more classes again."""
    revision = Parts.revision.fget
    monkeypatch.setattr(Parts, "shares_test_points", False)
    monkeypatch.setattr(Parts, "revision", property(lambda parts: revision(parts) % 2))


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
