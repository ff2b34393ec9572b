"""A huge range with impossible instances, each of which has a certificate."""

from bisect import bisect_right

from gridproof import Impossible, Layout, Puzzle, Verdict


def solve(N, K):
    """Take the heaviest weights while they fit. What is missing then is one lighter weight."""
    if K * (K + 1) // 2 < N:
        return Impossible({"kind": "total"}, "All the weights together are too light.")
    count = bisect_right(range(K + 1), N, key=lambda n: n * (2 * K - n + 1) // 2) - 1
    rest = N - count * (2 * K - count + 1) // 2
    return ([rest, rest] if rest else []) + ([K - count + 1, K] if count else [])


def validate(answer, N, K):
    runs = [(answer[i - 1], answer[i]) for i in range(1, len(answer), 2)]
    ends = [0, *answer[1::2]]
    if len(answer) % 2 or not all(ends[i] < a <= b <= K for i, (a, b) in enumerate(runs)):
        return Verdict.reject("bad_runs", f"These are not ascending runs within 1 to {K}.")
    if (total := sum((a + b) * (b - a + 1) // 2 for a, b in runs)) != N:
        return Verdict.reject("wrong_total", f"These weigh {total}, not {N}.")
    return Verdict.accept(score=sum(b - a + 1 for a, b in runs))


PUZZLE = Puzzle(
    id="weights",
    rules="There is one weight of each size from 1 to K. Choose as few as you can that add up to N."
    " List them as runs of consecutive sizes, lightest first: each run's first and last size.",
    parameters={"N": range(1, 10**18 + 1), "K": range(1, 2 * 10**9 + 1)},
    objective="min",
    solve=solve,
    validate=validate,
    check_certificate=lambda certificate, N, K: K * (K + 1) // 2 < N,
    layout=Layout(cases=1000, impossible="-1"),
    samples=[(11, 5), (7, 3)],
)
