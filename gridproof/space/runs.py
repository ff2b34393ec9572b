"""Runs of instances, and the one planner that cuts them into portions of about equal cost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self, TypeAlias

#: The numbers under which an instance is stored. Addresses sort as the instances' parameters do.
Address: TypeAlias = tuple[int, ...]
#: The first and the last address of a part of a space.
Span: TypeAlias = tuple[Address, Address]
#: An address without its last number. For a grid, that is the size.
Group: TypeAlias = tuple[int, ...]


class Run(NamedTuple):
    """The instances of one group that are numbered `start` to `stop - 1`."""

    group: Group
    start: int
    stop: int

    @classmethod
    def single(cls, address: Address) -> Self:
        return cls(address[:-1], address[-1], address[-1] + 1)

    def address(self, place: int = 0) -> Address:
        return *self.group, self.start + place

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)

    @property
    def instances(self) -> int:
        return self.stop - self.start

    def to_json(self) -> list[int]:
        return [*self.group, self.start, self.stop]

    @classmethod
    def from_json(cls, stored: Sequence[int]) -> Self:
        return cls(tuple(stored[:-2]), stored[-2], stored[-1])


def coalesced(runs: Iterable[Run]) -> list[Run]:
    """Join each run to the one before it, if it goes on where that one stops."""
    joined: list[Run] = []
    for run in runs:
        if joined and (joined[-1].group, joined[-1].stop) == (run.group, run.start):
            joined[-1] = joined[-1]._replace(stop=run.stop)
        else:
            joined.append(run)
    return joined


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


def cut(runs: Iterable[Run], price: Callable[[Run], int], budget: int) -> Iterator[Portion]:
    """Cut `runs`, in their order, into portions whose cost just reaches `budget`.

    `price` gives the cost of one instance of a run.
    """
    taken: list[Run] = []
    instances = cost = 0
    for run in runs:
        start, each = run.start, price(run)
        while start < run.stop:
            room = budget - cost
            count = min(run.stop - start, max(1, -(-room // each)))
            taken.append(Run(run.group, start, start + count))
            start, instances, cost = start + count, instances + count, cost + count * each
            if count * each >= room:
                yield Portion(taken, instances, cost)
                taken, instances, cost = [], 0, 0
    if taken:
        yield Portion(taken, instances, cost)
