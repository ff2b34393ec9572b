"""Evaluate a route's closed forms on NumPy arrays."""

from collections.abc import Iterator

import numpy as np

from gridproof.engine.batch import Batch, Numbers
from gridproof.puzzles.route import Leg

#: How many moves are evaluated at once. With more, the intermediate arrays outgrow the CPU's cache.
_PIECE = 2**14
_COUNTING = np.arange(_PIECE, dtype=np.int32)  # signed, because the closed forms subtract


def count_to(n: int, step: int = _PIECE) -> list[Numbers]:
    """The numbers 0 to n - 1, in pieces of `step`."""
    if 0 < n <= step:
        return [_COUNTING[:n]]
    return [start + _COUNTING[: min(step, n - start)] for start in range(0, n, step)]


def pieces(route: list[Leg], out: Numbers) -> Iterator[tuple[Leg, Numbers, Numbers, Numbers]]:
    """Go through a route in order: a leg, some lines, some positions, and their part of `out`."""
    done = 0
    for leg in route:
        lines_at_once = max(1, _PIECE // max(1, leg.length))
        for line in count_to(leg.lines, lines_at_once):
            for p in count_to(leg.length):
                start, done = done, done + len(line) * len(p)
                yield leg, line[:, None], p, out[:, start:done].reshape(-1, len(line), len(p))


def one_answer(strands: Numbers) -> Batch:
    """The same as `Batch.uniform` gives for a single answer, in fewer calls."""
    width, length = strands.shape
    picks = np.arange(width, dtype=np.uint32)[:, None]
    return Batch(strands.ravel(), np.arange(0, strands.size + 1, length), picks)
