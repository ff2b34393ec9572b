"""Rule on answers: with the plain validator, or in bulk with a puzzle's compiled one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from gridproof.engine.batch import Batch, Numbers
from gridproof.engine.checking import check_answer, read_answer, replayable
from gridproof.engine.sweeping import engine_for
from gridproof.errors import MalformedAnswer
from gridproof.findings.untyped import Findings
from gridproof.judge.limits import Fault
from gridproof.judge.report import totals
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Params, Run, position_of, size_of
from gridproof.verdict import Verdict

#: Numbers, or text that is yet to be read.
Answer: TypeAlias = Numbers | list[int] | bytes
#: Consecutive answers: the rows of an array, or texts.
Block: TypeAlias = Numbers | list[bytes]


class Referee:
    def __init__(self, puzzle: Puzzle, counted: bool = False) -> None:
        self.puzzle, self.counted = puzzle, counted
        self._engine, self._compiled = engine_for(puzzle), False
        self._standard = Domain.standard(puzzle)

    def use_kernels(self, on_compile: Callable[[str], None]) -> None:
        self._engine.warm_up(on_compile)
        self._compiled = self._engine.is_compiled

    def rule(self, params: Params, outcome: Answer | Fault, seconds: float = 0) -> Findings:
        """The findings of one case, which ended with an answer or with a fault in its place."""
        verdict, numbers = self._verdict(params, outcome)
        findings = Findings()
        findings.record(params, verdict)
        run = Run(*size_of(params), 0, 1)
        findings.totals = totals(self._standard, run, 1, rejected=bool(findings.rejected))
        for entry in findings.listed("failures"):
            entry["answer"], entry["totals"] = replayable(numbers), dict(findings.totals)
            entry["output"] = outcome.output if isinstance(outcome, Fault) else ""
        return _timed(findings, params, outcome.seconds if isinstance(outcome, Fault) else seconds)

    def accept(self, run: Run, count: int, slowest: tuple[Params, float]) -> Findings:
        """The findings of so many instances of a run that are no suspects."""
        findings = Findings(accepted=count, totals=totals(self._standard, run, count))
        return _timed(findings, *slowest)

    def suspects(self, run: Run, blocks: Sequence[Block]) -> list[int]:
        """The numbers of the instances whose answer needs a closer look. Each has an answer.

        Besides wrong answers, those are the valid ones to an instance that is called impossible.
        """
        doubted: Iterable[int]
        if self._compiled and (batch := self._as_batch(run, blocks)):
            doubted = sorted({*self._engine.replay(run, batch), *self._engine.claims(run)})
        else:
            ruled = map(self._verdict, run.cases(self.puzzle), chain.from_iterable(blocks))
            doubted = (i for i, (v, _) in enumerate(ruled) if v.refutes or not v.valid)
        return [run.start + i for i in doubted]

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
        numbers: list[int] = answer if isinstance(answer, list) else answer.tolist()
        return numbers

    def _kernel_accepts(self, params: Params, numbers: list[int]) -> bool:
        if not (self._compiled and numbers):
            return False
        try:
            batch = Batch.of([numbers], self.puzzle.numbers_per_move)
        except OverflowError:
            return False
        R, C, number = position_of(self.puzzle, params)
        run = Run(R, C, number, number + 1)
        return not (self._engine.replay(run, batch) or self._engine.claims(run))


def _timed(findings: Findings, params: Params, seconds: float) -> Findings:
    if seconds:
        findings.details["slowest"] = {"params": params, "seconds": round(seconds, 6)}
    return findings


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
