"""Numba, set up for kernels: fixed signatures, no GIL, and a cache that is checked.

Numba notices a change only in a kernel's own file, so kernels call nothing from other files.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock
from numba import types

Function = TypeVar("Function", bound=Callable[..., Any])


def _writable_cache() -> Path | None:
    chosen, home = os.environ.get("NUMBA_CACHE_DIR"), os.environ.get("GRIDPROOF_HOME")
    shared = platformdirs.user_cache_path("gridproof") / "kernels"
    for folder in filter(None, (chosen, shared, home and Path(home, "kernels"))):
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return Path(folder)
    return None


CACHE = _writable_cache()
if CACHE is not None:
    numba.config.CACHE_DIR = str(CACHE)


def _kernel(*signatures: tuple[Any, ...]) -> Callable[[Function], Function]:
    # Without the GIL, a worker's heartbeat thread runs during a kernel.
    def compile_(function: Function) -> Function:
        if CACHE is not None and not numba.config.DISABLE_JIT:
            with contextlib.suppress(OSError):  # a full disk under the cache only costs time
                return cast(Function, _through_cache(function, signatures))
        return cast(Function, numba.njit(list(signatures), nogil=True)(function))

    return compile_


def _through_cache(function: Callable[..., Any], signatures: tuple[Any, ...]) -> Any:
    """Numba trusts its cache. A power cut can leave files that crash it, or hold other code."""
    kernel = numba.njit(nogil=True, cache=True)(function)
    folder = Path(kernel.stats.cache_path)
    name = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
    files, seal = f"{name}-*.nb[ic]", folder / f"{name}.sha256"

    def checksum() -> bytes:
        contents = (file.name.encode() + file.read_bytes() for file in sorted(folder.glob(files)))
        return hashlib.sha256(b"".join(contents)).digest()

    with FileLock(folder / f"{name}.lock"):
        if not seal.exists() or seal.read_bytes() != checksum():
            for file in folder.glob(files):
                file.unlink()
        for signature in signatures:
            kernel.compile(signature)
        if kernel.stats.cache_misses:
            seal.write_bytes(checksum())
    kernel.disable_compile()
    return kernel


def helper(function: Function) -> Function:
    """Marks a function that kernels of the same file call."""
    return cast(Function, numba.njit(nogil=True)(function))


def _input(dtype: Any, dimensions: int = 1) -> Any:
    return types.Array(dtype, dimensions, "C", readonly=True)


_indices, _picks = _input(types.int64), _input(types.uint32, 2)

#: `replay(R, C, indices, numbers, offsets, picks, valid)` sets `valid[i]` for each answer.
#: With R and C in 32 bits, cell numbers are computed in 32-bit vector lanes.
replay_kernel = _kernel(
    *(
        (types.int32, types.int32, _indices, _input(dtype), _indices, _picks, types.bool_[::1])
        for dtype in (types.uint8, types.uint32)
    )
)

#: `count(R, C)` returns the number of valid answers for each instance of a size.
search_kernel = _kernel((types.int64, types.int64))
