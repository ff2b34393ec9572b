"""Which instances to run, smallest first, and how they are shared out."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import (
    Domain,
    Params,
    Portion,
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
_LEAST_TASKS = 64
_LEAST_GROUP = 100


def price(run: Run) -> int:
    """The cost of judging one instance. On a small grid, most of it is not in the moves."""
    return max(run.cells, _LEAST_PRICE)


def most_cost(domain: Domain) -> int:
    """At least the cost of a complete plan, and found without making one."""
    return domain.steps + _LEAST_PRICE * domain.instances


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
    def cost(self) -> int:
        return sum(run.instances * price(run) for run in self.runs)


def tasks(runs: Iterable[Run], total_cost: int, grouped: bool) -> Iterator[Portion]:
    """Cut runs, in order, into tasks. `total_cost` is that of the whole plan.

    Which cases share a process can decide a verdict, so the cuts do not depend on the number of
    cores or workers. A program whose cases are `grouped` gets many even from a small plan.
    """
    least = _LEAST_GROUP * _LEAST_PRICE if grouped else 0
    budget = min(_TASK_COST, max(least, total_cost // _LEAST_TASKS))
    return cut(runs, price, lambda _: budget)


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
