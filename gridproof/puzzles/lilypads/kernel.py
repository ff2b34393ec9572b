"""The compiled replay: one pass per rule, with no branch per move, so that LLVM vectorises it.

Passes that compare a move with the next take shifted views of one array. Indexing with `i + 1`
instead makes LLVM shuffle registers, at twice the cost.
"""

import numpy as np

from gridproof.engine.batch import Flags, Indices, Numbers, Picks
from gridproof.puzzles.jit import helper, replay_kernel

_BITS = 62  # the longest side whose cells are bits of a signed 64-bit number


@helper
def _reaches(values: Numbers, bound: int) -> bool:
    highest = values[0]
    for i in range(len(values)):
        highest = max(highest, values[i])
    return bool(highest >= bound)


@helper
def _changes_both(rows: Numbers, next_rows: Numbers, cols: Numbers, next_cols: Numbers) -> bool:
    found = False
    for i in range(len(next_rows)):
        found |= (rows[i] != next_rows[i]) & (cols[i] != next_cols[i])
    return found


@helper
def _keeps_direction(before: Numbers, middle: Numbers, after: Numbers) -> bool:
    """Two jumps go the same way exactly when the landing between them lies between their ends."""
    found = False
    for i in range(len(after)):
        found |= (min(before[i], after[i]) < middle[i]) & (middle[i] < max(before[i], after[i]))
    return found


@helper
def _fills_column_by_column(R: int, C: int, rows: Numbers, cols: Numbers) -> bool:
    """Show that straight jumps miss no cell, if they happen to finish one column at a time.

    R landings in a row on R different rows fill a column, because a straight jump that changes its
    row keeps its column. Bits in a register tell that far sooner than marks in memory do.
    """
    if max(R, C) > _BITS:
        return False
    filled = 0
    for line in range(C):
        start, landed = np.uint64(line * R), 0  # unsigned, or the loop would not be vectorised
        for i in range(start, start + np.uint64(R)):
            landed |= 1 << int(np.int64(rows[i]))
        if landed != (1 << R) - 1:
            return False
        filled |= 1 << int(np.int64(cols[start]))
    return filled == (1 << C) - 1


@helper
def _misses_a_cell(rows: Numbers, cols: Numbers, C: int, cells: Numbers, seen: Flags) -> bool:
    """With as many landings as cells, one is missed exactly when another is repeated."""
    for i in range(len(rows)):
        cells[i] = rows[i] * C + cols[i]
    for i in range(len(seen)):
        seen[i] = False
    for i in range(len(rows)):
        seen[cells[i]] = True
    missed = False
    for i in range(len(seen)):
        missed |= not seen[i]
    return missed


@replay_kernel
def replay(
    R: int, C: int, indices: Indices, numbers: Numbers, offsets: Indices, picks: Picks, valid: Flags
) -> None:
    cells, seen = np.empty(R * C, np.uint32), np.empty(R * C, np.bool_)
    for i in range(len(indices)):
        rows = numbers[offsets[picks[0, i]] : offsets[picks[0, i] + 1]]
        cols = numbers[offsets[picks[1, i]] : offsets[picks[1, i] + 1]]
        valid[i] = not (
            not len(rows) == len(cols) == R * C
            or _reaches(rows, R)
            or _reaches(cols, C)
            or rows[0] != indices[i] // C
            or cols[0] != indices[i] % C
            or _changes_both(rows, rows[1:], cols, cols[1:])
            or _keeps_direction(rows, rows[1:], rows[2:])
            or _keeps_direction(cols, cols[1:], cols[2:])
            or (
                not _fills_column_by_column(R, C, rows, cols)
                and _misses_a_cell(rows, cols, C, cells, seen)
            )
        )
