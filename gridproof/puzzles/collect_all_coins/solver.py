"""Lay out the construction's coins with NumPy, or give the counts that rule out any answer."""

import numpy as np

from gridproof.engine.batch import Batch, narrowest
from gridproof.puzzle import Impossible
from gridproof.puzzles.arrays import one_answer, pieces
from gridproof.puzzles.collect_all_coins import construction


def solve(R: int, C: int, indices: range) -> Batch:
    if construction.is_impossible(R, C):
        return Batch.of([_parity(R, C)], width=1)
    coins = np.empty((1, R * C), narrowest(0, R * C - 1))
    for leg, line, p, part in pieces(construction.route(R, C), coins):
        part[0] = leg.row(line, p) * C + leg.col(line, p)
    return one_answer(coins)


def _parity(R: int, C: int) -> Impossible:
    pairs = 2 * R * C - R - C
    return Impossible(
        {"kind": "parity", "pairs": pairs, "tails": R * C - 1},
        f"Each of the {pairs:,} pairs of neighbours causes exactly one flip, an even total, but "
        f"the {R * C - 1:,} tails-up coins need an odd number each and coin 0 an even number, "
        "an odd total.",
    )
