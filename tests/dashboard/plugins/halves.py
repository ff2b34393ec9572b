"""A huge range, text answers, and an impossible instance for each kind of proof."""

from gridproof import Impossible, Puzzle, Verdict


def solve(N):
    if N == 1:
        return Impossible({"odd": 1}, "One is odd.")
    return Impossible() if N % 2 else f"<b>{N // 2}</b>\n  twice"


def validate(answer, N):
    if N % 2 or answer.split() != [f"<b>{N // 2}</b>", "twice"]:
        return Verdict.reject("not_half", f"That is not half of {N}.")
    return Verdict.accept()


PUZZLE = Puzzle(
    id="halves",
    rules="Write half of `N` in bold, and then the word twice.",
    parameters={"N": range(1, 10**100 + 1)},
    text=True,
    trust_impossible=True,
    solve=solve,
    validate=validate,
    check_certificate=lambda certificate, N: certificate == {"odd": N},
    search=lambda N: 0 if N == 3 else None,
)
