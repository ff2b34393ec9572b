"""Combinations of parameters, many at a time.

A box gives each parameter some values, and stands for all their combinations. The last parameter
changes fastest. A box can be counted and divided without visiting what it holds.
"""

import math
from collections.abc import Iterator
from itertools import chain, product
from typing import TypeAlias

from gridproof.space.values import BEYOND, Bounds, Values, count

#: The value of each parameter, in the puzzle's order.
Combination: TypeAlias = tuple[int, ...]
Box: TypeAlias = list[Values]

_COMBINATIONS_AT_ONCE = 2**16


def size(box: Box) -> int:
    return math.prod(map(count, box))


def ends(box: Box) -> tuple[Combination, Combination]:
    """The first and the last combination of a box that is not empty."""
    return tuple([values[0] for values in box]), tuple([values[-1] for values in box])


def divided(box: Box, most: int) -> Iterator[Box]:
    """The same combinations in the same order, in boxes that hold from 1 to `most`."""
    if (total := size(box)) <= most:
        yield from [box] if total else []
        return
    place, values = next((n, values) for n, values in enumerate(box) if count(values) > 1)
    step = max(1, most * count(values) // total)
    for start in range(0, count(values), step):
        yield from divided([*box[:place], values[start : start + step], *box[place + 1 :]], most)


def combinations(box: Box) -> Iterator[Combination]:
    """`product` copies its arguments, so it gets a large box in parts."""
    return chain.from_iterable(product(*part) for part in divided(box, _COMBINATIONS_AT_ONCE))


def between(first: Combination, last: Combination) -> Iterator[list[Bounds]]:
    """Bounds on the leading parameters that together hold the combinations from `first` to `last`.

    From (1, 7) to (4, 2), they are (1, 7 or more), (2 to 3, anything) and (4, 2 or less).
    """

    def after(start: Combination, place: int, low: int, high: int) -> list[Bounds]:
        return [*((value, value) for value in start[:place]), (low, high)]

    final = len(first) - 1
    fork = next((n for n in range(final) if first[n] != last[n]), final)
    for n in range(final, fork, -1):
        yield after(first, n, first[n] + (n < final), BEYOND)
    yield after(first, fork, first[fork] + (fork < final), last[fork] - (fork < final))
    for n in range(fork + 1, final + 1):
        yield after(last, n, -BEYOND, last[n] - (n < final))
