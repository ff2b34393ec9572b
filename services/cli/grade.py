"""The command that grades a file of answers."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from typing import IO, Annotated, Literal

import typer

from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.reading.choices import split_columns
from gridproof.reading.text import one_line
from services.cli import following, options
from services.cli.connection import connect
from services.cli.display import Display
from services.cli.output import atomic_write
from services.cli.reports import render

app = typer.Typer(rich_markup_mode=None)


@app.command()
def grade(
    name: options.PuzzleName,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, JSON or a workbook; - for stdin.")
    ],
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    every: options.All = False,
    counted: options.Counted = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write each row's verdict, as CSV."),
    ] = None,
    marks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each student's mark, as CSV.")
    ] = None,
    as_json: options.Json = False,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADING", help="The column of a parameter or the answer. May be repeated."
        ),
    ] = None,
    name_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--name-column",
            metavar="HEADING",
            help="A column that names the students, or none. May be repeated.",
        ),
    ] = None,
    unnamed: Annotated[
        Literal["above", "apart"] | None,
        typer.Option(help="Give a row without a name the one above it, or grade it as nobody's."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The file's encoding, if it is not UTF-8.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet to grade.")
    ] = None,
    excel: Annotated[
        bool, typer.Option("--excel", help="Mark the written files as UTF-8, as Excel needs.")
    ] = False,
    labels: options.Labels = None,
    no_wait: following.NoWait = False,
    timeout: options.Timeout = None,
) -> None:
    """Grade a file of answers.

    Its columns are the puzzle's parameters, answer, and optionally the students' names. With
    --rows, --cols or --where, every student must answer every instance in that range.
    """
    required = options.selection(rows, cols, where, sample, seed, every)
    columns = split_columns(column or ())
    targets = [path for path in (output, marks) if path]
    if targets and no_wait:
        raise InvalidInput(
            "With --no-wait there is nothing to write yet. Leave out -o and --marks."
        )
    if any(_is_same(*pair) for pair in combinations([file, *targets], 2)):
        raise InvalidInput(f"-o and --marks would overwrite {file} or each other. Choose others.")
    with ExitStack() as stack:
        upload = _open_seekable(file, stack)
        grades_file, marks_file = (
            stack.enter_context(atomic_write(path, private=True)) if path else None
            for path in (output, marks)
        )
        connection = stack.enter_context(connect(workers=0 if no_wait else 1))
        wait = stack.enter_context(following.waiting(connection, timeout))
        job = connection.client.grade(
            name,
            upload,
            **required.model_dump(),
            counted=counted,
            columns=columns,
            name_columns=name_columns or (),
            unnamed=unnamed,
            encoding=encoding,
            sheet=sheet,
            filename=None if str(file) == "-" else one_line(file.name, 200) or None,
            labels=options.labels(labels),
        )
        if no_wait:
            following.detach(connection, [job], as_json)
        (job,) = wait.follow([wait.started(job)])
        if job.error_code in (InvalidInput.code, LimitExceeded.code):
            raise InvalidInput(f"Cannot grade {file}: {job.error}")
        if job.state != "succeeded":
            raise typer.Exit(following.exit_code([job]))
        report = connection.client.report(job.id)
        display = Display.from_server(connection.client, name)
        if grades_file:
            grades_file.writelines(connection.client.results(job.id, excel=excel))
        if marks_file:
            marks_file.writelines(connection.client.marks(job.id, excel=excel))
    print(report.model_dump_json(indent=2) if as_json else render(report, display))
    raise typer.Exit(following.exit_code([job]))


def _is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def _open_seekable(path: Path, stack: ExitStack) -> IO[bytes]:
    """An upload may have to be sent again, so a pipe is copied first."""
    try:
        source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    if source.seekable():
        return source
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy
