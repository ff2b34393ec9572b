"""The command that exports stored results, from a server or else from the store itself."""

import functools
import gzip
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import typer
import zstandard

from db.migrate import open_database
from gridproof import registry
from gridproof.domain import MAX_SAMPLE
from gridproof.errors import InvalidInput, excerpt
from gridproof.settings.model import Settings
from services.cli import options
from services.cli.connection import connect, server_url
from services.cli.output import atomic_write
from services.cli.terminal import printable, progress_bars
from services.export import text
from services.export.rows import DETAILS, MAX_SEED, Columns, Export, Rows

app = typer.Typer(rich_markup_mode=None)

FileFormat: TypeAlias = Literal["jsonl", "csv", "parquet"]
Progress: TypeAlias = Callable[[int, int], object]

_ENDINGS: dict[str, FileFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
}
_COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    # Without a name and a time in its header, the same rows give the same file.
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0),
    ".zst": lambda file: io.BufferedWriter(zstandard.open(file, "wb", closefd=False)),
}
_PARQUET = "services.export.parquet"  # It needs the optional pyarrow.
_PIECE_ROWS, _PIECE_NUMBERS = 2**16, 2**21


@app.command()
def export(
    name: options.PuzzleName,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Such as a.jsonl, a.csv, a.parquet, a.csv.gz or a.jsonl.zst. Default: stdout.",
        ),
    ] = None,
    file_format: Annotated[
        FileFormat | None, typer.Option("--format", help="Default: by the file's ending, or jsonl.")
    ] = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    solvable: options.Solvable = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Export what is verified of an incomplete range.")
    ] = False,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,…", help=f"Of the parameters, solvable, answer, {', '.join(DETAILS)}."
        ),
    ] = None,
    no_answer: Annotated[bool, typer.Option("--no-answer", help="Leave the answers out.")] = False,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MAX_SAMPLE, help="Draw so many rows.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=MAX_SEED, help="Of the sample. Default: 0.")
    ] = None,
) -> None:
    """Export stored results, one row per instance. This never computes."""
    output = None if str(output) == "-" else output
    file_format = _checked_format(output, file_format)
    selection, settings = options.selection(rows, cols, where), Settings.load()
    choices: dict[str, Any] = {
        "solvable": solvable,
        "partial": partial,
        "columns": None if columns is None else columns.split(","),
        "answer": not no_answer,
        "sample": sample,
        "seed": seed,
    }
    with ExitStack() as opened:
        file = opened.enter_context(atomic_write(output)) if output else sys.stdout.buffer
        if compressor := output and _COMPRESSORS.get(output.suffix.lower()):
            file = opened.enter_context(compressor(file))
        progress = opened.enter_context(progress_bars()).counter(printable(name))
        if server_url(settings):
            client = opened.enter_context(connect()).client
            choices |= dict(selection, sample=sample, seed=seed, on_progress=progress)
            file.writelines(
                _download(functools.partial(client.export, name, **choices), file_format)
            )
        else:
            domain = selection.domain(registry.get(name), settings)
            database = opened.enter_context(open_database(settings))
            file.writelines(_encode(Export(database, domain, **choices), file_format, progress))


def _checked_format(output: Path | None, chosen: FileFormat | None) -> FileFormat:
    ending = output.suffix.lower() if output else ""
    is_compressed = ending in _COMPRESSORS
    if output and is_compressed:
        ending = Path(output.stem).suffix.lower()
    if output and output.suffix and not (chosen or ending in _ENDINGS):
        raise InvalidInput(
            f"The ending of {excerpt(output.name)} names no format. Use .parquet, or .jsonl or "
            ".csv with an optional .gz or .zst. With --format, a file may have any name."
        )
    chosen = chosen or _ENDINGS.get(ending, "jsonl")
    if chosen == "parquet":
        if is_compressed:
            raise InvalidInput("Parquet is compressed already. End the file's name with .parquet.")
        if output is None and sys.stdout.isatty():
            raise InvalidInput("Parquet is binary. Name a file with -o.")
        if find_spec("pyarrow") is None:
            raise InvalidInput("Parquet needs pyarrow. Install gridproof with its [parquet] extra.")
    return chosen


def _encode(table: Export, file_format: FileFormat, progress: Progress) -> Iterator[bytes]:
    def pieces() -> Iterator[Rows]:
        for rows in table.rows(_PIECE_ROWS, _PIECE_NUMBERS):
            yield rows
            progress(table.done, table.total)

    if file_format == "parquet":
        yield from import_module(_PARQUET).encode(table.columns, pieces())
    else:
        yield text.header(table.columns, file_format)
        for rows in pieces():
            yield from text.lines(rows, file_format)


def _download(request: Callable[..., Iterator[bytes]], file_format: FileFormat) -> Iterator[bytes]:
    """A server sends only text, so Parquet is made of its JSON Lines."""
    if file_format == "parquet":
        columns: Columns = {}
        pieces = request(on_columns=columns.update)
        first = list(islice(pieces, 1))  # By now the columns are known.
        yield from import_module(_PARQUET).encode(columns, chain(first, pieces))
    else:
        yield from request(format=file_format)
