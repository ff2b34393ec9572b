"""Which instances to run, smallest first, and how they are shared out."""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from typing import Self, TypeAlias

from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Domain, Params, instance_at, instance_count, position_of

_SAMPLE = 200
_SEED = 1
# Finding an impossible instance takes solving it, so `quick` looks only among the smallest.
_PROBED_SIZES = 50
_PROBED_CELLS = 2500
# A task's answers are held in memory, and a crash can cost a process for each of its cases.
_TASK_MOVES = 2**20
_TASK_CASES = 1000


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive instances of one grid size."""

    R: int
    C: int
    indices: range

    @property
    def moves(self) -> int:
        return self.R * self.C * len(self.indices)

    def cases(self, puzzle: Puzzle) -> Iterator[Params]:
        return (instance_at(puzzle, self.R, self.C, index) for index in self.indices)


Task: TypeAlias = Sequence[Stretch]


@dataclass(frozen=True)
class Plan:
    domain: Domain
    stretches: Sequence[Stretch]

    @classmethod
    def complete(cls, domain: Domain) -> Self:
        return cls(
            domain,
            [Stretch(R, C, range(instance_count(domain.puzzle, R, C))) for R, C in _sizes(domain)],
        )

    @classmethod
    def quick(cls, domain: Domain) -> Self:
        """The edge cases and a sample that is the same every time."""
        chosen = {*_edge_cases(domain), *_impossible_cases(domain), *_sample(domain)}
        ordered = sorted((R * C, R, C, index) for R, C, index in chosen)
        return cls(domain, [Stretch(R, C, range(index, index + 1)) for _, R, C, index in ordered])

    @classmethod
    def single(cls, puzzle: Puzzle, params: Params) -> Self:
        R, C, index = position_of(puzzle, params)
        domain = Domain(puzzle, range(R, R + 1), range(C, C + 1))
        return cls(domain, [Stretch(R, C, range(index, index + 1))])

    @property
    def instances(self) -> int:
        return sum(len(stretch.indices) for stretch in self.stretches)

    @property
    def moves(self) -> int:
        return sum(stretch.moves for stretch in self.stretches)

    def split(self, moves: int) -> tuple[Self, Self]:
        """The leading stretches that fit within so many moves, and the others."""
        cut = bisect(list(accumulate(stretch.moves for stretch in self.stretches)), moves)
        leading, others = self.stretches[:cut], self.stretches[cut:]
        return replace(self, stretches=leading), replace(self, stretches=others)

    def tasks(self, wanted: int) -> Iterator[Task]:
        """Cut the plan, in order, into about `wanted` tasks, or more if they would be too big."""
        most_cases = min(_TASK_CASES, -(-self.instances // wanted))
        task: list[Stretch] = []
        cases = moves = 0
        for stretch in self.stretches:
            R, C, left = stretch.R, stretch.C, stretch.indices
            while left:
                room = min(most_cases - cases, (_TASK_MOVES - moves) // (R * C))
                if task and room < 1:
                    yield task
                    task, cases, moves = [], 0, 0
                    continue
                part = Stretch(R, C, left[: max(room, 1)])
                task.append(part)
                cases, moves = cases + len(part.indices), moves + part.moves
                left = left[len(part.indices) :]
        if task:
            yield task


_Case: TypeAlias = tuple[int, int, int]  # R, C and the instance's index


def _sizes(domain: Domain) -> list[tuple[int, int]]:
    return sorted(domain.sizes(), key=lambda size: (size[0] * size[1], size[0]))


def _edge_cases(domain: Domain) -> Iterator[_Case]:
    """Tiny, thin and largest grids of either parity, from each corner and from the middle."""
    rows, cols = ({*side[:4], *side[-2:]} for side in (domain.rows, domain.cols))
    for R, C in product(rows, cols):
        starts = [*product((0, R - 1), (0, C - 1)), (R // 2, C // 2)]
        for r0, c0 in starts if "r0" in domain.puzzle.parameters else [(0, 0)]:
            yield R, C, r0 * C + c0


def _impossible_cases(domain: Domain) -> Iterator[_Case]:
    puzzle = domain.puzzle
    corner = Domain(puzzle, domain.rows[:_PROBED_SIZES], domain.cols[:_PROBED_SIZES])
    for R, C in _sizes(corner)[:_PROBED_SIZES]:
        params = instance_at(puzzle, R, C, 0)
        if R * C <= _PROBED_CELLS and isinstance(puzzle.solve(**params), Impossible):
            yield R, C, 0


def _sample(domain: Domain) -> Iterator[_Case]:
    """Sizes are drawn evenly. Drawing instances evenly would yield little but large grids."""
    draw = random.Random(_SEED)
    for _ in range(_SAMPLE):
        R, C = draw.choice(domain.rows), draw.choice(domain.cols)
        yield R, C, draw.randrange(instance_count(domain.puzzle, R, C))
