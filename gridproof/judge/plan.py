"""Which instances to run, smallest first, and how they are shared out."""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from typing import Self

from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import (
    Domain,
    Params,
    Position,
    Run,
    cut,
    further_ranges,
    instance_at,
    instance_count,
    position_of,
)
from gridproof.space.instances import is_square

_SAMPLE = 200
_SEED = 1
# Finding an impossible instance takes solving it, so `quick` looks only among the smallest.
_PROBED_SIZES = 50
_PROBED_CELLS = 2500
# A task's answers are held in memory, so a task has at most a million moves, or 1,000 cases.
_TASK_COST = 1_000_000
_LEAST_PRICE = 1000


def price(run: Run) -> int:
    """The cost of judging one instance. On a small grid, most of it is not in the moves."""
    return max(run.cells, _LEAST_PRICE)


@dataclass(frozen=True)
class Plan:
    domain: Domain
    runs: Sequence[Run]

    @classmethod
    def complete(cls, domain: Domain) -> Self:
        return cls(domain, domain.runs_smallest_first())

    @classmethod
    def quick(cls, domain: Domain) -> Self:
        """The edge cases and a sample that is the same every time."""
        chosen = {*_edge_cases(domain), *_impossible_cases(domain), *_sample(domain)}
        ordered = sorted(chosen, key=lambda position: (position.R * position.C, position))
        return cls(domain, [Run(R, C, number, number + 1) for R, C, number in ordered])

    @classmethod
    def single(cls, puzzle: Puzzle, params: Params) -> Self:
        R, C, number = position_of(puzzle, params)
        domain = Domain(puzzle, range(R, R + 1), range(C, C + 1))
        return cls(domain, [Run(R, C, number, number + 1)])

    @property
    def instances(self) -> int:
        return sum(run.instances for run in self.runs)

    @property
    def moves(self) -> int:
        return sum(run.instances * run.cells for run in self.runs)

    @property
    def cost(self) -> int:
        return sum(run.instances * price(run) for run in self.runs)

    def split(self, moves: int) -> tuple[Self, Self]:
        """The leading runs that fit within so many moves, and the others."""
        count = bisect(list(accumulate(run.instances * run.cells for run in self.runs)), moves)
        return replace(self, runs=self.runs[:count]), replace(self, runs=self.runs[count:])

    def tasks(self, wanted: int) -> Iterator[list[Run]]:
        """Cut the plan, in order, into about `wanted` tasks, or more if they would be too big."""
        budget = min(_TASK_COST, self.cost // wanted)
        return (portion.runs for portion in cut(self.runs, price, lambda _: budget))


def _edge_cases(domain: Domain) -> Iterator[Position]:
    """Tiny, thin and largest grids of either parity, with further parameters at their extremes.

    For a start cell, those are the corners and the middle.
    """
    rows, cols = ({*side[:4], *side[-2:]} for side in (domain.rows, domain.cols))
    for R, C in zip(rows, rows, strict=True) if is_square(domain.puzzle) else product(rows, cols):
        if instance_count(domain.puzzle, R, C):
            first, ranges = instance_at(domain.puzzle, R, C, 0), further_ranges(domain.puzzle, R, C)
            ends = product(*((values[0], values[-1]) for values in ranges.values()))
            middle = [values[len(values) // 2] for values in ranges.values()]
            for chosen in (*ends, middle):
                yield position_of(domain.puzzle, first | dict(zip(ranges, chosen, strict=True)))


def _impossible_cases(domain: Domain) -> Iterator[Position]:
    puzzle = domain.puzzle
    corner = Domain(puzzle, domain.rows[:_PROBED_SIZES], domain.cols[:_PROBED_SIZES])
    for run in corner.runs_smallest_first()[:_PROBED_SIZES]:
        params = instance_at(puzzle, run.R, run.C, 0)
        if run.cells <= _PROBED_CELLS and isinstance(puzzle.solve(**params), Impossible):
            yield Position(run.R, run.C, 0)


def _sample(domain: Domain) -> Iterator[Position]:
    """Sizes are drawn evenly. Drawing instances evenly would yield little but large grids."""
    draw = random.Random(_SEED)
    for _ in range(_SAMPLE):
        R = draw.choice(domain.rows)
        C = R if is_square(domain.puzzle) else draw.choice(domain.cols)
        if count := instance_count(domain.puzzle, R, C):
            yield Position(R, C, draw.randrange(count))
