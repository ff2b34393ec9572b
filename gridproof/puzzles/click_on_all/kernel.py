"""The compiled replay of the clicks."""

import numpy as np

from gridproof.engine.batch import Flags, Indices, Numbers, Picks
from gridproof.engine.kernels import helper, replay_kernel


@helper
def _is_legal(R: int, C: int, rows: Numbers, cols: Numbers) -> bool:
    if not len(rows) == len(cols) == R * C:
        return False
    clicked = np.zeros((R, C), np.bool_)
    last_r, last_c = -2, -2  # touches no cell
    for i in range(len(rows)):
        r, c = int(np.int64(rows[i])), int(np.int64(cols[i]))  # signed, for the differences
        if r >= R or c >= C:
            return False
        if clicked[r, c]:
            return False
        if max(abs(r - last_r), abs(c - last_c)) == 1:
            return False
        clicked[r, c] = True
        last_r, last_c = r, c
    return True


@replay_kernel
def replay(
    R: int, C: int, indices: Indices, numbers: Numbers, offsets: Indices, picks: Picks, valid: Flags
) -> None:
    for i in range(len(indices)):
        rows = numbers[offsets[picks[0, i]] : offsets[picks[0, i] + 1]]
        cols = numbers[offsets[picks[1, i]] : offsets[picks[1, i] + 1]]
        valid[i] = _is_legal(R, C, rows, cols)
