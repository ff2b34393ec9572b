"""ClickOnAll, a Topcoder problem."""

from gridproof.engine.builtin import BuiltinPuzzle, solve_with
from gridproof.puzzles.click_on_all.validator import check_certificate, validate

PUZZLE = BuiltinPuzzle(
    id="click-on-all",
    rules=(
        "Click every cell once, starting anywhere. Two clicks in a row may not touch, by a side "
        "or by a corner. The answer is r, c for each click."
    ),
    rows=range(1, 31),
    cols=range(1, 31),
    solve=solve_with(__name__),
    validate=validate,
    check_certificate=check_certificate,
    solver_version=1,
    validator_version=1,
    package=__name__,
    topcoder_method="click",
)
