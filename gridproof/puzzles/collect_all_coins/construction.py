"""Clear the grid line by line, along a side of odd length.

The first line falls like dominoes: each coin taken turns the next one heads up. Clearing a line
turns the whole line after it heads up. Of such a line, take the coins at even positions first.
Its length is odd, so each coin at an odd position lies between two of those, is turned twice, and
can be taken too.

If both sides are even there is no answer: `validator.check_certificate` has the argument.
"""

from gridproof.puzzles.route import Leg, Number, transposed


def is_impossible(R: int, C: int) -> bool:
    return R % 2 == 0 and C % 2 == 0


def route(R: Number, C: Number) -> list[Leg]:
    return _row_by_row(R, C) if C % 2 == 1 else transposed(_row_by_row(C, R))


def _row_by_row(R: Number, C: Number) -> list[Leg]:
    return [
        Leg(1, C, row=lambda line, p: 0, col=lambda line, p: p),
        Leg(R - 1, C, row=lambda line, p: line + 1, col=lambda line, p: _even_then_odd(C, p)),
    ]


def _even_then_odd(n: Number, p: Number) -> Number:
    """Step by 2 around a line of odd length `n`: 0, 2, …, n - 1, and then 1, 3, …, n - 2."""
    return 2 * p - n * (p > n // 2)
