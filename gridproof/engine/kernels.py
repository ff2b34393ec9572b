"""Load built-in puzzles' compiled kernels, and say so if they first have to be compiled."""

import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from filelock import FileLock, Timeout
from numba.core import event

from gridproof.puzzles import jit
from gridproof.puzzles.builtin import BuiltinPuzzle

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
    turn = FileLock(jit.CACHE / name, blocking=blocking) if jit.CACHE else nullcontext()
    with turn, event.install_listener("numba:compile", Announcer()):
        puzzle.part("kernel")
        puzzle.part("search")
