"""The compiled replay: passes with no branch per move, so that LLVM vectorises them.

Passes that compare a move with the next take shifted views of one array. Indexing with `i + 1`
instead makes LLVM shuffle registers, at twice the cost.
"""

import numpy as np

from gridproof.engine.batch import Flags, Indices, Numbers, Picks
from gridproof.engine.kernels import helper, replay_kernel

_BITS = 62  # the longest side whose cells are bits of a signed 64-bit number


@helper
def _has_illegal_jump(R: int, C: int, rows: Numbers, cols: Numbers) -> bool:
    """Each jump is compared with the one before it. The first has none, and is checked alone."""
    second = min(1, len(rows) - 1)
    found = rows[0] != rows[second] and cols[0] != cols[second]
    highest_row, highest_col = max(rows[0], rows[second]), max(cols[0], cols[second])
    from_rows, to_rows, from_cols, to_cols = rows[1:], rows[2:], cols[1:], cols[2:]
    for i in range(len(to_rows)):
        highest_row, highest_col = max(highest_row, to_rows[i]), max(highest_col, to_cols[i])
        found |= (
            ((from_rows[i] != to_rows[i]) & (from_cols[i] != to_cols[i]))
            | _keeps_direction(rows[i], from_rows[i], to_rows[i])
            | _keeps_direction(cols[i], from_cols[i], to_cols[i])
        )
    return bool(found or highest_row >= R or highest_col >= C)


@helper
def _keeps_direction(before: int, middle: int, after: int) -> bool:
    """Two jumps go the same way exactly when the landing between them lies between their ends."""
    return (min(before, after) < middle) & (middle < max(before, after))


@helper
def _are_equal(values: Numbers, others: Numbers) -> bool:
    differ = False
    for i in range(len(others)):
        differ |= values[i] != others[i]
    return not differ


@helper
def _fills_lines(lines: int, length: int, along: Numbers, across: Numbers, tested: int) -> bool:
    """Whether the first `tested` lines are full, and each of the `lines` begins in another one.

    `length` landings in a row that all differ `along` a line fill that line, because a straight
    jump that changes one coordinate keeps the other.
    """
    size = np.uint64(length)  # unsigned, or the loops would not be vectorised
    for line in range(np.uint64(tested)):
        visited = 0
        for i in range(size):
            visited |= 1 << int(np.int64(along[line * size + i]))
        if visited != (1 << length) - 1:
            return False
    begun = 0
    for line in range(np.uint64(lines)):
        begun |= 1 << int(np.int64(across[line * size]))
    return begun == (1 << lines) - 1


@helper
def _fills_line_by_line(R: int, C: int, rows: Numbers, cols: Numbers) -> bool:
    """Show that straight jumps miss no cell, if they happen to finish one column or row at a time.

    Bits in a register tell this far sooner than marks in memory do. If the rows repeat every two
    columns, only the first two columns need the test.
    """
    if max(R, C) > _BITS:
        return False
    tested = min(C, 2) if _are_equal(rows, rows[2 * R :]) else C
    return _fills_lines(C, R, rows, cols, tested) or _fills_lines(R, C, cols, rows, R)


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
            or rows[0] != indices[i] // C
            or cols[0] != indices[i] % C
            or _has_illegal_jump(R, C, rows, cols)
            or (
                not _fills_line_by_line(R, C, rows, cols)
                and _misses_a_cell(rows, cols, C, cells, seen)
            )
        )
