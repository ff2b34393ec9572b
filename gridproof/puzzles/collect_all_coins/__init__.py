"""CollectAllCoins, a Topcoder problem."""

from gridproof.engine.builtin import BuiltinPuzzle, solve_with
from gridproof.puzzles.collect_all_coins.validator import check_certificate, validate

PUZZLE = BuiltinPuzzle(
    id="collect-all-coins",
    rules=(
        "Every cell holds a coin, numbered r*C + c, and only coin 0 starts heads up. A move takes "
        "a heads-up coin and turns over the remaining coins that share a side with it. The answer "
        "lists all the coins in the order taken."
    ),
    rows=range(1, 31),
    cols=range(1, 31),
    numbers_per_move=1,
    solve=solve_with(__name__),
    validate=validate,
    check_certificate=check_certificate,
    solver_version=1,
    validator_version=1,
    package=__name__,
    topcoder_method="collect",
)
