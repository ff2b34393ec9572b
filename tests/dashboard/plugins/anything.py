"""Any numbers are valid, so its claim that 1×2 is impossible is false."""

from gridproof import Impossible, Puzzle, Verdict

LAST_ANSWER = 1

PUZZLE = Puzzle(
    id="anything",
    rules="Write any numbers.",
    rows=range(1, 2),
    cols=range(1, 4),
    picture="none",
    solve=lambda R, C: Impossible() if C == 2 else [LAST_ANSWER if C == 3 else 0],
    validate=lambda answer, R, C: Verdict.accept(),
)
