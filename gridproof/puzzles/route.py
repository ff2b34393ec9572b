"""What a construction is written in: closed forms for the cell at each position of each line.

The same definitions run on integers, on NumPy arrays in the solvers, and on Z3 terms in the proofs.
So they keep to what all three offer: `+`, `-`, `*`, comparisons, `//` and `%` by a positive
constant, and `where`. Python's own `if` may look at the grid's size, but not at a line or position.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

#: An integer, an array of signed integers, or a term that stands for any integer.
Number = Any


class Leg(NamedTuple):
    """Part of a route: `lines` lines of `length` moves each, made one line after another.

    The move at position `p` of a line goes to the cell `row(line, p), col(line, p)`.
    """

    lines: Number
    length: Number
    row: Callable[[Number, Number], Number]
    col: Callable[[Number, Number], Number]


def where(condition: Number, then: Number, otherwise: Number) -> Number:
    """`then if condition else otherwise`, as arithmetic, which also suits arrays and terms."""
    return otherwise + condition * (then - otherwise)


def transposed(route: list[Leg]) -> list[Leg]:
    """The same route on the grid turned on its side."""
    return [Leg(leg.lines, leg.length, row=leg.col, col=leg.row) for leg in route]
