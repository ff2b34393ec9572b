"""The commands that work on the database itself: copy it, and delete results from it."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer
from pydantic import SecretStr

from db import copying
from db.connection.database import Database
from db.errors import StoreFull
from db.migrate import open_database
from db.queue import jobs
from db.results import blocks, storing
from db.schema import OPEN_JOB
from gridproof import registry
from gridproof.engine.members import Members, Places
from gridproof.errors import GridproofError, InvalidInput
from gridproof.schemas.selection import Selection
from gridproof.settings.model import Settings
from gridproof.space import Space
from services.cli import options
from services.cli.connection import client_for
from services.cli.terminal import print_json, printable, progress_bars, remark
from workers.kinds.table import KINDS

app = typer.Typer(rich_markup_mode=None)
store = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Copy the whole store, or delete results from it.",
)
app.add_typer(store, name="store")


@store.command()
def copy(
    target_url: Annotated[
        str, typer.Argument(metavar="TARGET_URL", help="postgresql://… or sqlite:///…")
    ],
    as_json: options.Json = False,
) -> None:
    """Copy this store into an empty database, and check the copy."""
    settings = Settings.load()
    if not target_url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise InvalidInput("TARGET_URL must start with postgresql:// or sqlite:///.")
    target = settings.model_copy(update={"database_url": SecretStr(target_url)})
    with _open_store(settings) as source, progress_bars() as bars:
        copied = copying.copy_store(source, target, bars.counter("rows"))
    if as_json:
        print_json({"rows": copied.rows, "source_changed": copied.source_changed})
    else:
        counts = ", ".join(f"{count:,} {table}" for table, count in copied.rows.items())
        print(f"Copied and checked: {counts}.")
    if copied.source_changed:
        remark(
            "The source is in use, and what it has gained since the copy began is not in the copy. "
            "To lose nothing, stop its servers, and copy it again into an empty database."
        )
    else:
        remark("To use the copy, name it in GRIDPROOF_DATABASE_URL and restart every server.")


@store.command()
def delete(
    name: options.PuzzleName,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    compact: Annotated[
        bool, typer.Option(help="Give the space back to the disk. Servers wait meanwhile.")
    ] = True,
    yes: Annotated[
        bool, typer.Option("--yes", help="Delete a whole puzzle without asking.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Delete a puzzle's stored results: all of them, or those within the bounds that are given."""
    selection = options.selection(rows, cols, where)
    with _open_store(Settings.load()) as database:
        # Results may have outlived their plug-in.
        with database.read() as connection:
            is_stored = name.isprintable() and blocks.count(connection, name)
        puzzle = name if is_stored else registry.resolve(name)
        choose = _within(puzzle, selection) if selection.has_bounds else None
        if not (choose or yes) and sys.stdin.isatty():
            typer.confirm(f"Delete all results of {printable(puzzle)}?", abort=True, err=True)
        deleted = storing.delete_results(database, puzzle, choose)
        with database.write() as connection:
            for kind in KINDS.values():
                kind.dismiss_settled(connection, puzzle)
            for job in jobs.newest(connection, kind=["solve"], state=OPEN_JOB, puzzle=[puzzle]):
                remark(f"Job {job.id} goes on storing results: gridproof jobs cancel {job.id}")
        try:
            freed = storing.compact(database) if compact else 0
        except StoreFull:
            remark("The disk has no room to compact the store. New results will reuse the space.")
            freed = 0
    if as_json:
        print_json({"puzzle": puzzle, "deleted": deleted, "freed_bytes": freed})
    else:
        print(
            f"Deleted {deleted:,} results of {printable(puzzle)}, and freed {freed / 1e6:,.1f} MB."
        )


def _within(puzzle_id: str, selection: Selection) -> Callable[[Members], Places]:
    """A function that picks those of a block's instances that lie within the bounds."""
    if puzzle_id not in registry.ids():
        if selection.where:
            raise InvalidInput("Without its plug-in, a puzzle's parameters are unknown to --where.")
        # An address begins with a grid's size, which is all that these bounds are about.
        space = Space(puzzle_id, dict.fromkeys(("R", "C", "number"), range(1)))
        where = space.where_sides(selection.R, selection.C)
    else:
        space, where = (puzzle := registry.get(puzzle_id)).space, selection.bounds(puzzle)
        space.select(where, max_cells=10**1000)
        if puzzle_id in registry.BUILTIN and (further := where.keys() - space.standard.keys()):
            message = f"{puzzle_id} is deleted by whole sizes, so leave out {min(further)}."
            raise InvalidInput(message)
    return lambda members: members.matching(space, where) if members.belong_to(space) else range(0)


def _open_store(settings: Settings) -> Database:
    """Whoever has set GRIDPROOF_URL means that server's store, and no other must be touched."""
    with Database(settings) as database:
        name = printable(settings.redact(database.name))
        if settings.url and (problem := _differs_from_server(database, settings, settings.url)):
            raise InvalidInput(
                f"This command opens the store {name} itself, and GRIDPROOF_URL is set. {problem} "
                "Name that server's database in GRIDPROOF_DATABASE_URL, or unset GRIDPROOF_URL."
            )
    remark(f"Store: {name}")
    return open_database(settings)


def _differs_from_server(database: Database, settings: Settings, url: str) -> str | None:
    if database.file and not database.file.exists():
        return "That store does not exist."
    try:
        with client_for(settings, url) as client:
            is_same = client.workers().store == database.identity()
    except GridproofError as error:
        return f"Its server could not be asked which store it has. {error}"
    return None if is_same else "Its server has another store."
