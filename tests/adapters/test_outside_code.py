"""A user's object gives the numbers that it gives in the user's own process, or is refused by name.

On Tsybakov's distribution a cut at c has the excess (c − ½)²: 0.01 for the files' 0.6, and 0.16 for the live 0.9.
"""

import functools
import importlib
import importlib.util
import signal
import sqlite3
import sys
import threading
import warnings

import numba
import numpy as np
import pytest
import sklearn

from simulate.core import InputError
from simulate.distributions import Triangle, Tsybakov
from simulate.study import Local, Serial, Study

LAB = """
import functools, threading, types
import numpy as np, pandas as pd
from simulate.methods import Fitted, Method

CONFIG = types.SimpleNamespace(c=0.6)
FRAME = pd.DataFrame({"c": [0.6]})
LARGE = np.full(300_000, 0.6)
LOCK, MISSING, C = threading.Lock(), object(), 0.6
GUARDED = types.SimpleNamespace(c=0.6, lock=threading.Lock())

def helper(): return 0.6
def wrapped(): return 0.6
def with_default(c=0.6): return c
def marked(c=MISSING): return 0.9 if c is MISSING else 0.6
def attributed(): return attributed.c
attributed.c = 0.6
@functools.cache
def cached(): return C
cached()

def inside():
    from lab import C
    return C

def locked():
    with LOCK: return C

class Cut(Method):
    has_rounds = False
    c = 0.6
    def fit(self, problem): return Fitted(lambda Z: Z[:, 0] - self.c)

READERS = dict(
    config=lambda: CONFIG.c, frame=lambda: FRAME["c"][0], large=lambda: LARGE[-1], helper=lambda: helper(),
    wrapped=lambda: wrapped(), default=lambda: with_default(), attribute=lambda: attributed(), cached=lambda: cached(),
    inside=inside, locked=locked, marked=marked,
)
def guarded(): return GUARDED.c
"""
ONCE = {"n": [8], "replicates": 1, "references": False, "standard_figures": False}


def cutting(read):
    def method(X, y):
        c = read()
        return lambda Z: Z[:, 0] - c

    return method


def excesses(methods, executor, folder=None, **options):
    outcome = Study(Tsybakov(), methods, executor=executor, **ONCE | options).run(folder)
    assert outcome.ok, outcome
    return outcome.results.groupby("method")["excess_risk"].last().round(2).to_dict()


@pytest.fixture
def lab(home):
    (home / "lab.py").write_text(LAB)
    sys.path.insert(0, str(home))
    return importlib.import_module("lab")


@pytest.mark.parametrize("executor", [Serial(), Local(1)], ids=["serial", "local"])
def test_every_live_edit_of_a_module_counts(executor, lab):
    lab.CONFIG.c = lab.Cut.c = lab.C = lab.attributed.c = lab.LARGE[-1] = lab.FRAME.loc[0, "c"] = 0.9
    lab.helper = lambda: 0.9
    lab.wrapped = functools.wraps(lab.wrapped)(lambda: 0.9)
    lab.with_default.__defaults__ = (0.9,)
    methods = {name: cutting(read) for name, read in lab.READERS.items()} | {"class": lab.Cut()}
    assert excesses(methods, executor) == dict.fromkeys(methods, 0.16)


@pytest.mark.soak
def test_a_changed_value_that_cannot_be_sent_is_refused_by_name(lab):
    assert excesses({"m": cutting(lab.guarded)}, Local(1)) == {"m": 0.01}
    lab.GUARDED.c = 0.9
    with pytest.raises(InputError, match=r"lab\.GUARDED has changed"):
        excesses({"m": cutting(lab.guarded)}, Local(1))


def as_script(source, space=None):
    space = {"__name__": "__main__"} if space is None else space
    exec(source, space)
    return space


def test_what_cannot_be_sent_is_named_before_any_work():
    space = as_script("def read(): return LOCK and 0.9", {"__name__": "__main__", "LOCK": threading.Lock()})
    with pytest.raises(InputError, match=r"the method of .*the global LOCK holds"):
        excesses({"m": cutting(space["read"])}, Local(1))


@pytest.mark.soak
def test_a_script_with_caches_patches_a_config_and_a_module_from_a_path_reaches_workers(home, monkeypatch):
    (home / "hidden").mkdir()
    (home / "hidden" / "far.py").write_text("def read(): return 0.9")
    spec = importlib.util.spec_from_file_location("far", home / "hidden" / "far.py")
    far = sys.modules["far"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(far)
    space = as_script(
        "import functools, numpy as np, sklearn\n"
        "from simulate.distributions import Tsybakov\n"
        "@functools.cache\ndef recursive(k=2): return recursive(k - 1) if k else 0.9\n"
        "def configured(): return 0.9 if sklearn.get_config()['assume_finite'] else 0.6\n"
        "def patched(): return np.sinc(0)\n"
        "def patch(x): return 0.9\n"
        "class Own(Tsybakov):\n @functools.cached_property\n def c(self): return 0.9\n"
        "def propertied(): return Own().c"
    )
    monkeypatch.setattr(np, "sinc", space["patch"])
    methods = {name: cutting(space[name]) for name in ("recursive", "configured", "patched", "propertied")}
    methods["from a path"] = cutting(far.read)
    with sklearn.config_context(assume_finite=True):
        assert excesses(methods, Local(1)) == dict.fromkeys(methods, 0.16)


CELLS = {
    "attribute": "def read(): return read.c\nread.c = {c}",
    "partial": "def f(c): return c\nread = functools.update_wrapper(functools.partial(f, {c}), f)",
    "assigned": "C = {c}\ndef read():\n global C\n C = float(C)\n return C",
    "cached": "C = {c}\nif 'read' not in dir():\n @functools.cache\n def read(): return C",
    "compiled": "C = {c}\nif 'read' not in dir():\n inner = numba.njit(lambda: C)\n read = numba.njit(lambda: inner())",
    "imported inside": "import lab\nlab.C = {c}\ndef read():\n import lab as own\n return own.C",
    "by getattr": "import lab\nlab.C = {c}\ndef read(): return getattr(lab, 'C')",
    "module as a value": "import lab\nlab.C = {c}\ndef read(module=lab): return module.C",
}


@pytest.mark.parametrize("cells", [[name] for name in CELLS if "lab" in CELLS[name]] + [list(CELLS)[:5]], ids=" ".join)
def test_the_key_alone_sees_the_change(cells, lab):
    """A change in `lab` would show in every case, so each cell that makes one has a study of its own."""
    spaces = {cell: {"__name__": "__main__", "functools": functools, "numba": numba} for cell in cells}
    for c, excess in ((0.6, 0.01), (0.9, 0.16)):
        methods = {cell: cutting(as_script(CELLS[cell].format(c=c), space)["read"]) for cell, space in spaces.items()}
        assert excesses(methods, Serial(), "out", verify=False) == dict.fromkeys(cells, excess)


def test_a_module_with_the_name_of_one_of_pythons_is_the_users(home, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    (home / "colorsys.py").write_text("C = 0.6\ndef read(): return C")
    sys.path.insert(0, str(home))
    own = importlib.import_module("colorsys")
    assert excesses({"m": cutting(own.read)}, Serial(), "out", verify=False) == {"m": 0.01}
    own.C = 0.9
    assert excesses({"m": cutting(own.read)}, Serial(), "out", verify=False) == {"m": 0.16}


def test_a_library_that_is_imported_inside_a_function_is_in_the_key():
    study = Study(Tsybakov(), cutting(as_script("def read():\n import mpmath\n return 0.9")["read"]), **ONCE)
    assert "the installed version of mpmath" in study.plan.keys.ingredients(study.cases[0])


def test_what_a_run_itself_changes_is_no_reason_to_run_again(home):
    space = as_script("T = None\ndef read():\n global T\n T = T or [0.9]\n return T[0]")
    study = Study(Tsybakov(), cutting(space["read"]), executor=Serial(), **ONCE)
    assert [study.run("out").computed for _ in range(2)] == [1, 0]
    assert study.report("out").ok


def test_the_check_sees_a_change_that_shows_only_at_the_larger_n(home):
    def method(X, y):
        c = float((home / "c.txt").read_text()) if len(y) > 8 else 0.5
        return lambda Z: Z[:, 0] - c

    for c, excess in ((0.6, 0.01), (0.9, 0.16)):
        (home / "c.txt").write_text(str(c))
        assert excesses({"m": method}, Serial(), "out", n=[8, 16]) == {"m": excess}


def test_what_the_key_cannot_see_into_is_reported(home):
    database = sqlite3.connect(":memory:")
    method = cutting(lambda: database.execute("select 0.9").fetchone()[0])
    outcome = Study(Tsybakov(), {"m": method}, executor=Serial(), **ONCE).run("out")
    database.close()
    assert "cannot see all" in outcome.notices[-1] and "sqlite3.Connection" in outcome.notices[-1]


def test_an_interrupt_that_a_method_swallows_still_ends_the_run_and_keeps_finished_work(home):
    calls = []

    def method(X, y):
        calls.extend([1] * (home / "out" / "store").exists())  # those of its pilot come before the folder
        try:
            if len(calls) == 3:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise SystemError("as numba would") from None
        return lambda Z: Z[:, 0] - 0.5

    study = Study(Triangle(), method, executor=Serial(), **ONCE | {"replicates": 6})
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        study.run("out")
    signal.signal(signal.SIGINT, previous)
    calls.clear()
    outcome = study.report("out")
    assert len(outcome.results) == 2 and outcome.failures.empty


def test_warnings_are_counted_and_times_are_kept(home):
    def method(X, y):
        for _ in range(3 if len(y) > 8 else 0):
            warnings.warn("so large", UserWarning, stacklevel=1)
        return lambda Z: Z[:, 0] - 0.5

    outcome = Study(Triangle(), {"m": method}, executor=Serial(), **ONCE | {"n": [8, 16, 32], "replicates": 2}).run(
        "out"
    )
    assert outcome.warnings.to_numpy().tolist() == [["m on triangle", "UserWarning", "so large", 12, 4, 16, 32]]
    assert "4 tasks raised UserWarning: so large" in " ".join(outcome.notices)
    assert outcome.costs[["n", "replicates"]].to_numpy().tolist() == [[8, 2], [16, 2], [32, 2]]
