"""Arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.schemas.labels import parse_labels
from gridproof.space import parse_range
from gridproof.space.values import parse_where

if TYPE_CHECKING:
    from gridproof.schemas.selection import Selection


def _complete_puzzle(incomplete: str) -> list[str]:
    return [puzzle_id for puzzle_id in registry.ids() if puzzle_id.startswith(incomplete)]


def _checked_timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= 10**8:
        raise InvalidInput(f"--timeout must be above 0 and at most 10⁸ seconds, not {seconds:g}.")
    return seconds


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
    list[str] | None,
    typer.Argument(
        metavar="PARAMETERS...", help="The instance, such as 3 3 1 2.", show_default=False
    ),
]
JobId: TypeAlias = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]
Rows: TypeAlias = Annotated[
    str | None, typer.Option("--rows", metavar="RANGE", help="A grid's rows, such as 7 or 1-50.")
]
Cols: TypeAlias = Annotated[
    str | None, typer.Option("--cols", metavar="RANGE", help="A grid's columns, such as 7 or 1-50.")
]
Where: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="NAME=RANGE",
        help="A parameter's values, such as N=7, N=2-6 or N=-9..9. May be repeated.",
    ),
]
Sample: TypeAlias = Annotated[
    int | None,
    typer.Option("--sample", metavar="N", help="Cover a sample of at most so many instances."),
]
Seed: TypeAlias = Annotated[
    int | None, typer.Option("--seed", metavar="S", help="Draw another sample.")
]
All: TypeAlias = Annotated[
    bool, typer.Option("--all", help="Try every instance, or refuse. Never sample.")
]
Solvable: TypeAlias = Annotated[
    bool | None,
    typer.Option("--solvable/--impossible", help="Only instances with an answer, or without."),
]
Labels: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="KEY=VALUE", help="A job's label. May be repeated."),
]
Timeout: TypeAlias = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        callback=_checked_timeout,
        help="Stop waiting after so long, with exit status 1. A server's job goes on.",
    ),
]
Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Counted: TypeAlias = Annotated[
    bool, typer.Option("--counted", help="Each answer begins with how many numbers follow.")
]

#: Lets a negative number reach `numbers` instead of being taken for an option.
TAKES_NUMBERS = {"ignore_unknown_options": True}


def selection(
    rows: str | None,
    cols: str | None,
    where: list[str] | None,
    sample: int | None = None,
    seed: int | None = None,
    all: bool = False,
) -> "Selection":
    # This is deferred, because `check` has no use for these modules, which are slow to import.
    from gridproof.domain import check_sample_size
    from gridproof.schemas.selection import Selection

    check_sample_size(sample)
    return Selection(
        R=None if rows is None else parse_range("--rows", rows),
        C=None if cols is None else parse_range("--cols", cols),
        where=parse_where(where or ()),
        sample=sample,
        seed=seed,
        all=all,
    )


def labels(texts: list[str] | None) -> dict[str, str]:
    return parse_labels(texts or [])


def numbers(words: list[str] | None) -> list[str]:
    for word in words or []:
        if word.startswith("--"):
            raise InvalidInput(f"No such option: {word}")
    return words or []
