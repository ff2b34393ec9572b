"""The command that exports stored results."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from gridproof.errors import InvalidInput
from services.cli import export_formats, options
from services.cli.connection import connect
from services.cli.output import whole_or_absent
from services.cli.terminal import printable, progress_bars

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
) -> None:
    """Export stored results, one row per instance. This never computes."""
    output = None if str(output) == "-" else output
    chosen = file_format or (output.suffix[1:].lower() if output else "")
    if chosen == "parquet" and output is None and sys.stdout.isatty():
        raise InvalidInput("Parquet is binary. Name a file with -o.")
    write, bounds = export_formats.writer(chosen), options.bounds(rows, cols)

    with (
        whole_or_absent(output) if output else nullcontext(sys.stdout.buffer) as file,
        connect() as connection,
        progress_bars() as bars,
    ):
        pieces = connection.client.export(
            name, **bounds, partial=partial, on_progress=bars.counter(printable(name))
        )
        write(pieces, file)
