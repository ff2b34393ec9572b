"""Solve, replay and search instances: in plain Python, or with a built-in puzzle's kernels."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from importlib import import_module
from typing import ClassVar, TypeAlias

import numpy as np

from gridproof.engine import checking
from gridproof.engine.batch import Batch
from gridproof.engine.builtin import BuiltinPuzzle
from gridproof.engine.checking import check_result
from gridproof.engine.members import Members
from gridproof.errors import PluginError, VerificationFailed
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.space import Params, Run
from gridproof.verdict import ASSERTED, UNPROVEN, Verdict

SEARCH_CELLS = 16
_RETRACTED = Verdict.reject(UNPROVEN, "Only an earlier solver has asserted that no answer exists.")

#: How many valid answers each instance has, where a complete search counted them.
Solutions: TypeAlias = list[int | None] | None


class Engine:
    """It calls the puzzle's plain functions once for each instance, so use it in `Puzzle.apply`.

    A result's place counts from 0 among the instances that a method is given.
    """

    is_compiled: ClassVar[bool] = False
    topcoder_method = "solve"

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle

    def solve(self, run: Run) -> Batch:
        """The solver's results, not yet verified."""
        return self.solve_some(Members.of_run(run))[0]

    def replay(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        """Replay every answer and check every certificate. Return the rejections by place."""
        return self.rejections(Members.of_run(run), batch)

    def warm_up(self, on_compile: Callable[[str], None]) -> None:
        """Do now what would slow the first run. `on_compile` hears the id of a puzzle compiled."""

    def solve_some(
        self, members: Members, deadline: float = math.inf, most_numbers: float = math.inf
    ) -> tuple[Batch, Solutions]:
        """Solve and search the first members: at least one, and no more once a limit is reached."""
        puzzle, results, counts = self.puzzle, list[Answer | Impossible](), []
        for params in members.instances(puzzle.space):
            results.append(result := checking.solve(puzzle, params))
            counts.append(puzzle.search(**params) if puzzle.search else None)
            most_numbers -= 1 if isinstance(result, Impossible) else len(result)
            if most_numbers <= 0 or time.monotonic() > deadline:
                break
        try:
            return Batch.of(results, puzzle.numbers_per_move), _unless_empty(counts)
        except OverflowError:
            place = next(i for i, result in enumerate(results) if _is_past_64_bits(result))
            instance = puzzle.space.describe(puzzle.space.instance_at(members[place]))
            raise PluginError(
                f"The plug-in {puzzle.id} gave a number past 64 bits on {instance}. "
                "Answers with larger numbers need text=True."
            ) from None

    def count(self, members: Members, skipped: Collection[int] = ()) -> Solutions:
        if (search := self.puzzle.search) is None:
            return None
        counts = {i: search(**params) for i, params in self._cases(members, skipped)}
        return _unless_empty([counts.get(i) for i in range(len(members))])

    def rejections(
        self, members: Members, batch: Batch, skipped: Collection[int] = (), is_old: bool = False
    ) -> dict[int, Verdict]:
        """A validator need not cope with an answer that `is_old`, so it may reject by raising."""
        puzzle, found = self.puzzle, {}
        if len(batch) != len(members):
            raise VerificationFailed(
                f"There are {len(batch)} results for {len(members)} instances."
            )
        results = batch.results(puzzle.text)
        for i, params in self._cases(members, skipped):
            try:
                if not (verdict := checking.replay(puzzle, params, results[i])).valid:
                    found[i] = verdict
                elif is_old and _is_retracted(puzzle, params, results[i]):
                    found[i] = _RETRACTED
            except Exception as error:
                if not is_old:
                    raise
                message = f"The validator raises {type(error).__name__} on the stored result."
                found[i] = Verdict.reject("malformed", message)
        return found

    def _cases(self, members: Members, skipped: Collection[int]) -> Iterable[tuple[int, Params]]:
        places = np.arange(len(members))
        places = np.delete(places, list(skipped)) if skipped else places
        cases = members.take(places).instances(self.puzzle.space) if len(places) else []
        return zip(places.tolist(), cases, strict=True)


class CompiledEngine(Engine):
    """A built-in puzzle solves whole runs with NumPy, and replays and searches with Numba."""

    is_compiled = True
    puzzle: BuiltinPuzzle

    def __init__(self, puzzle: BuiltinPuzzle) -> None:
        super().__init__(puzzle)
        self.topcoder_method = puzzle.topcoder_method

    def solve(self, run: Run) -> Batch:
        batch: Batch = self.puzzle.part("solver").solve(*run.group, run.numbers)
        return batch

    def warm_up(self, on_compile: Callable[[str], None]) -> None:
        import_module("gridproof.engine.kernels").load([self.puzzle], on_compile)  # Numba is slow

    def solve_some(
        self, members: Members, deadline: float = math.inf, most_numbers: float = math.inf
    ) -> tuple[Batch, Solutions]:
        return self.solve(members.run), self.count(members)

    def count(self, members: Members, skipped: Collection[int] = ()) -> Solutions:
        run = members.run
        if self.puzzle.space.steps(run.group) > SEARCH_CELLS:
            return None
        counts: list[int | None] = self.puzzle.part("search").count(*run.group).tolist()
        return counts[run.start : run.stop]

    def rejections(
        self, members: Members, batch: Batch, skipped: Collection[int] = (), is_old: bool = False
    ) -> dict[int, Verdict]:
        # Kernels check no bounds, so anything of another shape goes to the plain validator.
        shape = batch.numbers.dtype.kind, batch.width, len(batch)
        if shape != ("u", self.puzzle.numbers_per_move, len(members)):
            return super().rejections(members, batch, skipped)
        run = members.run
        indices, valid = np.arange(run.start, run.stop), np.zeros(len(batch), np.bool_)
        kernel = self.puzzle.part("kernel")
        kernel.replay(*run.group, indices, batch.numbers, batch.offsets, batch.picks, valid)
        if not batch.claims and valid.all():
            return {}

        rejections = {}
        for i in sorted({*np.flatnonzero(~valid).tolist(), *batch.claims}):
            if i in skipped:
                continue
            params = self.puzzle.space.instance_at(run.address(i))
            verdict = check_result(self.puzzle, params, batch.result(i))
            if not verdict.valid:
                rejections[i] = verdict
            elif i not in batch.claims:
                message = "The compiled validator rejects this answer, but the plain one does not."
                rejections[i] = Verdict.reject("validators_disagree", message)
        return rejections


def engine_for(puzzle: Puzzle) -> Engine:
    return CompiledEngine(puzzle) if isinstance(puzzle, BuiltinPuzzle) else Engine(puzzle)


def _is_retracted(puzzle: Puzzle, params: Params, result: Answer | Impossible) -> bool:
    """A claim without a proof rests on the solver's word, so today's solver has to repeat it."""
    if not isinstance(result, Impossible) or checking.proof_of(puzzle, result, None) != ASSERTED:
        return False
    return not puzzle.calls_impossible(params)


def _unless_empty(counts: list[int | None]) -> Solutions:
    return None if counts.count(None) == len(counts) else counts


def _is_past_64_bits(result: Answer | Impossible) -> bool:
    return isinstance(result, list) and not all(-(2**63) <= number < 2**63 for number in result)
