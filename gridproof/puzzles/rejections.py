"""The wording of the rejections that all built-in puzzles share."""

from collections.abc import Sequence

from gridproof.errors import excerpt
from gridproof.verdict import Verdict, with_first_illegal


def wrong_length(given: int, needed: int, R: int, C: int, replayed: Verdict) -> Verdict:
    message = (
        f"A {R}×{C} grid needs {needed:,} number{'s' * (needed > 1)}, but there are {given:,}."
    )
    return with_first_illegal(Verdict.reject("wrong_length", message), replayed)


def outside_grid(step: int, r: int, c: int, R: int, C: int) -> Verdict:
    message = f"Move {step} goes to ({excerpt(r)}, {excerpt(c)}), outside the {R}×{C} grid."
    return Verdict.reject("out_of_range", message, step)


def repeated(step: int, what: str, earlier: int) -> Verdict:
    message = f"Move {step} uses {what}, which move {earlier} already used."
    return Verdict.reject("repeated_cell", message, step)


def repeated_cell(step: int, r: int, c: int, answer: Sequence[int]) -> Verdict:
    earlier = next(n for n in range(step) if (answer[2 * n], answer[2 * n + 1]) == (r, c))
    return repeated(step, f"cell {(r, c)}", earlier)
