"""The rules of the three puzzles, as claims about any route. Nothing here knows a construction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import z3

from proofs.formulas import Formula
from proofs.moves import Move, Route

R, C, r0, c0 = z3.Ints("R C r0 c0")


class Claim(NamedTuple):
    """Whatever values the unknowns have, if `given` is true then so is `then`."""

    name: str
    given: Formula
    then: Formula


@dataclass(frozen=True)
class Rules:
    start: tuple[Formula, ...]  # the parameters after R and C
    claims: Callable[[Route], Iterator[Claim]]
    #: A fact about the size that rules out any answer, for the reason given in docs/puzzles.md.
    obstacle: Formula

    @property
    def instances(self) -> Formula:
        return z3.And(R >= 1, C >= 1, _in_grid(*self.start) if self.start else True)


def _in_grid(r: Formula, c: Formula) -> Formula:
    return z3.And(r >= 0, r < R, c >= 0, c < C)


def _every_cell_once(route: Route) -> Iterator[Claim]:
    a, b, (r, c) = route.move(), route.move(), z3.Ints("r c")
    yield Claim("every move is on the grid", a.is_made, _in_grid(a.r, a.c))
    two_moves = z3.And(a.is_made, b.is_made, a.is_before(b))
    yield Claim("no cell is used twice", two_moves, z3.Not(a.is_at(b.r, b.c)))
    yield Claim("every cell is used", _in_grid(r, c), route.has_move(lambda m: m.is_at(r, c)))


def _coins(route: Route) -> Iterator[Claim]:
    yield from _every_cell_once(route)
    a = route.move()
    neighbours_taken, flips = [], []
    for r, c in ((a.r - 1, a.c), (a.r + 1, a.c), (a.r, a.c - 1), (a.r, a.c + 1)):
        # By the claims above, exactly one move takes each coin. Let `b` be this neighbour's.
        b = route.move()
        neighbours_taken.append(z3.Implies(_in_grid(r, c), z3.And(b.is_made, b.is_at(r, c))))
        flips.append(z3.And(_in_grid(r, c), b.is_before(a)))
    heads = reduce(z3.Xor, flips, a.is_at(0, 0))  # only coin 0 starts heads up
    yield Claim("every coin is taken heads up", z3.And(a.is_made, *neighbours_taken), heads)


def _touch(r: Formula, c: Formula, other_r: Formula, other_c: Formula) -> Formula:
    return z3.And(r - other_r <= 1, other_r - r <= 1, c - other_c <= 1, other_c - c <= 1)


def _clicks(route: Route) -> Iterator[Claim]:
    yield from _every_cell_once(route)
    a, b = route.move(), route.move()
    apart = z3.Not(_touch(a.r, a.c, b.r, b.c))
    yield Claim("no two clicks in a row touch", route.has_in_a_row(a, b), apart)


def _ways(a: Move, b: Move) -> list[Formula]:
    """Whether the jump from `a` to `b` goes left, right, up, down."""
    return [b.c < a.c, b.c > a.c, b.r < a.r, b.r > a.r]


def _lilypads(route: Route) -> Iterator[Claim]:
    yield from _every_cell_once(route)
    a, b, c = route.move(), route.move(), route.move()
    yield Claim("the frog begins on its start", route.starts_with(a), a.is_at(r0, c0))
    jump = route.has_in_a_row(a, b)
    yield Claim("every jump follows a row or a column", jump, z3.Or(a.r == b.r, a.c == b.c))
    two_jumps = z3.And(jump, route.has_in_a_row(b, c))
    same_way = z3.Or([z3.And(*both) for both in zip(_ways(a, b), _ways(b, c), strict=True)])
    yield Claim("no two jumps in a row go the same way", two_jumps, z3.Not(same_way))


def _pairs_and_tails_differ_in_parity() -> Formula:
    """There are 2RC - R - C pairs and RC - 1 tails. Products are odd if both factors are."""
    return z3.Xor((R + C) % 2 == 1, z3.Not(z3.And(R % 2 == 1, C % 2 == 1)))


def _a_cell_touches_all_others() -> Formula:
    r, c, other_r, other_c = z3.Ints("r c other_r other_c")
    touched = z3.Implies(_in_grid(other_r, other_c), _touch(r, c, other_r, other_c))
    touches_all = z3.And(_in_grid(r, c), z3.ForAll([other_r, other_c], touched))
    return z3.And(z3.Or(R > 1, C > 1), z3.Exists([r, c], touches_all))


RULES = {
    "collect-all-coins": Rules((), _coins, _pairs_and_tails_differ_in_parity()),
    "click-on-all": Rules((), _clicks, _a_cell_touches_all_others()),
    "lilypads": Rules((r0, c0), _lilypads, z3.BoolVal(False)),
}
