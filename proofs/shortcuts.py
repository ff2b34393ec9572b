"""What a solver assumes about its construction, so as to evaluate less of it."""

from collections.abc import Callable, Iterator

import z3

from proofs.moves import Route
from proofs.rules import Claim, R


def _lilypads(route: Route) -> Iterator[Claim]:
    a, b = route.move(), route.move()
    mirrored = z3.And(a.is_made, b.is_made, b.line == a.line + 1, b.position == R - 1 - a.position)
    yield Claim("each line has the rows of the one before, backwards", mirrored, a.r == b.r)


SHORTCUTS: dict[str, Callable[[Route], Iterator[Claim]]] = {"lilypads": _lilypads}
