"""Name a puzzle's instances and draw its answers in text. This needs none of the puzzle's code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from gridproof.errors import ApiError
from gridproof.puzzle import Puzzle
from gridproof.schemas.puzzles import PuzzleInfo
from gridproof.space import Params
from gridproof.space.base import list_values
from gridproof.space.grid import SIZE, SQUARE, describe_on_grid

if TYPE_CHECKING:
    from gridproof import Client

_MAX_SIDE = 50


@dataclass(frozen=True)
class Display:
    is_grid: bool = False
    picture: str = "none"
    numbers_per_move: int = 1
    impossible_word: str | None = None

    @classmethod
    def of(cls, puzzle: Puzzle | PuzzleInfo) -> Self:
        """From a puzzle on this machine, or from a server's description of one."""
        rows = puzzle.space.sides({})[0] if isinstance(puzzle, Puzzle) else puzzle.domain.R
        return cls(bool(rows), puzzle.picture, puzzle.numbers_per_move, puzzle.impossible_word)

    @classmethod
    def from_server(cls, client: "Client", name: str) -> Self:
        """A report outlives its plug-in. It then has plain names and no pictures."""
        try:
            return cls.of(client.puzzle(name))
        except ApiError:
            return cls()

    def describe(self, params: Params) -> str:
        """Name an instance as the server's messages do."""
        if not (size := self._size(params)):
            return list_values(params)
        sides = SIZE if "R" in params else SQUARE
        further = {name: value for name, value in params.items() if name not in sides}
        return describe_on_grid(*size, further)

    def draw(self, params: Params, answer: object, illegal: int | None = None) -> str | None:
        """Show each cell's value, or the number of the move that reached it. None if it cannot.

        The picture ends with the `illegal` move, which is put in brackets. Of a large grid, only
        the part around that move or the first one is drawn.
        """
        size = self._size(params)
        if self.picture == "none" or size is None or not isinstance(answer, list):
            return None
        R, C = size
        cells = self._cells(answer, C)[: None if illegal is None else illegal + 1]
        shown = answer if self.picture == "values" else range(len(cells))
        labels = {
            cell: f"[{shown[n]}]" if n == illegal else f"{shown[n]} "
            for n, cell in enumerate(cells)
        }

        focus = cells[0 if illegal is None else -1] if cells else (0, 0)
        rows, cols = _window(R, focus[0]), _window(C, focus[1])
        table = [["", *(f"c{c} " for c in cols)]]
        table += [[f"r{r} ", *(labels.get((r, c), "· ") for c in cols)] for r in rows]
        width = max(len(label) for line in table for label in line)
        lines = ["".join(label.rjust(width) for label in line).rstrip() for line in table]
        if (len(rows), len(cols)) != (R, C):
            lines.append(f"(part of the {R}×{C} grid)")
        return "\n".join(lines)

    def _size(self, params: Params) -> tuple[int, int] | None:
        """A report from before an edit of the plug-in may have other parameters than the grid's."""
        R, C = (params.get(name, params.get("N")) for name in ("R", "C"))
        return (R, C) if self.is_grid and R and C else None

    def _cells(self, answer: Sequence[int], C: int) -> list[tuple[int, int]]:
        if self.picture == "values":
            return [divmod(n, C) for n in range(len(answer))]
        if self.numbers_per_move == 1:
            return [divmod(number, C) for number in answer]
        return list(zip(answer[::2], answer[1::2], strict=False))


def _window(side: int, focus: int) -> range:
    length = side if side <= _MAX_SIDE else 20
    start = max(0, min(focus - length // 2, side - length))
    return range(start, start + length)
