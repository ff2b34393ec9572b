"""The instances that are solved, replayed and stored together."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gridproof.space import Address, Bounds, Params, Run, Space, Span, Where

#: A row for each address. Its numbers are Python's own if any is too large for NumPy's.
Table: TypeAlias = NDArray[Any]
#: Positions among the members, counted from 0 and in ascending order.
Places: TypeAlias = range | NDArray[np.int64]

_ROOMY = 2**61  # Below this, the sums and differences of addresses still fit into 64 bits.


def as_table(rows: Sequence[Sequence[int]] | Table) -> Table:
    try:
        table = np.array(rows, np.int64)
        if table.min() > -_ROOMY and table.max() < _ROOMY:
            return table
    except OverflowError:
        pass
    return np.array(rows, object)


class Members:
    """One or more addresses in ascending order. Those of a run need no table."""

    __slots__ = ("_count", "_instances", "_make_table", "_table", "first", "is_run", "last")

    def __init__(self, span: Span, count: int, table: Callable[[], Table] | None = None) -> None:
        """The table is only made when it is needed, which for most blocks of a scan is never."""
        first, last = span
        self.first, self.last, self._count = first, last, count
        self.is_run = first[:-1] == last[:-1] and last[-1] - first[-1] + 1 == count
        self._make_table = table
        self._table: Table | None = None
        self._instances: list[Params] | None = None

    @classmethod
    def of(cls, addresses: Sequence[Address]) -> Self:
        return cls((addresses[0], addresses[-1]), len(addresses), lambda: as_table(addresses))

    @classmethod
    def of_run(cls, run: Run) -> Self:
        return cls((run.address(), run.address(run.instances - 1)), run.instances)

    @property
    def span(self) -> Span:
        return self.first, self.last

    @property
    def run(self) -> Run:
        assert self.is_run
        return Run(self.first[:-1], self.first[-1], self.last[-1] + 1)

    @property
    def table(self) -> Table:
        if self._table is None:
            if self._make_table and not self.is_run:
                self._table = self._make_table()
            else:
                self._table = as_table(self.span)[:1].repeat(self._count, axis=0)
                self._table[:, -1] += np.arange(self._count)
        return self._table

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: int) -> Address:
        if self.is_run:
            return *self.first[:-1], self.first[-1] + int(place)
        return tuple(self.table[place].tolist())

    def __iter__(self) -> Iterator[Address]:
        return zip(*self.table.T.tolist(), strict=True)

    def count_before(self, address: Address) -> int:
        if not self.first < address <= self.last:
            return 0 if address <= self.first else self._count
        if self.is_run and len(address) == len(self.first):
            return address[-1] - self.first[-1]
        return bisect.bisect_left(range(self._count), address, key=self.__getitem__)

    def place_of(self, address: Address) -> int | None:
        place = self.count_before(address)
        return place if place < self._count and self[place] == address else None

    def within(self, span: Span) -> range:
        return range(self.count_before(span[0]), self.count_before(following(span[1])))

    def take(self, places: Places) -> "Members":
        if len(places) == self._count:
            return self
        span = self[places[0]], self[places[-1]]
        return Members(span, len(places), lambda: self.table[as_array(places)])

    def belong_to(self, space: Space) -> bool:
        """Whether the addresses have the space's form. After an edit of a puzzle, they need not."""
        return space.numbering(self.first) is not None and space.may_share_a_block(*self.span)

    def matching(self, space: Space, where: Where) -> Places:
        """The places of those within the bounds. They must belong to the space."""
        first, last = self.first, self.last
        shared = space.shared_by(first[:-1]) if first[:-1] == last[:-1] else {}
        if any(
            not where[n][0] <= value <= where[n][1] for n, value in shared.items() if n in where
        ):
            return range(0)
        if where.keys() <= shared.keys():
            return range(self._count)
        is_inside = np.ones(self._count, np.bool_)
        for name, values in zip(space.names, self._columns(space), strict=True):
            if name in where:
                is_inside &= (where[name][0] <= values) & (values <= where[name][1])
        return np.flatnonzero(is_inside)

    def parameters(self, space: Space) -> dict[str, list[int]]:
        """For each parameter, its value in each of the instances."""
        return {
            name: [values] * self._count if isinstance(values, int) else values.tolist()
            for name, values in zip(space.names, self._columns(space), strict=True)
        }

    def bounds(self, space: Space) -> dict[str, Bounds]:
        """The lowest and the highest value of each parameter."""
        if self.is_run and math.prod(map(len, axes := space.axes(self.run)[0])) == self._count:
            ends = [(axis[0], axis[-1]) for axis in axes]
        else:
            columns = self._columns(space)
            ends = [(c, c) if isinstance(c, int) else (int(c.min()), int(c.max())) for c in columns]
        return dict(zip(space.names, ends, strict=True))

    def instances(self, space: Space) -> list[Params]:
        """They are kept, since a sweep needs them both to solve and to replay."""
        if self._instances is None:
            (name, values), *others = self.parameters(space).items()
            self._instances = [{name: value} for value in values]
            for name, values in others:  # A column at a time is twice as fast as a row at a time.
                for params, value in zip(self._instances, values, strict=True):
                    params[name] = value
        return self._instances

    def _columns(self, space: Space) -> Sequence[Any]:
        group = self.first[:-1] if self.first[:-1] == self.last[:-1] else ()
        return space.parameters_at([*group, *self.table.T[len(group) :]])


def as_array(places: Places) -> NDArray[np.int64]:
    return np.arange(places.start, places.stop) if isinstance(places, range) else places


def following(address: Address) -> Address:
    """The least address after this one. It need not be an instance's."""
    return *address[:-1], address[-1] + 1
