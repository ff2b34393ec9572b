"""Click the odd columns in reading order, then the even columns.

With at least four columns, each of the two groups has at least two. Two clicks in a row are then
always two or more columns apart: within a row by 2, from one row to the next by going from the
group's last column back to its first, and between the groups from column 3 or beyond to column 0.
A narrower but taller grid is solved on its side.

If neither side exceeds 3, the middle cell touches all the others, and so can neither precede nor
follow any of them. Only the 1×1 grid, which has no other cell, escapes that.
"""

from gridproof.puzzles.route import Leg, Number, transposed


def is_impossible(R: int, C: int) -> bool:
    return 1 < max(R, C) <= 3


def route(R: Number, C: Number) -> list[Leg]:
    return _odd_then_even(R, C) if C >= 4 else transposed(_odd_then_even(C, R))


def _odd_then_even(R: Number, C: Number) -> list[Leg]:
    return [
        Leg(R, C // 2, row=lambda line, p: line, col=lambda line, p: 2 * p + 1),
        Leg(R, C - C // 2, row=lambda line, p: line, col=lambda line, p: 2 * p),
    ]
