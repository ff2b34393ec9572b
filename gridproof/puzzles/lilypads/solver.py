"""Zigzag through one column after another.

A line of cells can be toured from any start by taking its two free ends in turn: each jump crosses
all that is left, so the direction alternates. The same tour read backwards alternates too.

The frog tours its own column, hops to another, tours that one backwards, hops again, and so on.
Every hop is horizontal and lies between two vertical jumps, so no direction repeats, whatever the
order of the columns. A single row has no vertical jumps to offer, and is toured as one line.

We take the columns from left to right, with column 0 and column c0 swapped. The sequence of rows
then depends on r0 alone and the sequence of columns on c0 alone, so each is built once and shared.
"""

import numpy as np

from gridproof.engine.batch import Batch, Numbers, narrowest


def solve(R: int, C: int, indices: range) -> Batch:
    r0, c0 = np.divmod(np.arange(indices.start, indices.stop), C)
    start_rows, start_cols = np.arange(r0[0], r0[-1] + 1), c0[:C]

    # Indexed by strand, column visited, and move within that column.
    strands = np.empty((len(start_rows) + len(start_cols), C, R), narrowest(0, max(R, C) - 1))
    rows, cols = strands[: len(start_rows)], strands[len(start_rows) :]
    tours = _zigzags(R, start_rows)[:, None]
    rows[:, 0::2] = tours
    rows[:, 1::2] = tours[:, :, ::-1].copy()
    cols[:] = (_zigzags if R == 1 else _swapped_to_front)(C, start_cols)[:, :, None]

    picks = (r0 - r0[0], len(start_rows) + np.arange(len(indices)) % C)
    return Batch.sharing(strands.reshape(len(strands), R * C), picks)


def _swapped_to_front(n: int, starts: Numbers) -> Numbers:
    """For each start, 0..n-1 with that start and 0 swapped."""
    orders = np.empty((len(starts), n), narrowest(0, n - 1))
    orders[:] = np.arange(n)
    orders[np.arange(len(starts)), starts] = 0
    orders[:, 0] = starts
    return orders


def _zigzags(n: int, starts: Numbers) -> Numbers:
    """For each start, a tour of 0..n-1 that takes the two free ends in turn."""
    tours = np.empty((len(starts), n), narrowest(0, n - 1))
    ranks = np.empty(n - 1, tours.dtype)  # among the cells other than the start
    ranks[0::2], ranks[1::2] = np.arange(n // 2), np.arange(n - 2, n // 2 - 1, -1)
    tours[:, 0] = starts
    tours[:, 1:] = ranks + (ranks >= tours[:, :1])
    tours[starts == 0, 1:] = n - 1 - ranks  # nothing lies below 0, so the high end comes first
    return tours
