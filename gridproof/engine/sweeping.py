"""Solve, replay and search a run of instances: in plain Python, or with a built-in's kernels."""

from collections.abc import Callable
from importlib import import_module
from typing import ClassVar

import numpy as np

from gridproof.engine import checking
from gridproof.engine.batch import Batch
from gridproof.engine.builtin import BuiltinPuzzle
from gridproof.engine.checking import check_result
from gridproof.errors import PluginError, VerificationFailed
from gridproof.puzzle import Puzzle
from gridproof.space import Position, Run
from gridproof.verdict import Verdict

SEARCH_CELLS = 16

# Costs are in steps of the quickest kernel.
_BLOCK_COST = 500_000
_SEARCH_STATE_COST = 300
_PYTHON_CALL_COST = 100_000
_PYTHON_NUMBER_COST = 250


class Engine:
    """It calls the puzzle's plain functions. A result's position counts from 0 within its run."""

    is_compiled: ClassVar[bool] = False
    topcoder_method = "solve"

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle

    def solve(self, run: Run) -> Batch:
        """The solver's results, not yet verified."""
        return self.puzzle.apply(_solve, run)

    def replay(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        """Replay every answer and check every certificate. Return the rejections by position."""
        if len(batch) != run.instances:
            message = f"There are {len(batch)} results for {run.instances} instances."
            raise VerificationFailed(message)
        return self._rejections(run, batch)

    def count(self, run: Run) -> list[int | None] | None:
        """How many valid answers each instance has, or None where a search is out of reach."""
        return self.puzzle.apply(_count, run) if self.puzzle.search else None

    def claims(self, run: Run) -> set[int]:
        """The positions of the instances that the solver calls impossible, proven or not."""
        try:
            return self.puzzle.apply(_claims, run)
        except PluginError:  # A solver that dies on one instance must not hide the others' claims.
            return _claims(self.puzzle, run)

    def cost(self, run: Run, per_block: int) -> int:
        """What it takes to solve and replay one instance."""
        numbers = self.puzzle.numbers_per_move * self.puzzle.space.steps(run.group)
        return _PYTHON_NUMBER_COST * numbers + _PYTHON_CALL_COST + _BLOCK_COST // per_block

    def warm_up(self, on_compile: Callable[[str], None]) -> None:
        """Do now what would slow the first run. `on_compile` hears the id of a puzzle compiled."""

    def _rejections(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        return self.puzzle.apply(_rejections, run, batch)


class CompiledEngine(Engine):
    """A built-in puzzle solves with NumPy, and replays and searches with Numba kernels."""

    is_compiled = True
    puzzle: BuiltinPuzzle

    def __init__(self, puzzle: BuiltinPuzzle) -> None:
        super().__init__(puzzle)
        self.topcoder_method = puzzle.topcoder_method

    def solve(self, run: Run) -> Batch:
        batch: Batch = self.puzzle.part("solver").solve(*run.group, run.numbers)
        return batch

    def count(self, run: Run) -> list[int | None] | None:
        if self.puzzle.space.steps(run.group) > SEARCH_CELLS:
            return None
        counts: list[int | None] = self.puzzle.part("search").count(*run.group).tolist()
        return counts[run.start : run.stop]

    def claims(self, run: Run) -> set[int]:
        whole_size = self.puzzle.calls_impossible(dict(zip("RC", run.group, strict=True)))
        return set(range(run.instances)) if whole_size else set()

    def cost(self, run: Run, per_block: int) -> int:
        cells = self.puzzle.space.steps(run.group)
        overhead = _BLOCK_COST + (_SEARCH_STATE_COST << cells if cells <= SEARCH_CELLS else 0)
        if self.puzzle.space.stored_with(Position(run.group, 0)).instances == 1:
            return 16 * cells + overhead  # a lone answer has no neighbours to be copied from
        return (1 if per_block >= cells else 5) * cells + overhead // min(cells, per_block)

    def warm_up(self, on_compile: Callable[[str], None]) -> None:
        import_module("gridproof.engine.kernels").load([self.puzzle], on_compile)  # Numba is slow

    def _rejections(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        # Kernels check no bounds, so anything of another shape goes to the plain validator.
        if batch.numbers.dtype.kind != "u" or batch.width != self.puzzle.numbers_per_move:
            return super()._rejections(run, batch)
        indices, valid = np.arange(run.start, run.stop), np.zeros(len(batch), np.bool_)
        kernel = self.puzzle.part("kernel")
        kernel.replay(*run.group, indices, batch.numbers, batch.offsets, batch.picks, valid)
        if not batch.claims and valid.all():
            return {}

        rejections = {}
        for i in sorted({*np.flatnonzero(~valid).tolist(), *batch.claims}):
            params = self.puzzle.space.instance(run.group, run.start + i)
            verdict = check_result(self.puzzle, params, batch.result(i))
            if not verdict.valid:
                rejections[i] = verdict
            elif i not in batch.claims:
                message = "The compiled validator rejects this answer, but the plain one does not."
                rejections[i] = Verdict.reject("validators_disagree", message)
        return rejections


def engine_for(puzzle: Puzzle) -> Engine:
    return CompiledEngine(puzzle) if isinstance(puzzle, BuiltinPuzzle) else Engine(puzzle)


def _solve(puzzle: Puzzle, run: Run) -> Batch:
    results = [checking.solve(puzzle, params) for params in puzzle.space.instances(run)]
    try:
        return Batch.of(results, puzzle.numbers_per_move)
    except OverflowError:
        first = puzzle.space.describe(puzzle.space.instance(run.group, run.start))
        raise PluginError(
            f"The plug-in {puzzle.id} gave a number past 64 bits, on {first} or soon after it. "
            "Answers with larger numbers need text=True."
        ) from None


def _rejections(puzzle: Puzzle, run: Run, batch: Batch) -> dict[int, Verdict]:
    cases = enumerate(puzzle.space.instances(run))
    verdicts = {i: check_result(puzzle, case, batch.result(i, puzzle.text)) for i, case in cases}
    return {i: verdict for i, verdict in verdicts.items() if not verdict.valid}


def _count(puzzle: Puzzle, run: Run) -> list[int | None] | None:
    assert puzzle.search
    counts = [puzzle.search(**params) for params in puzzle.space.instances(run)]
    return None if counts.count(None) == len(counts) else counts


def _claims(puzzle: Puzzle, run: Run) -> set[int]:
    cases = enumerate(puzzle.space.instances(run))
    return {i for i, params in cases if puzzle.calls_impossible(params)}
