"""Clear the grid line by line, along a side of odd length.

The first line falls like dominoes: each coin taken turns the next one heads up. Clearing a line
turns the whole line after it heads up. Of such a line, take the coins at even positions first.
Its length is odd, so each coin at an odd position lies between two of those, is turned twice, and
can be taken too.

If both sides are even there is no answer: `validator.check_certificate` has the argument.
"""

import numpy as np

from gridproof.engine.batch import Batch, narrowest
from gridproof.puzzle import Impossible


def solve(R: int, C: int, indices: range) -> Batch:
    if R % 2 == 0 and C % 2 == 0:
        return Batch.of([_parity(R, C)], width=1)
    grid = np.arange(R * C, dtype=narrowest(0, R * C - 1)).reshape(R, C)
    lines = grid if C % 2 else grid.T
    later = np.hstack((lines[1:, 0::2], lines[1:, 1::2]))
    return Batch.uniform(np.concatenate((lines[0], later.ravel())).reshape(1, 1, -1))


def _parity(R: int, C: int) -> Impossible:
    pairs = 2 * R * C - R - C
    return Impossible(
        {"kind": "parity", "pairs": pairs, "tails": R * C - 1},
        f"Each of the {pairs:,} pairs of neighbours causes exactly one flip, an even total, but "
        f"the {R * C - 1:,} tails-up coins need an odd number each and coin 0 an even number, "
        "an odd total.",
    )
