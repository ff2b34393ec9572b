"""The commands about one instance: answer and check."""

import sys
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gridproof import registry
from gridproof.engine.checking import check_answer, max_answer_bytes
from gridproof.errors import LimitExceeded, NotComputed
from gridproof.puzzle import Puzzle
from gridproof.reading.notation import format_answer
from gridproof.space import Params
from services.cli import options
from services.cli.drawing import draw
from services.cli.terminal import print_json, printable, progress_bars, remark

if TYPE_CHECKING:
    from gridproof import Result
    from gridproof.settings import Settings


def answer(
    name: options.PuzzleName,
    numbers: options.Numbers = None,
    show: Annotated[bool, typer.Option("--show", help="Also draw the grid.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print the verified answer. It is computed first if it is not stored."""
    from gridproof.settings import Settings

    puzzle, settings = registry.get(name), Settings.load()
    params = options.instance(puzzle, numbers, settings.max_cells)
    result = _stored(settings, puzzle, params) or _from_server(puzzle, params)
    if as_json:
        print(result.model_dump_json())
        return
    print(format_answer(result.answer))
    if not result.solvable:
        (print if show else remark)(f"Impossible. {printable(result.explanation or '')}".strip())
    elif show:
        print(f"\n{draw(puzzle, params, result.answer)}")


def check(
    name: options.PuzzleName,
    numbers: options.Numbers = None,
    counted: options.Counted = False,
    as_json: options.Json = False,
) -> None:
    """Check the answer on stdin, here and without a server."""
    from gridproof.settings import Settings

    puzzle, settings = registry.get(name), Settings.load()
    params = options.instance(puzzle, numbers, settings.max_cells)
    if sys.stdin.isatty():
        remark("Type or paste the answer, then press Enter and Ctrl-D.")
    limit = max_answer_bytes(settings.max_cells)
    text = sys.stdin.buffer.read(limit + 1)
    if len(text) > limit:
        raise LimitExceeded(f"The answer is past the limit of {limit:,} bytes.")

    verdict = check_answer(puzzle, params, text, counted)
    if as_json:
        print_json(asdict(verdict))
    else:
        print(printable(f"{verdict.code}: {verdict.message}"))
    raise typer.Exit(0 if verdict.valid else 1)


def _stored(settings: "Settings", puzzle: Puzzle, params: Params) -> "Result | None":
    """With no server about, read the store directly rather than start one."""
    from services.cli.connection import server_url

    if server_url(settings):
        return None

    from db import results
    from db.migrate import open_database
    from gridproof import Result

    with open_database(settings) as database, suppress(NotComputed):
        found = results.look_up(database, puzzle, params)
        return Result.model_validate(found | {"answer": found["answer"].tolist()})
    return None


def _from_server(puzzle: Puzzle, params: Params) -> "Result":
    from services.cli.connection import connect
    from services.cli.following import show_progress

    with connect(workers=1) as connection, progress_bars() as bars:
        return connection.client.answer(
            puzzle.id, on_progress=lambda job: show_progress(connection, bars, job), **params
        )
