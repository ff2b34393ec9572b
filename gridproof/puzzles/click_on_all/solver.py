"""Click the odd columns in reading order, then the even columns.

With at least four columns, each of the two groups has at least two. Two clicks in a row are then
always two or more columns apart: within a row by 2, from one row to the next by going from the
group's last column back to its first, and between the groups from column 3 or beyond to column 0.
A narrower but taller grid is solved on its side.

If neither side exceeds 3, the middle cell touches all the others, and so can neither precede nor
follow any of them. Only the 1×1 grid, which has no other cell, escapes that.
"""

import numpy as np

from gridproof.engine.batch import Batch, narrowest
from gridproof.puzzle import Impossible


def solve(R: int, C: int, indices: range) -> Batch:
    if 1 < max(R, C) <= 3:
        return Batch.of([_middle_cell(R, C)], width=2)
    cells = np.indices((R, C), narrowest(0, max(R, C) - 1))
    if C < 4:
        cells = cells.transpose(0, 2, 1)
    odd, even = cells[:, :, 1::2].reshape(1, 2, -1), cells[:, :, 0::2].reshape(1, 2, -1)
    return Batch.uniform(np.concatenate((odd, even), axis=2))


def _middle_cell(R: int, C: int) -> Impossible:
    r, c = R // 2, C // 2
    return Impossible(
        {"kind": "touches_all", "cell": [r, c]},
        f"Cell ({r}, {c}) touches every other cell, so no click can come just before or after it.",
    )
