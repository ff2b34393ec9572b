"""Replay the clicks and explain the first illegal one; check proofs of impossibility."""

from collections.abc import Mapping, Sequence
from typing import Any

from gridproof.puzzles import rejections
from gridproof.verdict import Verdict


def validate(answer: Sequence[int], R: int, C: int) -> Verdict:
    replayed = _replay(answer, R, C)
    if len(answer) != 2 * R * C:
        return rejections.wrong_length(len(answer), 2 * R * C, R, C, replayed)
    return replayed


def _replay(answer: Sequence[int], R: int, C: int) -> Verdict:
    clicked = bytearray(R * C)
    last = None
    for step in range(len(answer) // 2):
        r, c = answer[2 * step], answer[2 * step + 1]
        if not (0 <= r < R and 0 <= c < C):
            return rejections.outside_grid(step, r, c, R, C)
        if clicked[r * C + c]:
            return rejections.repeated_cell(step, r, c, answer)
        if last is not None and _touch(last, (r, c)):
            message = f"Move {step} clicks {(r, c)}, which touches the click before it, {last}."
            return Verdict.reject("adjacent_click", message, step)
        last = (r, c)
        clicked[r * C + c] = True
    return Verdict.accept("Every move is legal.")


def check_certificate(certificate: Mapping[str, Any], R: int, C: int) -> bool:
    """Among several clicks each has a neighbour in time, which it may not touch."""
    grid = [[r, c] for r in range(R) for c in range(C)]
    cell = certificate.get("cell", [])
    if certificate.get("kind") != "touches_all" or cell not in grid:
        return False
    return R * C > 1 and all(_touch(cell, other) for other in grid)


def _touch(a: Sequence[int], b: Sequence[int]) -> bool:
    return abs(a[0] - b[0]) <= 1 and abs(a[1] - b[1]) <= 1
