"""Its small domain has a size in every state. Past it, the solver raises."""

from gridproof import Impossible, Puzzle, Verdict


def solve(R, C):
    if R > 3:
        raise ValueError("<b>too tall</b>")
    special = {
        (1, 2): Impossible({"cells": 2}, "Two cells are too few."),
        (3, 1): Impossible(),
        (2, 2): [0, 1, 3, 2],
    }
    return special.get((R, C), list(range(R * C)))


def validate(answer, R, C):
    for step, cell in enumerate(answer):
        if cell != step:
            return Verdict.reject("out_of_turn", f"Cell {cell} is out of turn.", step)
    return Verdict.accept()


PUZZLE = Puzzle(
    id="in-order",
    rules="Visit the cells in reading order.",
    rows=range(1, 4),
    cols=range(1, 4),
    numbers_per_move=1,
    solve=solve,
    validate=validate,
    check_certificate=lambda certificate, R, C: certificate == {"cells": R * C},
)
