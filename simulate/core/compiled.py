"""Compilation of numerical kernels.

numba's cache does not see an edit to a callee in another file, so a kernel and its callees share a file.
Kernels release the GIL, so that a worker in the middle of a long fit still notices that its parent is gone.
"""

import contextlib
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_DAMAGE = (EOFError, pickle.UnpicklingError, ValueError, IndexError)


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk where a folder is writable."""
    options |= {"error_model": "numpy", "nogil": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can hold a cache
        return cast(Function, numba.njit(**options)(function))
    if hasattr(compiled, "stats"):  # not under NUMBA_DISABLE_JIT
        _remove_damaged(compiled.stats.cache_path)
    return cast(Function, compiled)


@functools.cache
def _remove_damaged(folder: str) -> None:
    """A shared disk can leave a cache file empty or cut short, at which numba raises.

    A whole one ends as pickles do.
    """
    for path in Path(folder).glob("*.nb[ic]"):
        with contextlib.suppress(OSError):  # another process may be at it too
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - 1, 0))
                is_whole = file.read() == pickle.STOP
            if not is_whole:
                path.unlink()


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any fixed order, so that they vectorise.

    numba optimises a callee again with each caller, and that can reorder its sums. Which of those copies a call reaches
    depends on what the process has compiled and what it has loaded. Inlined, each caller always runs its own.
    """
    return kernel(function, fastmath={"reassoc", "nsz"}, forceinline=True)


def finite_kernel(function: Function) -> Function:
    """A kernel that never meets a NaN, so that each of its maxima is one instruction."""
    return kernel(function, fastmath={"nnan", "nsz"})


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, which spares a hot loop the passing of its arrays."""
    return kernel(function, inline="always")


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_line(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = context.get_value_type(numba.types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        for_writing, into_every_cache, as_data = flag(1), flag(3), flag(1)
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), for_writing, into_every_cache, as_data])

    return numba.void(address), generate


@kernel
def prefetch(address: int, size: int) -> None:
    """Ask for up to 128 bytes to be brought into the cache. It is only a hint, so any address is safe."""
    for byte in (0, size // 2, size - 1):
        _prefetch_line(address + byte)


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """`function` compiled now, as a C function whose `address` other kernels can call."""
    try:
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)
    except (RuntimeError, *_DAMAGE):  # as in `kernel`
        return numba.cfunc(signature, error_model="numpy")(function)
