"""A small range with negative values and an objective. Its parameters are named as a grid's are."""

from gridproof import Puzzle, Verdict


def solve(R, C):
    direction = 1 if R > 0 else -1
    return [direction * min(C, left) for left in range(abs(R), 0, -C)]


def validate(answer, R, C):
    if sum(answer) != R or any(abs(stride) > C for stride in answer):
        return Verdict.reject("wrong_way", f"These strides do not lead to {R}.")
    return Verdict.accept(score=len(answer))


PUZZLE = Puzzle(
    id="strides",
    rules="Walk from 0 to `R` in as few strides as you can, none longer than `C`.",
    parameters={"R": range(-9, 10), "C": range(1, 4)},
    allowed=lambda R, C: R != 0,
    objective="min",
    solve=solve,
    validate=validate,
)
