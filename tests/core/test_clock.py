"""The clock of work, against a CPU clock that moves only when a test moves it."""

import builtins
import sys
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest
from numba.extending import overload

from simulate.core import clock


@pytest.fixture
def cpu(monkeypatch):
    cpu = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(clock, "time", SimpleNamespace(process_time=lambda: cpu.seconds))
    return cpu


def test_the_clock_stands_still_while_numba_compiles(cpu):
    def slow_to_compile():
        raise NotImplementedError

    @overload(slow_to_compile)
    def _():
        cpu.seconds += 100
        return lambda: 1

    changes = []
    with clock.timing(changes.append):
        start = clock.working_time()
        assert numba.njit(lambda: slow_to_compile())() == 1
        cpu.seconds += 2
        assert cpu.seconds > 100 and clock.working_time() - start == pytest.approx(2)
    # Every pause ends, or a timeout would never come.
    assert changes and changes == [True, False] * (len(changes) // 2)


def test_the_clock_stands_still_during_an_import(cpu, home, monkeypatch):
    Path("slow_to_import.py").write_text("import fake_cpu\nfake_cpu.seconds += 100")
    monkeypatch.setitem(sys.modules, "fake_cpu", cpu)
    monkeypatch.syspath_prepend(home)
    with clock.timing():
        start = clock.working_time()
        import slow_to_import  # noqa: F401

        cpu.seconds += 2
        assert cpu.seconds == 102 and clock.working_time() - start == pytest.approx(2)


def test_two_threads_leave_the_import_system_as_it_was():
    """The first to begin is the first to end, so neither can put back what it found."""
    before = builtins.__import__, sys.meta_path.copy()
    has_begun, may_end = threading.Event(), threading.Event()

    def other():
        with clock.timing():
            has_begun.set()
            may_end.wait()

    thread = threading.Thread(target=other)
    with clock.timing():
        thread.start()
        has_begun.wait()
        assert builtins.__import__ is before[0]
    may_end.set()
    thread.join()
    assert (builtins.__import__, sys.meta_path) == before


def test_a_module_that_is_imported_meanwhile_keeps_its_own_loader(home, monkeypatch):
    Path("plain_module.py").write_text("SEEN = __loader__")
    monkeypatch.syspath_prepend(home)
    with clock.timing():
        import plain_module
    assert type(plain_module.SEEN) is type(plain_module.__spec__.loader) is SourceFileLoader
