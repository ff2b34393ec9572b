"""Lay out the construction's clicks with NumPy, or name the cell that rules out any answer."""

import numpy as np

from gridproof.engine.batch import Batch, narrowest
from gridproof.puzzle import Impossible
from gridproof.puzzles.arrays import one_answer, pieces
from gridproof.puzzles.click_on_all import construction


def solve(R: int, C: int, indices: range) -> Batch:
    if construction.is_impossible(R, C):
        return Batch.of([_middle_cell(R, C)], width=2)
    cells = np.empty((2, R * C), narrowest(0, max(R, C) - 1))
    for leg, line, p, part in pieces(construction.route(R, C), cells):
        part[0], part[1] = leg.row(line, p), leg.col(line, p)
    return one_answer(cells)


def _middle_cell(R: int, C: int) -> Impossible:
    r, c = R // 2, C // 2
    return Impossible(
        {"kind": "touches_all", "cell": [r, c]},
        f"Cell ({r}, {c}) touches every other cell, so no click can come just before or after it.",
    )
