"""The command that grades a file of answers."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from gridproof.errors import InvalidInput
from services.cli import following, options
from services.cli.connection import connect
from services.cli.output import whole_or_absent
from services.cli.reports import render

app = typer.Typer(rich_markup_mode=None)


@app.command()
def grade(
    name: options.PuzzleName,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON or JSON Lines; - for stdin.")
    ],
    rows: options.Rows = None,
    cols: options.Cols = None,
    counted: options.Counted = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write each row's verdict, as CSV."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Grade a file of answers.

    Its columns are R, C, (r0, c0,) answer and optionally name. With --rows or --cols, every
    instance in that range is required.
    """
    required = options.bounds(rows, cols)
    if output and output.exists() and file.exists() and output.samefile(file):
        raise InvalidInput(f"The results would overwrite {file}. Choose another --output.")
    with ExitStack() as stack:
        upload = stack.enter_context(_seekable(file))
        results = stack.enter_context(whole_or_absent(output)) if output else None
        connection = stack.enter_context(connect(workers=1))
        job = connection.client.grade(name, upload, **required, counted=counted)
        with following.interruptible(connection, [job]):
            (job,) = following.follow(connection, [job])
        if job.error_code == InvalidInput.code:
            raise InvalidInput(f"Cannot grade {file}: {job.error}")
        if job.state != "succeeded":
            raise typer.Exit(following.exit_code([job]))
        report = connection.client.report(job.id)
        if results:
            results.writelines(connection.client.results(job.id))
    print(report.model_dump_json(indent=2) if as_json else render(report))
    raise typer.Exit(following.exit_code([job]))


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    """An upload may have to be sent again, so a pipe is copied first."""
    with ExitStack() as stack:
        try:
            source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
        if source.seekable():
            yield source
        else:
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            yield copy
