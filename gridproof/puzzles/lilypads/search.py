"""Count every tour of a small grid, from all starts at once, for one set of cells after another."""

import numpy as np

from gridproof.engine.batch import Indices
from gridproof.engine.kernels import helper, search_kernel


@helper
def _slot(cells: int, at: int) -> int:
    """Where the counts of tours of `cells` from `at` are kept.

    Sets are taken in numerical order, so these counts are written at the set without `at` and read
    2**at sets later. That many slots, used in a ring, are enough for `at`, and all fit the cache.
    """
    return 1 << at | cells & ((1 << at) - 1)


@search_kernel
def count(R: int, C: int) -> Indices:
    n = R * C
    # The ways to jump are numbered 0 to 3: left, up, right, down.
    # tours[_slot(cells, at), way]: tours of exactly `cells`, from `at`, that do not begin `way`.
    tours = np.zeros((1 << n, 4), np.int64)
    # going[at, way]: tours from `at` through all of `rest` that do begin `way`.
    going = np.zeros((n, 4), np.int64)
    in_column, totals = np.zeros(C, np.int64), np.zeros(n, np.int64)
    for rest in range((1 << n) - 1):
        # In reading order, running sums hold the tours from all cells to the left and above.
        # In the reverse order, they hold those to the right and below.
        for way in range(0, 4, 2):
            for c in range(C):
                in_column[c] = 0
            for r in range(R):
                in_row = 0
                for c in range(C):
                    at = n - 1 - (r * C + c) if way else r * C + c
                    going[at, way], going[at, way + 1] = in_row, in_column[c]
                    if rest >> at & 1:
                        in_row += tours[_slot(rest, at), way]
                        in_column[c] += tours[_slot(rest, at), way + 1]
        for at in range(n):
            if not rest >> at & 1:
                total = going[at, 0] + going[at, 1] + going[at, 2] + going[at, 3] if rest else 1
                for way in range(4):
                    tours[_slot(rest, at), way] = total - going[at, way]
                totals[at] = total
    return totals  # each was last written with all other cells still to visit
