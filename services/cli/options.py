"""Arguments and options that several commands share."""

from typing import Annotated, TypeAlias

import typer

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.schemas.labels import parse_labels
from gridproof.space import Bounds, Params, parse_params, parse_range


def _complete_puzzle(incomplete: str) -> list[str]:
    return [puzzle_id for puzzle_id in registry.ids() if puzzle_id.startswith(incomplete)]


PuzzleName: TypeAlias = Annotated[
    str,
    typer.Argument(
        metavar="PUZZLE",
        help="A puzzle's id, or its name as Topcoder spells it.",
        autocompletion=_complete_puzzle,
    ),
]
PuzzleNames: TypeAlias = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PUZZLE]...", show_default=False, autocompletion=_complete_puzzle),
]
Numbers: TypeAlias = Annotated[
    list[str] | None, typer.Argument(metavar="R C [r0 c0]", show_default=False)
]
JobId: TypeAlias = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]
Rows: TypeAlias = Annotated[
    str | None, typer.Option("--rows", metavar="RANGE", help="Values of R, such as 7 or 1-50.")
]
Cols: TypeAlias = Annotated[
    str | None, typer.Option("--cols", metavar="RANGE", help="Values of C, such as 7 or 1-50.")
]
Labels: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="KEY=VALUE", help="A job's label. May be repeated."),
]
Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Counted: TypeAlias = Annotated[
    bool, typer.Option("--counted", help="Each answer begins with how many numbers follow.")
]

#: Lets a negative number reach `instance`, whose error names the parameter.
TAKES_NUMBERS = {"ignore_unknown_options": True}


def bounds(rows: str | None, cols: str | None) -> Bounds:
    found = Bounds()
    if rows is not None:
        found["R"] = parse_range("--rows", rows)
    if cols is not None:
        found["C"] = parse_range("--cols", cols)
    return found


def labels(texts: list[str] | None) -> dict[str, str]:
    return parse_labels(texts or [])


def instance(puzzle: Puzzle, numbers: list[str] | None, max_cells: int) -> Params:
    numbers = numbers or []
    for word in numbers:
        if word.startswith("--"):
            raise InvalidInput(f"No such option: {word}")
    if len(numbers) > len(puzzle.parameters):
        raise InvalidInput(f"Too many numbers. {puzzle.id} takes {', '.join(puzzle.parameters)}.")
    return parse_params(puzzle, dict(zip(puzzle.parameters, numbers, strict=False)), max_cells)
