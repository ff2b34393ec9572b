"""Negative parameters, text answers that must be the shortest, and claims without a proof."""

from gridproof import Impossible, Layout, Puzzle, Verdict


def solve(A, B, K):
    """Always hop as far as you can, but stop just short of the pothole."""
    hops = []
    while A != B and len(hops) < 20:
        hop = max(-K, min(K, B - A))
        hops.append(hop if A + hop else hop - hop // K)
        A += hops[-1]
    return " ".join(f"{hop:+}" for hop in hops) if A == B else Impossible()


def validate(answer, A, B, K):
    hops = [int(word) for word in answer.split()]  # A ValueError means that it is malformed.
    for step, hop in enumerate(hops):
        A += hop
        if step >= 20 or not 1 <= abs(hop) <= K or A == 0:
            return Verdict.reject("illegal_hop", f"Hop {step}, to {A}, is not allowed.", step)
    return Verdict.accept(score=len(hops)) if A == B else Verdict.reject("lost", f"It ends at {A}.")


PUZZLE = Puzzle(
    id="pothole",
    rules="Get from A to B in as few hops as you can, and in at most 20. A hop goes from 1 to K "
    "units either way, and may not land in the pothole at 0. List the hops, such as +3 -1.",
    parameters={**dict.fromkeys("AB", range(-(10**18), 10**18 + 1)), "K": range(1, 10**18 + 1)},
    allowed=lambda A, B, K: A != 0 and B != 0,
    text=True,
    objective="min",
    trust_impossible=True,
    solve=solve,
    validate=validate,
    layout=Layout(cases=100, prefix="Case #{}:"),
    samples=[(-3, 4, 3), (5, 5, 1), (-1, 1, 1)],
)
