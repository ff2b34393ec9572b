"""Draw an answer on its grid, in text: for each cell, its value or the move that reached it."""

from collections.abc import Sequence

from gridproof.puzzle import Puzzle
from gridproof.space import Params

_MAX_SIDE = 50


def draw(puzzle: Puzzle, params: Params, answer: Sequence[int], illegal: int | None = None) -> str:
    """Draw the moves up to the `illegal` one, which is put in brackets, or else all of them.

    Of a large grid, only the part around the illegal move or the first move is drawn.
    """
    size = puzzle.space.size(params)
    if puzzle.picture == "none" or size is None:
        return f"(answers to {puzzle.id} have no picture)"
    R, C = size
    if puzzle.picture == "values":
        moves = [divmod(n, C) for n in range(len(answer))]
    elif puzzle.numbers_per_move == 1:
        moves = [divmod(number, C) for number in answer]
    else:
        moves = list(zip(answer[::2], answer[1::2], strict=False))
    moves = moves if illegal is None else moves[: illegal + 1]
    shown = answer if puzzle.picture == "values" else range(len(moves))
    labels = {
        cell: f"[{shown[n]}]" if n == illegal else f"{shown[n]} " for n, cell in enumerate(moves)
    }

    focus = moves[0 if illegal is None else -1] if moves else (0, 0)
    rows, cols = _window(R, focus[0]), _window(C, focus[1])
    table = [["", *(f"c{c} " for c in cols)]]
    table += [[f"r{r} ", *(labels.get((r, c), "· ") for c in cols)] for r in rows]
    width = max(len(label) for line in table for label in line)
    lines = ["".join(label.rjust(width) for label in line).rstrip() for line in table]
    if (len(rows), len(cols)) != (R, C):
        lines.append(f"(part of the {R}×{C} grid)")
    return "\n".join(lines)


def _window(side: int, focus: int) -> range:
    length = side if side <= _MAX_SIDE else 20
    start = max(0, min(focus - length // 2, side - length))
    return range(start, start + length)
