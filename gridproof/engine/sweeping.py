"""Solve, replay and search a run of instances, in the way that suits the puzzle."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import lru_cache
from importlib import import_module
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from gridproof.engine.batch import Batch
from gridproof.engine.checking import check_result
from gridproof.engine.lookahead import Prepared, is_same, prepare
from gridproof.errors import PluginError, VerificationFailed
from gridproof.plugins.proxy import call_each, has_process
from gridproof.puzzle import Impossible, Puzzle
from gridproof.puzzles.builtin import BuiltinPuzzle
from gridproof.space import Run, instance_at, instance_count
from gridproof.verdict import Verdict

SEARCH_CELLS = 16

_BLOCK_COST = 500_000
_SEARCH_STATE_COST = 300


class Engine(ABC):
    """A result's position counts from 0 within its run."""

    is_compiled: ClassVar[bool] = False
    topcoder_method = "solve"

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle

    @abstractmethod
    def solve(self, run: Run) -> Batch:
        """The solver's results, not yet verified."""

    def expecting(self, runs: Collection[Run]) -> AbstractContextManager[None]:
        """Say which runs are about to be solved, in their order, so that work can begin early."""
        return nullcontext()

    def replay(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        """Replay every answer and check every certificate. Return the rejections by position."""
        if len(batch) != run.instances:
            message = f"There are {len(batch)} results for {run.instances} instances."
            raise VerificationFailed(message)
        return self._rejections(run, batch)

    @abstractmethod
    def count(self, run: Run) -> list[int | None] | None:
        """How many valid answers each instance has, or None where a search is out of reach."""

    @abstractmethod
    def claims(self, run: Run) -> set[int]:
        """The positions of the instances that the solver calls impossible, proven or not."""

    @abstractmethod
    def cost(self, run: Run, per_block: int) -> int:
        """What it takes to solve and replay one instance, in steps of the quickest kernel."""

    def warm_up(self, on_compile: Callable[[str], None]) -> None:  # noqa: B027
        """Do now what would slow the first run. `on_compile` hears the id of a puzzle compiled."""

    def _rejections(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        verdicts = {i: self._check(run, batch, i) for i in range(len(batch))}
        return {i: verdict for i, verdict in verdicts.items() if not verdict.valid}

    def _check(self, run: Run, batch: Batch, i: int) -> Verdict:
        params = instance_at(self.puzzle, run.R, run.C, run.start + i)
        return check_result(self.puzzle, params, batch.result(i) or Impossible())


class CompiledEngine(Engine):
    """A built-in puzzle solves with NumPy, and replays and searches with Numba kernels."""

    is_compiled = True
    puzzle: BuiltinPuzzle

    def __init__(self, puzzle: BuiltinPuzzle) -> None:
        super().__init__(puzzle)
        self.topcoder_method = puzzle.topcoder_method

    def solve(self, run: Run) -> Batch:
        batch: Batch = self.puzzle.part("solver").solve(run.R, run.C, run.numbers)
        return batch

    def count(self, run: Run) -> list[int | None] | None:
        if run.cells > SEARCH_CELLS:
            return None
        counts: list[int | None] = self.puzzle.part("search").count(run.R, run.C).tolist()
        return counts[run.start : run.stop]

    def claims(self, run: Run) -> set[int]:
        whole_size = self.puzzle._calls_impossible({"R": run.R, "C": run.C})
        return set(range(run.instances)) if whole_size else set()

    def cost(self, run: Run, per_block: int) -> int:
        cells = run.cells
        overhead = _BLOCK_COST + (_SEARCH_STATE_COST << cells if cells <= SEARCH_CELLS else 0)
        if instance_count(self.puzzle, run.R, run.C) == 1:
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
        kernel.replay(run.R, run.C, indices, batch.numbers, batch.offsets, batch.picks, valid)
        if not batch.claims and valid.all():
            return {}

        rejections = {}
        for i in sorted({*np.flatnonzero(~valid).tolist(), *batch.claims}):
            verdict = self._check(run, batch, i)
            if not verdict.valid:
                rejections[i] = verdict
            elif i not in batch.claims:
                message = "The compiled validator rejects this answer, but the plain one does not."
                rejections[i] = Verdict.reject("validators_disagree", message)
        return rejections


class PluginEngine(Engine):
    """A plug-in's functions are plain Python, and run in its own process."""

    def __init__(self, puzzle: Puzzle) -> None:
        super().__init__(puzzle)
        self._coming: Iterator[Prepared] = iter(())
        self._latest: tuple[Prepared, Batch] | None = None

    @contextmanager
    def expecting(self, runs: Collection[Run]) -> Iterator[None]:
        ahead = runs if has_process(self.puzzle) else ()
        with closing(prepare(self.puzzle, ahead)) as self._coming:
            try:
                yield
            finally:
                self._latest = None  # an audit must replay afresh

    def solve(self, run: Run) -> Batch:
        prepared = next(self._coming, None)
        if prepared is None or prepared.run != run:
            self._latest = None
            return self._packed(run, call_each(self.puzzle.solve, list(run.cases(self.puzzle))))
        self._latest = prepared, self._packed(run, prepared.results)
        return self._latest[1]

    def count(self, run: Run) -> list[int | None] | None:
        if self.puzzle.search is None:
            return None
        if self._latest and self._latest[0].run == run:
            counts = list(self._latest[0].counts)
        else:
            counts = call_each(self.puzzle.search, list(run.cases(self.puzzle)))
        return None if counts.count(None) == len(counts) else counts

    def claims(self, run: Run) -> set[int]:
        cases = list(run.cases(self.puzzle))
        try:
            results = call_each(self.puzzle.solve, cases)
        except Exception:  # one instance's failure must not hide the claims on the others
            return {i for i, params in enumerate(cases) if self.puzzle._calls_impossible(params)}
        return {i for i, result in enumerate(results) if isinstance(result, Impossible)}

    def cost(self, run: Run, per_block: int) -> int:
        return 250 * self.puzzle.numbers_per_move * run.cells + 100_000

    def _packed(self, run: Run, results: Sequence[Any]) -> Batch:
        try:
            return Batch.of(results, self.puzzle.numbers_per_move)
        except OverflowError:
            cause = f"answered {run.R}×{run.C} with a number past 64 bits"
            raise PluginError(f"The plug-in {self.puzzle.id} {cause}.") from None

    def _rejections(self, run: Run, batch: Batch) -> dict[int, Verdict]:
        known = self._known(run, batch) or self._replayed(run, batch)
        verdicts = (known.get(i) or self._check(run, batch, i) for i in range(len(batch)))
        return {i: verdict for i, verdict in enumerate(verdicts) if not verdict.valid}

    def _known(self, run: Run, batch: Batch) -> Mapping[int, Verdict | None]:
        if self._latest and self._latest[0].run == run and is_same(self._latest[1], batch):
            return dict(enumerate(self._latest[0].verdicts))
        return {}

    def _replayed(self, run: Run, batch: Batch) -> Mapping[int, Verdict]:
        """The verdicts on all answers and on the claims that are proven, in two exchanges."""
        cases, lengths = list(run.cases(self.puzzle)), batch.lengths[batch.picks].sum(axis=0)
        answered = [i for i in np.flatnonzero(lengths).tolist() if i not in batch.claims]
        answers = map(batch.answer, answered)
        found = call_each(self.puzzle.validate, [cases[i] for i in answered], answers)
        verdicts = dict(zip(answered, found, strict=True))
        proofs = {i: c.certificate for i, c in batch.claims.items() if c.certificate is not None}
        if check := self.puzzle.check_certificate:
            sound = call_each(check, [cases[i] for i in proofs], proofs.values())
            verdicts |= dict.fromkeys(compress(proofs, sound), Verdict.accept())
        return verdicts


@lru_cache(maxsize=16)  # whoever replays a run then meets the engine that solved it
def engine_for(puzzle: Puzzle) -> Engine:
    return CompiledEngine(puzzle) if isinstance(puzzle, BuiltinPuzzle) else PluginEngine(puzzle)
