"""Runs of instances, and the one planner that cuts them into portions of about equal cost."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gridproof.puzzle import Puzzle
from gridproof.space.instances import Params, instance_at


class Run(NamedTuple):
    """The instances of one grid size that are numbered `start` to `stop - 1`."""

    R: int
    C: int
    start: int
    stop: int

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)

    @property
    def instances(self) -> int:
        return self.stop - self.start

    @property
    def cells(self) -> int:
        return self.R * self.C

    def cases(self, puzzle: Puzzle) -> Iterator[Params]:
        return (instance_at(puzzle, self.R, self.C, number) for number in self.numbers)


class Portion(NamedTuple):
    """What one worker or thread takes on at a time."""

    runs: list[Run]
    instances: int
    cost: int

    def split(self, instances: int) -> tuple["Portion", "Portion"]:
        """The first so many instances, and the rest. They share the cost by their numbers."""
        first, rest, left = [], [], instances
        for run in self.runs:
            middle = run.start + min(left, run.instances)
            left -= middle - run.start
            first += [run._replace(stop=middle)] if middle > run.start else []
            rest += [run._replace(start=middle)] if middle < run.stop else []
        cost = self.cost * instances // self.instances
        others = Portion(rest, self.instances - instances, self.cost - cost)
        return Portion(first, instances, cost), others


def cut(
    runs: Iterable[Run],
    price: Callable[[Run], int],
    budget: Callable[[int], int],
    grain: Callable[[Run], int] = lambda _: 1,
) -> Iterator[Portion]:
    """Cut `runs`, in their order, into portions that each just reach their budget.

    `price` gives the cost of one instance of a run, and `budget` that of the next portion, given
    the cost of all that is left. A run is only cut after a multiple of `grain` instances.
    """
    priced = [(run, price(run)) for run in runs]
    remaining = sum(run.instances * each for run, each in priced)
    taken: list[Run] = []
    instances = cost = 0
    for run, each in priced:
        start, step = run.start, grain(run)
        while start < run.stop:
            room = budget(remaining) - cost
            count = min(run.stop - start, step * max(1, -(-room // (step * each))))
            taken.append(Run(run.R, run.C, start, start + count))
            start, instances, cost = start + count, instances + count, cost + count * each
            if count * each >= room:
                yield Portion(taken, instances, cost)
                remaining -= cost
                taken, instances, cost = [], 0, 0
    if taken:
        yield Portion(taken, instances, cost)
