"""The clock of work, against a CPU clock that moves only when a test moves it."""

import sys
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
