"""Load a built-in puzzle's compiled kernels, and say so if they first have to be compiled."""

import os
import zlib
from collections.abc import Callable
from contextlib import nullcontext

from filelock import FileLock
from numba.core import event

from gridproof.puzzles import jit
from gridproof.puzzles.builtin import BuiltinPuzzle

# Installations share the cache folder but not their kernels, so each has its own lock.
_LOCK_NAME = f"{zlib.crc32(os.fsencode(__file__)):x}.lock"


def load(puzzle: BuiltinPuzzle, on_compile: Callable[[str], None]) -> None:
    """Processes take turns, so the first compiles and the others find its work in the cache."""

    class Announcer(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                on_compile(puzzle.id)

        def on_end(self, _: object) -> None:
            pass

    turn = FileLock(jit.CACHE / _LOCK_NAME) if jit.CACHE else nullcontext()
    with turn, event.install_listener("numba:compile", Announcer()):
        puzzle.part("kernel")
        puzzle.part("search")
