"""Solve, replay and search a whole batch: compiled for built-in puzzles, one by one otherwise."""

import os
import zlib
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from gridproof import registry
from gridproof.engine.batch import Batch, Indices
from gridproof.engine.checking import check_result
from gridproof.errors import PluginError, VerificationFailed
from gridproof.puzzle import Impossible, Puzzle
from gridproof.puzzles.builtin import BuiltinPuzzle
from gridproof.space import instance_at
from gridproof.verdict import Verdict

SEARCH_CELLS = 16


def solve_batch(puzzle: Puzzle, R: int, C: int, indices: range) -> Batch:
    if isinstance(puzzle, BuiltinPuzzle):
        batch: Batch = puzzle.part("solver").solve(R, C, indices)
        return batch
    results = [puzzle.solve(**instance_at(puzzle, R, C, index)) for index in indices]
    try:
        return Batch.of(results, puzzle.numbers_per_move)
    except OverflowError:
        message = f"The plug-in {puzzle.id} answered {R}×{C} with a number past 64 bits."
        raise PluginError(message) from None


def replay_batch(
    puzzle: Puzzle, R: int, C: int, indices: Indices, batch: Batch
) -> dict[int, Verdict]:
    """Replay every answer and check every certificate. Return the rejections by position."""
    if len(batch) != len(indices):
        raise VerificationFailed(f"There are {len(batch)} results for {len(indices)} instances.")
    valid = np.zeros(len(batch), np.bool_)
    compiled = isinstance(puzzle, BuiltinPuzzle) and _suits_kernel(puzzle, batch)
    if compiled:
        assert isinstance(puzzle, BuiltinPuzzle)
        puzzle.part("kernel").replay(
            R, C, indices, batch.numbers, batch.offsets, batch.picks, valid
        )
    if not batch.claims and valid.all():
        return {}

    rejections = {}
    for i in sorted({*np.flatnonzero(~valid).tolist(), *batch.claims}):
        result = batch.result(i) or Impossible()
        verdict = check_result(puzzle, instance_at(puzzle, R, C, int(indices[i])), result)
        if not verdict.valid:
            rejections[i] = verdict
        elif compiled and not isinstance(result, Impossible):
            message = "The compiled validator rejects this answer, but the plain one accepts it."
            rejections[i] = Verdict.reject("validators_disagree", message)
    return rejections


def count_answers(puzzle: Puzzle, R: int, C: int, indices: range) -> list[int] | None:
    """How many valid answers each instance has, or None if a complete search is out of reach."""
    if not isinstance(puzzle, BuiltinPuzzle) or R * C > SEARCH_CELLS:
        return None
    counts: list[int] = puzzle.part("search").count(R, C).tolist()
    return counts[indices.start : indices.stop]


def load_kernels(on_compile: Callable[[str], None]) -> None:
    """Load every kernel, telling `on_compile` the id of each puzzle whose kernels are not cached.

    Processes take turns, so the first compiles and the others find its work in the cache.
    """
    from filelock import FileLock
    from numba.core import event

    from gridproof.puzzles import jit

    class Announcer(event.Listener):  # type: ignore[misc]
        announced: str | None = None

        def on_start(self, _: object) -> None:
            if self.announced != puzzle.id:
                self.announced = puzzle.id
                on_compile(puzzle.id)

        def on_end(self, _: object) -> None:
            pass

    # Installations share the cache folder but not their kernels, so each has its own lock.
    lock_name = f"{zlib.crc32(os.fsencode(__file__)):x}.lock"
    turn = FileLock(jit.CACHE / lock_name) if jit.CACHE else nullcontext()
    with turn, event.install_listener("numba:compile", Announcer()):
        for puzzle in registry.BUILTIN.values():
            puzzle.part("kernel")
            puzzle.part("search")


def _suits_kernel(puzzle: Puzzle, batch: Batch) -> bool:
    """Kernels check no bounds, so anything of another shape goes to the plain validator."""
    return batch.numbers.dtype.kind == "u" and batch.width == puzzle.numbers_per_move
