"""A square grid with a further parameter, drawn as a value in each cell."""

from gridproof import Impossible, Puzzle, Verdict


def solve(N, K):
    if N == 3:
        return Impossible({"N": 3}, "Three is unlucky.")
    return [K if cell == 1 else 0 for cell in range(N * N)]


def validate(answer, N, K):
    for step, value in enumerate(answer):
        if value != (K if step == 1 else 0):
            return Verdict.reject("wrong_value", f"{value} does not belong there.", step)
    return Verdict.accept()


PUZZLE = Puzzle(
    id="second-cell",
    rules="Write `K` in the second cell, and 0 in the others.",
    rows=range(2, 11),
    cols=range(2, 11),
    parameters=("N", "K"),
    ranges=lambda N: {"K": range(N, 3 * N, 2)},
    picture="values",
    solve=solve,
    validate=validate,
    check_certificate=lambda certificate, N, K: N == 3,
)
