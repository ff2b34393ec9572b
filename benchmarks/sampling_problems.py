"""Problems of different shapes, each with subtly wrong solutions, on which samples are measured.

Each function solves its problem, and returns None where that is impossible. Given the name of a
bug, it makes that mistake. Each bug is listed with an instance that shows it, so a miss is real.
"""

from collections.abc import Callable
from math import gcd, isqrt, log2, sqrt
from typing import Any, NamedTuple

from gridproof import Impossible, Puzzle, Verdict

Result = list[int] | None


class Problem(NamedTuple):
    puzzle: Puzzle
    solve: Callable[..., Result]
    bugs: dict[str, tuple[int, ...]]


PROBLEMS: list[Problem] = []


def problem(bugs: dict[str, tuple[int, ...]], **fields: Any) -> Callable[..., None]:
    def add(solve: Callable[..., Result]) -> None:
        puzzle = Puzzle(
            id=solve.__name__,
            rules=solve.__doc__ or "",
            solve=lambda **params: solve(**params) or Impossible(),
            validate=lambda answer, **params: (
                Verdict.accept() if answer == solve(**params) else Verdict.reject("wrong", "Wrong.")
            ),
            trust_impossible=True,
            **fields,
        )
        PROBLEMS.append(Problem(puzzle, solve, bugs))

    return add


def wrapped(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def up_to(limit: int) -> range:
    return range(1, limit + 1)


@problem(
    {
        "overflow": (999_999_937, 10**9, 10**18 - 1),
        "needs a large coin": (3, 5, 3),
        "float division": (2, 3, 10**18 - 1),
        "gives up below the bound": (3, 5, 5),
        "bound off by one": (10_007, 10_009, 10_007 * 10_009 - 10_007 - 10_009),
    },
    parameters={"A": up_to(10**9), "B": up_to(10**9), "N": up_to(10**18)},
    allowed=lambda A, B, N: A <= B and gcd(A, B) == 1,
)
def coins(A: int, B: int, N: int, bug: str = "") -> Result:
    """Pay N with coins of the coprime values A ≤ B, with as few of A as possible."""
    product = N * pow(A, -1, B)
    small = (wrapped(product, 64) if bug == "overflow" else product) % B
    large = int((N - small * A) / B) if bug == "float division" else (N - small * A) // B
    if bug == "bound off by one" and A > 1000 and A * B - A - B <= N:
        return [small, large]  # Small coins are tried by brute force, and large ones by formula.
    if bug == "gives up below the bound" and N < (A - 1) * (B - 1):
        return None
    return [small, large] if large >= (bug == "needs a large coin") else None


@problem(
    {
        "32-bit area": (300_000, 400_000, 500_000),
        "assumes sorted sides": (5, 3, 4),
        "tolerance": (1, 10**9, 10**9),
        "float area": (3 * 199_999_999, 4 * 199_999_999, 5 * 199_999_999),
        "only multiples of small triples": (696, 697, 985),
    },
    parameters=dict.fromkeys("ABC", up_to(10**9)),
)
def triangle(A: int, B: int, C: int, bug: str = "") -> Result:
    """Give the area of the right triangle with these sides. Hardly any instance is solvable."""
    a, b, c = (A, B, C) if bug == "assumes sorted sides" else sorted((A, B, C))
    fits = abs(sqrt(a * a + b * b) - c) < 1e-9 if bug == "tolerance" else a * a + b * b == c * c
    if not fits or (bug == "only multiples of small triples" and c // gcd(a, b) > 100):
        return None
    area = int(a / 2 * b) if bug == "float area" else a * b // 2
    return [wrapped(area, 32) if bug == "32-bit area" else area]


@problem(
    {
        "forgets a lone pair": (4, 2, 0, 0, 2, 0, 0),
        "strict majority": (6, 3, 0, 2, 0, 1, 0),
        "allows a closed pair": (6, 2, 0, 1, 2, 1, 0),
        "buffer of 512": (900, 300, 0, 300, 0, 300, 0),
        "8-bit count of mixed beads": (603, 301, 0, 1, 300, 1, 0),
        "three mixed colours in a long ring": (630, 110, 100, 110, 100, 110, 100),
    },
    parameters={"N": range(3, 1001), **dict.fromkeys("ROYGBV", range(1001))},
    allowed=lambda N, **beads: sum(beads.values()) == N,
)
def necklace(N: int, R: int, O: int, Y: int, G: int, B: int, V: int, bug: str = "") -> Result:  # noqa: E741
    """Thread N beads so that neighbours share no primary colour. Count the runs of each primary."""
    runs = []
    for pure, mixed in ((R, G), (Y, V), (B, O)):
        if pure == mixed and pure + mixed == N and bug != "forgets a lone pair":
            return [1]
        if mixed and pure < mixed + (bug != "allows a closed pair"):
            return None
        runs.append(pure - (mixed % 256 if bug == "8-bit count of mixed beads" else mixed))
    if 2 * max(runs) + (bug == "strict majority") > sum(runs):
        return None
    is_cut = bug == "three mixed colours in a long ring" and min(O, G, V) > 0 and N > 600
    return runs[:2] if is_cut or (bug == "buffer of 512" and N > 512) else runs


@problem(
    {
        "remainder of a negative": (-3, 0),
        "float logarithm": (2**55 - 1, 0),
        "forgets the origin": (0, 0),
        "32-bit shift": (2**40, 1),
        "takes the larger coordinate": (3, 2),
    },
    parameters=dict.fromkeys("XY", range(-(10**18), 10**18 + 1)),
)
def jumps(X: int, Y: int, bug: str = "") -> Result:
    """Reach (X, Y) by jumps of 1, 2, 4, … along the axes. Count the jumps."""
    distance = abs(X) + abs(Y)
    if distance == 0 and bug != "forgets the origin":
        return [0]
    if distance % 2 == 0 or (bug == "remainder of a negative" and X + Y < 0):
        return None
    if bug == "takes the larger coordinate":
        distance = max(abs(X), abs(Y))
    jumps = int(log2(distance)) + 1 if bug == "float logarithm" else distance.bit_length()
    return [min(jumps, 32) if bug == "32-bit shift" else jumps]


@problem(
    {
        "float root": (10**9 * (10**9 + 1) // 2 + 1,),
        "32-bit product": (100_000 * 100_001 // 2,),
        "search ends at a million": (2 * 10**6 * (2 * 10**6 + 1) // 2,),
        "starts at two rows": (1,),
    },
    parameters={"N": up_to(10**18)},
)
def pyramid(N: int, bug: str = "") -> Result:
    """Stack exactly N cans in rows of 1, 2, 3, … Solvable instances thin out as N grows."""
    rows = (isqrt(8 * N + 1) - 1) // 2
    if bug == "float root":
        return [rows] if sqrt(8 * N + 1).is_integer() else None
    if rows > 10**6 and bug == "search ends at a million":
        return None
    twice = wrapped(rows * (rows + 1), 32) if bug == "32-bit product" else rows * (rows + 1)
    return [rows] if twice == 2 * N and rows > (bug == "starts at two rows") else None


@problem(
    {
        "misses the impossible case": (5, 4, 1),
        "compares as floats": (10**18, 10**18 - 2, 1),
        "checks only small halls": (10**7, 10**7 - 1, 1),
        "nobody moves": (5, 5, 1),
        "shift is a multiple of the cycle": (10**6 + 3, 3, 2 * 10**6),
    },
    parameters={"N": up_to(10**18), "K": lambda N: range(N + 1), "S": up_to(10**9)},
)
def seats(N: int, K: int, S: int, bug: str = "") -> Result:
    """Keep K of N guests seated, and rotate the others by S or one more. Few are impossible."""
    moving = int(float(N) - float(K)) if bug == "compares as floats" else N - K
    if moving == 0:
        return None if bug == "nobody moves" else [0]
    is_seen = bug != "misses the impossible case" and (bug != "checks only small halls" or N < 1e6)
    if moving == 1 and is_seen:
        return None
    if bug == "shift is a multiple of the cycle" and S > moving > 1000:
        return [S % moving]
    return [S % moving or 1]


@problem(
    {
        "rounds the half down": (2, 1, 0),
        "forgets the last colour": (1, 1, 9),
        "32-bit doubling": (1_200_000_000, 1, 1),
        "single precision": (500_000_002, 250_000_000, 250_000_000),
        "full table": (700_000_000, 700_000_000, 600_000_000),
    },
    parameters=dict.fromkeys("ABC", range(2 * 10**9 + 1)),
    allowed=lambda A, B, C: 1 <= A + B + C <= 2 * 10**9,
)
def flags(A: int, B: int, C: int, bug: str = "") -> Result:
    """Line up flags of three colours, with no two alike side by side. Their sum is bounded."""
    total, most = A + B + C, max(A, B) if bug == "forgets the last colour" else max(A, B, C)
    twice = wrapped(2 * most, 32) if bug == "32-bit doubling" else 2 * most
    slack = total >> 24 if bug == "single precision" else 0
    if twice > total + slack + (bug != "rounds the half down"):
        return None
    return [total - (bug == "full table" and total == 2 * 10**9), most]


@problem(
    {
        "multiplies first": (10**10, 3 * 10**10),
        "float remainder": (3, 10**18 - 1),
        "equal numbers": (7, 7),
        "32-bit quotient": (1001, 1001 * 2**33),
        "two large factors": (2_000_003, 2_000_003 * 3_000_017),
    },
    parameters=dict.fromkeys("GL", up_to(10**18)),
)
def divisors(G: int, L: int, bug: str = "") -> Result:
    """Give two numbers with the greatest common divisor G and the least common multiple L."""
    remainder = float(L) % G if bug == "float remainder" else L % G
    if remainder or (bug == "equal numbers" and G == L):
        return None
    if bug == "two large factors" and min(G, L // G) > 10**6:
        return None  # Its trial division stops at a million.
    if bug == "multiplies first":
        return [G, wrapped(G * L, 64) // G]
    return [G, G * wrapped(L // G, 32) if bug == "32-bit quotient" else L]


@problem(
    {
        "32-bit total": (10**5, 10**5, 10**5, 10**10),
        "open upper end": (3, 10, 11, 33),
        "open lower end": (3, 10, 11, 30),
        "no spread": (3, 10, 10, 30),
        "float share": (10**9, 10**9 - 1, 10**9, 10**18 - 1),
    },
    parameters={
        "K": up_to(10**9),
        "L": up_to(10**9),
        "H": lambda L: range(L, min(L + 10, 10**9) + 1),
        "N": up_to(10**18),
    },
)
def boxes(K: int, L: int, H: int, N: int, bug: str = "") -> Result:
    """Share N sweets evenly among K boxes of L to H each. The solvable band is narrow."""
    most = wrapped(K * H, 32) if bug == "32-bit total" else K * H
    if not K * L + (bug == "open lower end") <= N <= most - (bug == "open upper end"):
        return None
    if bug == "no spread" and L == H:
        return None
    return [int(N / K) if bug == "float share" else N // K, N % K]
