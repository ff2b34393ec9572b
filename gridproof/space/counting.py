"""Count a range by walking it, and note the stretches on the way."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gridproof.space import boxes
from gridproof.space.base import Extent, Space
from gridproof.space.boxes import Combination
from gridproof.space.runs import Span
from gridproof.space.values import Where

#: Past its limit, a walk still gets this long, since a report likes to give the count.
_MOMENT_SECONDS = 0.25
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


class Count(NamedTuple):
    extent: Extent
    stretches: list[Stretch]
    """The range in order. They are only of use if it is within the walk's limit."""


def walk(space: Space, where: Where, most: int, most_combinations: int) -> Count | None:
    """Count a range, or give up on one with more instances or combinations than these."""
    deadline, unit = time.monotonic() + _MOMENT_SECONDS, max(_STRETCH, most // _MOST_STRETCHES)
    stretches: list[Stretch] = []
    combinations = instances = 0
    lowest = highest = list[int]()
    for part, extremes in _parts(space, where, unit, most):
        if (instances > most or combinations > most_combinations) and time.monotonic() > deadline:
            return None
        combinations += part.combinations if part else 1
        if part is None:
            continue
        instances += part.instances
        if extremes:
            lowest = [*map(min, lowest or extremes[0], *extremes)]
            highest = [*map(max, highest or extremes[0], *extremes)]
        if stretches and _weight(stretches[-1]) < unit:
            part = _joined(stretches.pop(), part)
        stretches.append(part)
    bounds = dict(zip(space.names, zip(lowest, highest, strict=True), strict=False))
    return Count(Extent(instances, sum(each.steps for each in stretches), bounds), stretches)


def _parts(
    space: Space, where: Where, unit: int, most: int
) -> Iterator[tuple[Stretch | None, Sequence[Combination]]]:
    """Each comes with instances that have its lowest and highest values. None is a dead end."""

    def stretch(
        first: Combination, last: Combination, combinations: int, instances: int
    ) -> Stretch:
        span = space.address(first), space.address(last)
        return Stretch(span, combinations, instances, instances * space.steps(span[0][:-1]))

    for box in space.boxes(where):
        if not all(box):
            yield None, ()
        elif space.allowed:
            untried = boxes.combinations(box)
            while some := list(islice(untried, _CALLS_AT_ONCE)):
                found = list(space.instances_among(some))
                yield stretch(some[0], some[-1], len(some), len(found)), found
        else:
            # A box that is past the limit is only counted, since nobody will plan its work.
            for part in [box] if boxes.size(box) > most else boxes.divided(box, unit):
                size, ends = boxes.size(part), boxes.ends(part)
                yield stretch(*ends, size, size), ends


def _joined(a: Stretch, b: Stretch) -> Stretch:
    sums = a.combinations + b.combinations, a.instances + b.instances, a.steps + b.steps
    return Stretch((a.span[0], b.span[1]), *sums)


def _weight(stretch: Stretch) -> int:
    searching = stretch.combinations // _COMBINATIONS_PER_INSTANCE
    return stretch.instances + searching + stretch.steps // _STEPS_PER_INSTANCE
