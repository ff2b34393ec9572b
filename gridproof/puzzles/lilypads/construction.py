"""Zigzag through one column after another.

A line of cells can be toured from any start by taking its two free ends in turn: each jump crosses
all that is left, so the direction alternates. The same tour read backwards alternates too.

The frog tours its own column, hops to another, tours that one backwards, hops again, and so on.
Every hop is horizontal and lies between two vertical jumps, so no direction repeats, whatever the
order of the columns. We take them from left to right, with column 0 and column c0 swapped.
A single row has no vertical jumps to offer, and is toured as one line.
"""

from collections.abc import Callable

from gridproof.puzzles.route import Leg, Number, where


def is_impossible(R: int, C: int) -> bool:
    return False


def route(R: Number, C: Number, r0: Number, c0: Number) -> list[Leg]:
    columns = column_order(R)
    return [Leg(C, R, lambda line, p: row(R, r0, line, p), lambda line, p: columns(C, c0, line))]


def row(R: Number, r0: Number, line: Number, p: Number) -> Number:
    """Every other column is toured backwards, from the row where the one before it ended."""
    return _zigzag(R, r0, where(line % 2 == 0, p, R - 1 - p))


def column_order(R: Number) -> Callable[[Number, Number, Number], Number]:
    return _zigzag if R == 1 else _swapped_to_front


def _zigzag(n: Number, start: Number, p: Number) -> Number:
    """Position `p` of the tour of 0..n-1 that goes from `start` to the two free ends in turn."""
    half = p // 2
    rank = where(p > 2 * half, half, n - 1 - half)  # among the cells other than the start
    # Nothing lies below a start of 0, so from there the high end comes first.
    end = where(start == 0, n - 1 - rank, rank + (rank >= start))
    return where(p == 0, start, end)


def _swapped_to_front(n: Number, start: Number, p: Number) -> Number:
    """Position `p` of 0..n-1 with `start` and 0 swapped."""
    return where(p == 0, start, where(p == start, 0, p))
