"""Lilypads, a Topcoder problem."""

from gridproof.engine.builtin import BuiltinPuzzle, solve_with
from gridproof.puzzles.lilypads.validator import validate
from gridproof.space.grid import SIZE_AND_START

PUZZLE = BuiltinPuzzle(
    id="lilypads",
    rules=(
        "A frog starts on (r0, c0) and lands on every other cell once. It jumps any distance "
        "along a row or a column, but never the same way twice in a row. The answer is r, c for "
        "each cell visited, the start first."
    ),
    parameters=SIZE_AND_START,
    rows=range(1, 51),
    cols=range(1, 51),
    solve=solve_with(__name__),
    validate=validate,
    solver_version=1,
    validator_version=1,
    package=__name__,
    topcoder_method="traverse",
)
