"""A route as the rules see it: moves that each go to a cell, and come one before another.

A move is named by its leg, line and position, not by its number. A number would be a product of
two unknowns, and arithmetic is decidable only without those.
"""

from collections.abc import Callable
from dataclasses import dataclass

import z3

from gridproof.puzzles.route import Leg
from proofs.formulas import Formula
from proofs.tracing import Term, formula_of

_LINE, _POSITION = z3.Ints("line position")


@dataclass(frozen=True)
class Move:
    leg: Formula
    line: Formula
    position: Formula
    is_made: Formula  # whether the route has such a line and position at all
    r: Formula
    c: Formula

    def is_at(self, r: Formula, c: Formula) -> Formula:
        return z3.And(self.r == r, self.c == c)

    def is_before(self, other: "Move") -> Formula:
        same_leg, same_line = self.leg == other.leg, self.line == other.line
        return z3.Or(
            self.leg < other.leg,
            z3.And(same_leg, self.line < other.line),
            z3.And(same_leg, same_line, self.position < other.position),
        )


class Route:
    def __init__(self, legs: list[Leg]) -> None:
        at = Term(_LINE), Term(_POSITION)
        self._legs = [
            [formula_of(part) for part in (leg.lines, leg.length, leg.row(*at), leg.col(*at))]
            for leg in legs
        ]

    def move(self) -> Move:
        """A new unknown move. A claim about it should assume that it `is_made`."""
        leg, line, position = (z3.FreshInt(name) for name in ("leg", "line", "position"))
        is_made, r, c = z3.BoolVal(False), z3.IntVal(0), z3.IntVal(0)
        for n, (lines, length, row, col) in enumerate(self._legs):
            inside = z3.And(line >= 0, line < lines, position >= 0, position < length)
            is_made = z3.If(leg == n, inside, is_made)
            r, c = z3.If(leg == n, row, r), z3.If(leg == n, col, c)
        r, c = (z3.substitute(form, (_LINE, line), (_POSITION, position)) for form in (r, c))
        return Move(leg, line, position, is_made, r, c)

    def has_move(self, such_that: Callable[[Move], Formula]) -> Formula:
        move = self.move()
        return z3.Exists(
            [move.leg, move.line, move.position], z3.And(move.is_made, such_that(move))
        )

    def starts_with(self, move: Move) -> Formula:
        return z3.And(move.is_made, z3.Not(self.has_move(lambda other: other.is_before(move))))

    def has_in_a_row(self, a: Move, b: Move) -> Formula:
        gap = self.has_move(lambda other: z3.And(a.is_before(other), other.is_before(b)))
        return z3.And(a.is_made, b.is_made, a.is_before(b), z3.Not(gap))
