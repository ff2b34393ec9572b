"""Rule on answers: with the plain validator, or in bulk with a puzzle's compiled one."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from gridproof.engine.batch import Batch, Numbers
from gridproof.engine.checking import check_answer, read_answer
from gridproof.engine.sweeping import load_kernels, replay_batch
from gridproof.errors import MalformedAnswer
from gridproof.judge.findings import Accepted, Rejected, Ruling, Unproven
from gridproof.judge.plan import Stretch
from gridproof.puzzle import Puzzle
from gridproof.puzzles.builtin import BuiltinPuzzle
from gridproof.space import Params, position_of
from gridproof.verdict import UNPROVEN, Verdict

#: The numbers that a class returned, or text that is yet to be read.
Answer: TypeAlias = Numbers | bytes
#: Consecutive answers: the rows of an array, or texts.
Block: TypeAlias = Numbers | list[bytes]


@dataclass
class Referee:
    puzzle: Puzzle
    counted: bool = False
    compiled: bool = False

    def use_kernels(self, on_compile: Callable[[str], None]) -> None:
        if isinstance(self.puzzle, BuiltinPuzzle):
            load_kernels(on_compile)
            self.compiled = True

    def rule(self, params: Params, answer: Answer) -> Ruling:
        try:
            numbers = self._numbers(answer)
        except MalformedAnswer as error:
            return Rejected(params, Verdict.reject(error.code, str(error)))
        if not self._kernel_accepts(params, numbers):
            verdict = check_answer(self.puzzle, params, numbers)
            if verdict.code == UNPROVEN:
                return Unproven(params["R"], params["C"])
            if not verdict.valid:
                return Rejected(params, verdict, numbers)
        return Accepted(params["R"], params["C"])

    def suspects(self, stretch: Stretch, blocks: Sequence[Block]) -> list[int]:
        """The indices of the instances whose answer is not accepted, or is missing at the end."""
        count = sum(map(len, blocks))
        answered, missing = stretch.indices[:count], stretch.indices[count:]
        doubted: Iterable[int]
        if self.compiled and (batch := self._as_batch(stretch, blocks)):
            indices = np.arange(answered.start, answered.stop)
            doubted = replay_batch(self.puzzle, stretch.R, stretch.C, indices, batch)
        else:
            rulings = map(self.rule, stretch.cases(self.puzzle), chain.from_iterable(blocks))
            doubted = (i for i, ruling in enumerate(rulings) if not isinstance(ruling, Accepted))
        return [*(answered[i] for i in doubted), *missing]

    def _as_batch(self, stretch: Stretch, blocks: Sequence[Block]) -> Batch | None:
        """Only if each answer has a move for every cell, and no number is negative or huge."""
        cells, width = stretch.R * stretch.C, self.puzzle.numbers_per_move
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
        if not (self.compiled and numbers):
            return False
        try:
            batch = Batch.of([numbers], self.puzzle.numbers_per_move)
        except OverflowError:
            return False
        indices = np.array([position_of(self.puzzle, params).number])
        return not replay_batch(self.puzzle, params["R"], params["C"], indices, batch)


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
