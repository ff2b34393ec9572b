"""Follow the frog and explain its first illegal jump."""

from collections.abc import Sequence

from gridproof.puzzles import rejections
from gridproof.verdict import Verdict


def validate(answer: Sequence[int], R: int, C: int, r0: int, c0: int) -> Verdict:
    replayed = _replay(answer, R, C, r0, c0)
    if len(answer) != 2 * R * C:
        return rejections.wrong_length(len(answer), 2 * R * C, R, C, replayed)
    return replayed


def _replay(answer: Sequence[int], R: int, C: int, r0: int, c0: int) -> Verdict:
    landed = bytearray(R * C)
    here, last_direction = (r0, c0), None
    for step in range(len(answer) // 2):
        r, c = answer[2 * step], answer[2 * step + 1]
        if not (0 <= r < R and 0 <= c < C):
            return rejections.outside_grid(step, r, c, R, C)
        if step == 0 and (r, c) != (r0, c0):
            message = f"The answer begins at {(r, c)}, but the frog starts on {(r0, c0)}."
            return Verdict.reject("wrong_start", message, step)
        if landed[r * C + c]:
            return rejections.repeated_cell(step, r, c, answer)
        if step > 0:
            if r != here[0] and c != here[1]:
                message = f"Move {step} jumps from {here} to {(r, c)}, not along a row or column."
                return Verdict.reject("not_straight", message, step)
            direction = _direction(here, (r, c))
            if direction == last_direction:
                message = f"Move {step} jumps {direction} to {(r, c)}, as did the move before it."
                return Verdict.reject("same_direction", message, step)
            last_direction = direction
        here = (r, c)
        landed[r * C + c] = True
    return Verdict.accept("Every move is legal.")


def _direction(source: tuple[int, int], target: tuple[int, int]) -> str:
    if source[0] == target[0]:
        return "right" if target[1] > source[1] else "left"
    return "down" if target[0] > source[0] else "up"
