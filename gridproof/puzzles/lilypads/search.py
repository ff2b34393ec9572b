"""Count every tour of a small grid, from all starts at once."""

import numpy as np

from gridproof.engine.batch import Indices
from gridproof.puzzles.jit import helper, search_kernel


@helper
def _next_cells(R: int, C: int) -> Indices:
    """The cell to the left of, above, to the right of and below each cell; -1 past the edge."""
    cells = np.full((R * C, 4), -1)
    for cell in range(R * C):
        for way, (dr, dc) in enumerate(((0, -1), (-1, 0), (0, 1), (1, 0))):
            r, c = cell // C + dr, cell % C + dc
            if 0 <= r < R and 0 <= c < C:
                cells[cell, way] = r * C + c
    return cells


@search_kernel
def count(R: int, C: int) -> Indices:
    n, next_cells = R * C, _next_cells(R, C)
    # tours[cells, at, way]: tours of exactly `cells`, from `at`, whose first jump is not `way`.
    tours = np.zeros((1 << n, n, 4), np.int64)
    # going[at, way]: tours from `at` through all of `rest` whose first jump is `way`.
    going = np.zeros((n, 4), np.int64)
    totals = np.zeros(n, np.int64)
    for rest in range((1 << n) - 1):
        for i in range(n):
            for way in range(4):
                # A jump lands on the next cell or flies on, so that cell is worked out first.
                at = i if way < 2 else n - 1 - i
                to = next_cells[at, way]
                if to >= 0:
                    going[at, way] = tours[rest, to, way] + going[to, way]
        for at in range(n):
            if not rest >> at & 1:
                total = going[at, 0] + going[at, 1] + going[at, 2] + going[at, 3] if rest else 1
                for way in range(4):
                    tours[rest | 1 << at, at, way] = total - going[at, way]
                totals[at] = total
    return totals  # each was last written with all other cells still to visit
