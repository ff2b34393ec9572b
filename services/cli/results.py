"""The commands that print stored results: one answer, or a list without answers."""

import sys
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated, Any

import typer

from db.migrate import open_database
from db.results import lookup
from gridproof import Result, registry
from gridproof.errors import InvalidInput, NotComputed
from gridproof.reading.notation import format_answer
from gridproof.schemas.resources import ResultSummary
from gridproof.settings.model import Settings
from services.cli import following, options
from services.cli.connection import connect, server_url
from services.cli.display import Display
from services.cli.terminal import print_list, printable, progress_bars, remark

app = typer.Typer(rich_markup_mode=None)


@app.command(context_settings=options.TAKES_NUMBERS)
def answer(
    name: options.PuzzleName,
    numbers: options.Numbers = None,
    show: Annotated[bool, typer.Option("--show", help="Also draw it, if it is on a grid.")] = False,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Print the verified answer. It is computed first if it is not stored."""
    words = options.numbers(numbers)
    display, result = _from_store(name, words) or _from_server(name, words, timeout)
    if as_json:
        print(result.model_dump_json())
        return
    if isinstance(result.answer, list):
        print(format_answer(result.answer))
    else:
        shown = display.impossible_word if result.answer is None else result.answer
        print(printable(shown or "") if sys.stdout.isatty() else shown)
    if not result.solvable:
        stance = "Asserted to be impossible." if _is_asserted(result) else "Impossible."
        (print if show else remark)(f"{stance} {printable(result.explanation or '')}".strip())
    elif show and (picture := display.draw(result.params, result.answer)):
        print(f"\n{picture}")


@app.command()
def results(
    name: options.PuzzleName,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    solvable: options.Solvable = None,
    limit: Annotated[int, typer.Option(min=1, max=10**5, help="At most this many.")] = 2500,
    as_json: options.Json = False,
) -> None:
    """List stored results, without their answers. This never computes."""
    chosen = options.selection(rows, cols, where)
    with connect() as connection:
        listing = connection.client.stored(name, solvable=solvable, **dict(chosen))
        found = list(islice(listing, limit))
        is_cut = next(listing, None) is not None
    print_list(found, as_json, _cells, "No stored result matches.")
    if is_cut:
        remark(f"These are the first {limit:,}. Raise --limit, or use `export --no-answer`.")
    if listing.unverified is None:
        remark(f"Stored: {listing.verified:,}, of a range that is too large to count at once.")
    elif listing.unverified:
        remark(f"Left out, with no verified result: {listing.unverified:,} in this range.")


def _cells(result: ResultSummary) -> dict[str, object]:
    solvable = "yes" if result.solvable else "no (asserted)" if _is_asserted(result) else "no"
    why_not = result.explanation or ""
    return result.params | {"SOLVABLE": solvable, "SOLUTIONS": result.solutions, "WHY NOT": why_not}


def _is_asserted(result: Result | ResultSummary) -> bool:
    return result.verification.method == "asserted"


def _from_store(name: str, words: list[str]) -> tuple[Display, Result] | None:
    """With no server about, a stored answer is read directly. Starting one takes twice as long."""
    settings = Settings.load()
    if server_url(settings):
        return None
    puzzle = registry.get(name)
    params = puzzle.space.parse_in_order(words, settings.max_cells)
    with open_database(settings) as database, suppress(NotComputed):
        found = lookup.look_up(database, puzzle, params)
        listed = found if puzzle.text else found | {"answer": found["answer"].tolist()}
        return Display.of(puzzle), Result.model_validate(listed)
    return None


def _from_server(name: str, words: list[str], timeout: float | None) -> tuple[Display, Result]:
    with (
        connect(workers=1) as connection,
        following.waiting(connection, timeout) as wait,
        progress_bars() as bars,
    ):
        puzzle = connection.client.puzzle(name)
        if len(words) > len(names := puzzle.parameters):
            raise InvalidInput(f"Too many numbers. {puzzle.id} takes {', '.join(names)}.")
        params: dict[str, Any] = dict(zip(names, words, strict=False))  # The server reads them.
        result = connection.client.answer(puzzle.id, on_progress=partial(wait.show, bars), **params)
    return Display.of(puzzle), result
