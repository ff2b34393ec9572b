"""Rule on answers: with the plain validator, or in bulk with a puzzle's compiled one."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

import numpy as np

from gridproof.engine.batch import Batch, Numbers
from gridproof.engine.checking import check_answer, read_answer, replayable
from gridproof.engine.sweeping import engine_for
from gridproof.errors import MalformedAnswer
from gridproof.findings.findings import Findings
from gridproof.judge.limits import Fault
from gridproof.judge.plan import price
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Params, Run, position_of, size_of
from gridproof.verdict import Verdict

#: The numbers that a class returned, or text that is yet to be read.
Answer: TypeAlias = Numbers | bytes
#: Consecutive answers: the rows of an array, or texts.
Block: TypeAlias = Numbers | list[bytes]


class Referee:
    def __init__(self, puzzle: Puzzle, counted: bool = False) -> None:
        self.puzzle, self.counted = puzzle, counted
        self._engine, self._compiled = engine_for(puzzle), False

    def use_kernels(self, on_compile: Callable[[str], None]) -> None:
        self._engine.warm_up(on_compile)
        self._compiled = self._engine.is_compiled

    def rule(self, params: Params, outcome: Answer | Fault) -> Findings:
        """The findings of one case, which ended with an answer or with a fault in its place."""
        findings = self._covering(Run(*size_of(params), 0, 1), 1)
        verdict, numbers = self._verdict(params, outcome)
        output = outcome.output if isinstance(outcome, Fault) else ""
        findings.record(params, verdict, lambda: {"answer": replayable(numbers), "output": output})
        return findings

    def accept(self, run: Run, count: int) -> Findings:
        """The findings of so many instances of a run that are no suspects."""
        return replace(self._covering(run, count), accepted=count)

    def suspects(self, run: Run, blocks: Sequence[Block]) -> list[int]:
        """The numbers of the instances whose answer is not accepted, or is missing at the end."""
        count = sum(map(len, blocks))
        answered, missing = run.numbers[:count], run.numbers[count:]
        doubted: Iterable[int]
        if self._compiled and (batch := self._as_batch(run, blocks)):
            doubted = self._engine.replay(run._replace(stop=answered.stop), batch)
        else:
            ruled = map(self._verdict, run.cases(self.puzzle), chain.from_iterable(blocks))
            doubted = (i for i, (verdict, _) in enumerate(ruled) if not verdict.valid)
        return [*(answered[i] for i in doubted), *missing]

    def _covering(self, run: Run, count: int) -> Findings:
        standard = Domain.standard(self.puzzle).has_size(run.R, run.C)
        totals = Counter(judged=count, standard=count * standard, cost=count * price(run))
        return Findings(totals=totals)

    def _verdict(self, params: Params, outcome: Answer | Fault) -> tuple[Verdict, list[int] | None]:
        try:
            if isinstance(outcome, Fault):
                return Verdict.reject(outcome.code, outcome.message), None
            numbers = self._numbers(outcome)
        except MalformedAnswer as error:
            return Verdict.reject(error.code, str(error)), None
        if self._kernel_accepts(params, numbers):
            return Verdict.accept(), numbers
        return check_answer(self.puzzle, params, numbers), numbers

    def _as_batch(self, run: Run, blocks: Sequence[Block]) -> Batch | None:
        """Only if each answer has a move for every cell, and no number is negative or huge."""
        cells, width = run.cells, self.puzzle.numbers_per_move
        arrays = [block for block in blocks if isinstance(block, np.ndarray)]
        shapes = {(array.dtype.kind, array.shape[1]) for array in arrays}
        if len(arrays) < len(blocks) or shapes != {("u", cells * width)}:
            return None
        answers = np.concatenate(arrays)
        return Batch.uniform(_unzip(answers) if width == 2 else answers[:, None])

    def _numbers(self, answer: Answer) -> list[int]:
        if isinstance(answer, bytes):
            return read_answer(answer, self.counted)
        numbers: list[int] = answer.tolist()
        return numbers

    def _kernel_accepts(self, params: Params, numbers: list[int]) -> bool:
        if not (self._compiled and numbers):
            return False
        try:
            batch = Batch.of([numbers], self.puzzle.numbers_per_move)
        except OverflowError:
            return False
        R, C, number = position_of(self.puzzle, params)
        return not self._engine.replay(Run(R, C, number, number + 1), batch)


def _unzip(answers: Numbers) -> Numbers:
    """Split each answer into its rows and its columns.

    Shifting a pair as one wide number vectorises. It is five times as fast as a strided copy.
    """
    size = answers.itemsize
    pairs = answers.astype(f"<u{size}", copy=False).view(f"<u{2 * size}")
    halves = np.empty((len(pairs), 2, pairs.shape[1]), answers.dtype)
    halves[:, 0] = pairs  # keeps the low half
    np.right_shift(pairs, 8 * size, out=halves[:, 1], casting="unsafe")
    return halves
