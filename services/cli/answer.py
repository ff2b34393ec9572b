"""The command that prints one verified answer."""

from contextlib import suppress
from typing import Annotated

import typer

from db.migrate import open_database
from db.results import lookup
from gridproof import Result, registry
from gridproof.errors import NotComputed
from gridproof.puzzle import Puzzle
from gridproof.reading.notation import format_answer
from gridproof.settings import Settings
from gridproof.space import Params
from services.cli import options
from services.cli.connection import connect, server_url
from services.cli.drawing import draw
from services.cli.following import show_progress
from services.cli.terminal import printable, progress_bars, remark

app = typer.Typer(rich_markup_mode=None)


@app.command(context_settings=options.TAKES_NUMBERS)
def answer(
    name: options.PuzzleName,
    numbers: options.Numbers = None,
    show: Annotated[bool, typer.Option("--show", help="Also draw the grid.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print the verified answer. It is computed first if it is not stored."""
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


def _stored(settings: Settings, puzzle: Puzzle, params: Params) -> Result | None:
    """With no server about, read the store directly rather than start one."""
    if server_url(settings):
        return None

    with open_database(settings) as database, suppress(NotComputed):
        found = lookup.look_up(database, puzzle, params)
        return Result.model_validate(found | {"answer": found["answer"].tolist()})
    return None


def _from_server(puzzle: Puzzle, params: Params) -> Result:
    with connect(workers=1) as connection, progress_bars() as bars:
        return connection.client.answer(
            puzzle.id, on_progress=lambda job: show_progress(connection, bars, job), **params
        )
