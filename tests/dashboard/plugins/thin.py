"""Only a walk can count its two instances, and no example of one is found at once."""

from gridproof import Puzzle, Verdict

PUZZLE = Puzzle(
    id="thin",
    rules="Write `N`.",
    parameters={"N": range(1, 1_000_002)},
    allowed=lambda N: N in (432_101, 765_431),
    solve=lambda N: [N],
    validate=lambda answer, N: Verdict.accept() if answer == [N] else Verdict.reject("no", "No."),
)
