"""The old name of `Display.draw`."""

from collections.abc import Sequence

from gridproof.puzzle import Puzzle
from gridproof.space import Params
from services.cli.display import Display


def draw(puzzle: Puzzle, params: Params, answer: Sequence[int]) -> str:
    return Display.of(puzzle).draw(params, answer) or "no picture"
