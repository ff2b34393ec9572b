"""The command that exports stored results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Annotated, Literal

import typer

from db.results.rows import Rows
from gridproof.errors import InvalidInput
from services.cli import options
from services.cli.export_rows import rows_of
from services.cli.output import whole_or_absent
from services.cli.terminal import printable, progress_bars
from services.export import text
from services.export.selection import MAX_SAMPLE, MAX_SEED

app = typer.Typer(rich_markup_mode=None)


@app.command()
def export(
    name: options.PuzzleName,
    file_format: Annotated[
        Literal["jsonl", "csv", "parquet"] | None,
        typer.Option("--format", help="Default: by the output's extension, or else jsonl."),
    ] = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Export what is verified of an incomplete range.")
    ] = False,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,…",
            help="Of the parameters, solvable, answer, solutions, certificate, explanation, "
            "method, solver_version, validator_version, job and verified_at.",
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
    chosen = file_format or (output.suffix[1:].lower() if output else "")
    if chosen == "parquet" and output is None and sys.stdout.isatty():
        raise InvalidInput("Parquet is binary. Name a file with -o.")
    write, bounds = _writer(chosen), options.bounds(rows, cols)
    selection = {
        "partial": partial,
        "columns": None if columns is None else columns.split(","),
        "answer": not no_answer,
        "sample": sample,
        "seed": seed,
    }
    with (
        whole_or_absent(output) if output else nullcontext(sys.stdout.buffer) as file,
        progress_bars() as bars,
        closing(rows_of(name, bounds, selection, bars.counter(printable(name)))) as pieces,
    ):
        write(pieces, file)


def _writer(file_format: str) -> Callable[[Iterator[Rows], IO[bytes]], None]:
    if file_format != "parquet":
        return _write_csv if file_format == "csv" else _write_json_lines
    if find_spec("pyarrow") is None:
        raise InvalidInput("Parquet needs pyarrow. Install gridproof with its [parquet] extra.")

    from services.export import parquet

    return parquet.write


def _write_json_lines(pieces: Iterable[Rows], file: IO[bytes]) -> None:
    for rows in pieces:
        file.writelines(text.json_lines(rows))


def _write_csv(pieces: Iterable[Rows], file: IO[bytes]) -> None:
    for n, rows in enumerate(pieces):
        if n == 0:
            file.write(text.csv_header(rows))
        file.writelines(text.csv_lines(rows))
