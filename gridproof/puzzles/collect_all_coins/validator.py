"""Take the coins and explain the first illegal move; check proofs of impossibility."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gridproof.errors import excerpt
from gridproof.puzzles import rejections
from gridproof.verdict import Verdict


def validate(answer: Sequence[int], R: int, C: int) -> Verdict:
    replayed = _replay(answer, R, C)
    if len(answer) != R * C:
        return rejections.wrong_length(len(answer), R * C, R, C, replayed)
    return replayed


def _replay(answer: Sequence[int], R: int, C: int) -> Verdict:
    heads, taken = bytearray(R * C), bytearray(R * C)
    heads[0] = True
    for step, coin in enumerate(answer):
        if not 0 <= coin < R * C:
            message = f"Move {step} takes {excerpt(coin)}, but the coins are 0 to {R * C - 1}."
            return Verdict.reject("out_of_range", message, step)
        if taken[coin]:
            return rejections.repeated(step, f"coin {coin}", answer.index(coin))
        if not heads[coin]:
            message = f"Move {step} takes coin {coin} at {divmod(coin, C)}, which is tails up."
            return Verdict.reject("not_heads", message, step)
        taken[coin] = True
        for neighbour in _neighbours(coin, R, C):
            heads[neighbour] = not heads[neighbour]
    return Verdict.accept("Every move is legal.")


def check_certificate(certificate: Mapping[str, Any], R: int, C: int) -> bool:
    """Count the flips of a complete answer in two ways, and see that they cannot agree.

    Of two neighbours, the one taken first flips the other: there are as many flips as pairs. A
    coin is taken heads up, so it was flipped an odd number of times exactly if it began tails up.
    """
    pairs = R * (C - 1) + C * (R - 1)  # side by side, and one above the other
    tails = R * C - 1
    counted = {"kind": "parity", "pairs": pairs, "tails": tails}
    return certificate == counted and pairs % 2 != tails % 2


def _neighbours(coin: int, R: int, C: int) -> Iterator[int]:
    r, c = divmod(coin, C)
    for row, col in ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)):
        if 0 <= row < R and 0 <= col < C:
            yield row * C + col
