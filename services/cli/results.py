"""The commands that print stored results: one answer, or a list without answers."""

import sys
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated

import typer

from db.migrate import open_database
from db.results import lookup
from gridproof import Result, registry
from gridproof.errors import NotComputed
from gridproof.puzzle import Puzzle
from gridproof.reading.notation import format_answer
from gridproof.schemas.resources import ResultSummary
from gridproof.settings import Settings
from gridproof.space import Params
from services.cli import following, options
from services.cli.connection import connect, server_url
from services.cli.drawing import draw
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
    puzzle, settings = registry.get(name), Settings.load()
    params = options.instance(puzzle, numbers, settings.max_cells)
    result = _stored(settings, puzzle, params) or _from_server(puzzle, params, timeout)
    if as_json:
        print(result.model_dump_json())
        return
    if isinstance(result.answer, list):
        print(format_answer(result.answer))
    else:
        shown = puzzle.impossible_word if result.answer is None else result.answer
        print(printable(shown or "") if sys.stdout.isatty() else shown)
    if not result.solvable:
        stance = "Asserted to be impossible." if _is_asserted(result) else "Impossible."
        (print if show else remark)(f"{stance} {printable(result.explanation or '')}".strip())
    elif show and puzzle.picture != "none" and isinstance(result.answer, list):
        print(f"\n{draw(puzzle, params, result.answer)}")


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
        remark(f"Only a sample of this range is stored: {listing.verified:,} of too many to try.")
    elif listing.unverified:
        remark(f"Left out, with no verified result: {listing.unverified:,} in this range.")


def _cells(result: ResultSummary) -> dict[str, object]:
    solvable = "yes" if result.solvable else "no (asserted)" if _is_asserted(result) else "no"
    why_not = result.explanation or ""
    return result.params | {"SOLVABLE": solvable, "SOLUTIONS": result.solutions, "WHY NOT": why_not}


def _is_asserted(result: Result | ResultSummary) -> bool:
    return result.verification.method == "asserted"


def _stored(settings: Settings, puzzle: Puzzle, params: Params) -> Result | None:
    """With no server about, read the store directly rather than start one."""
    if server_url(settings):
        return None

    with open_database(settings) as database, suppress(NotComputed):
        found = lookup.look_up(database, puzzle, params)
        return Result.model_validate(
            found if puzzle.text else found | {"answer": found["answer"].tolist()}
        )
    return None


def _from_server(puzzle: Puzzle, params: Params, timeout: float | None) -> Result:
    with (
        connect(workers=1) as connection,
        following.waiting(connection, timeout) as wait,
        progress_bars() as bars,
    ):
        return connection.client.answer(puzzle.id, on_progress=partial(wait.show, bars), **params)
