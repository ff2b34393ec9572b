"""Numba, set up for kernels: fixed signatures, no GIL, and a cache that is checked.

Numba notices a change only in a kernel's own file, so kernels call nothing from other files.
"""

import contextlib
import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock, Timeout
from numba import types
from numba.core import event

from gridproof.engine.builtin import BuiltinPuzzle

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
    """Marks a function that kernels of the same file call.

    It is inlined, because otherwise each call would count references to the arrays that it takes.
    """
    return cast(Function, numba.njit(nogil=True, forceinline=True)(function))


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

# Installations share the cache folder but not their kernels, so each has its own locks.
_INSTALLATION = f"{zlib.crc32(os.fsencode(__file__)):x}"


def load(puzzles: Sequence[BuiltinPuzzle], on_compile: Callable[[str], None]) -> None:
    """Processes that start together each compile what no other has begun, and share the results."""
    begun_by_others = []
    for puzzle in puzzles:
        try:
            _load_in_turn(puzzle, on_compile, blocking=False)
        except Timeout:
            begun_by_others.append(puzzle)
    for puzzle in begun_by_others:
        _load_in_turn(puzzle, on_compile, blocking=True)


def _load_in_turn(puzzle: BuiltinPuzzle, on_compile: Callable[[str], None], blocking: bool) -> None:
    class Announcer(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                on_compile(puzzle.id)

        def on_end(self, _: object) -> None:
            pass

    name = f"{_INSTALLATION}-{puzzle.id}.lock"
    turn = FileLock(CACHE / name, blocking=blocking) if CACHE else contextlib.nullcontext()
    with turn, event.install_listener("numba:compile", Announcer()):
        puzzle.part("kernel")
        puzzle.part("search")
