"""Count a range by walking it, a slice of time at a time, and note the stretches on the way."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from gridproof.space import boxes
from gridproof.space.base import Extent, Space
from gridproof.space.boxes import Box, Row
from gridproof.space.runs import Span
from gridproof.space.values import BEYOND, Where

#: `allowed` may be slow, so the clock is read after every few calls.
_CALLS_AT_ONCE = 16
#: A stretch ends at about so many instances, or sooner if they are costly to find or to solve.
_STRETCH = 4096
_COMBINATIONS_PER_INSTANCE, _STEPS_PER_INSTANCE = 16, 40
_MOST_STRETCHES = 100_000


class Stretch(NamedTuple):
    """A part of a range. Its span may begin and end with combinations that are no instances."""

    span: Span
    combinations: int
    instances: int
    steps: int


@dataclass
class Walk:
    """How far a count has come. It is plain data, so that it can move between processes."""

    where: Where
    most: int
    """It gives up after more instances than this, once the slice of time is over."""
    most_combinations: int
    asks_allowed: bool = True
    combinations: int = 0
    instances: int = 0
    steps: int = 0
    lowest: Row = ()
    highest: Row = ()
    stretches: list[Stretch] = field(default_factory=list)
    next: Row = ()
    is_complete: bool = False

    @property
    def has_given_up(self) -> bool:
        return self.instances > self.most or self.combinations > self.most_combinations

    def extent(self, space: Space) -> Extent:
        bounds = zip(self.lowest, self.highest, strict=True)
        return Extent(self.instances, self.steps, dict(zip(space.names, bounds, strict=False)))

    def go_on(self, space: Space, seconds: float) -> None:
        deadline, unit = time.monotonic() + seconds, max(_STRETCH, self.most // _MOST_STRETCHES)
        everything = (BEYOND,) * len(space.names)
        for box in space.boxes(self.where, self.next, everything):
            size = boxes.size(box)
            if size > self.most_combinations - self.combinations and self._asks(space):
                self.combinations += size
                return
            # A box that is past the limit is only counted, since nobody will plan its work.
            for part in [box] if size > self.most or not size else boxes.divided(box, unit):
                for last in self._count(space, part, unit):
                    if time.monotonic() > deadline:
                        self.next = *last[:-1], last[-1] + 1
                        return
        self.is_complete = True

    def _asks(self, space: Space) -> bool:
        return self.asks_allowed and space.allowed is not None

    def _count(self, space: Space, box: Box, unit: int) -> Iterator[Row]:
        """Count a box, and yield the last row of each part of it that is done."""
        if not all(box):
            self.combinations += 1
            yield tuple(values[-1] if values else BEYOND for values in box)
        elif not self._asks(space):
            size, ends = boxes.size(box), boxes.ends(box)
            self._add(space, ends, size, size, [*ends], unit)
            yield ends[1]
        else:
            rows = boxes.rows(box)
            while some := list(islice(rows, _CALLS_AT_ONCE)):
                found = list(space.instances_among(some))
                self._add(space, (some[0], some[-1]), len(some), len(found), found, unit)
                yield some[-1]

    def _add(
        self,
        space: Space,
        ends: Span,
        combinations: int,
        instances: int,
        rows: list[Row],
        unit: int,
    ) -> None:
        """`rows` are instances that include the lowest and the highest value of each parameter."""
        first, last = map(space.address, ends)
        steps = instances * space.steps(first[:-1])
        self.combinations += combinations
        self.instances += instances
        self.steps += steps
        if rows:
            self.lowest = tuple(map(min, self.lowest or rows[0], *rows))
            self.highest = tuple(map(max, self.highest or rows[0], *rows))
        if self.stretches and _weight(before := self.stretches[-1]) < unit:
            first = self.stretches.pop().span[0]
            combinations += before.combinations
            instances, steps = instances + before.instances, steps + before.steps
        self.stretches.append(Stretch((first, last), combinations, instances, steps))


def _weight(stretch: Stretch) -> int:
    searching = stretch.combinations // _COMBINATIONS_PER_INSTANCE
    return stretch.instances + searching + stretch.steps // _STEPS_PER_INSTANCE
