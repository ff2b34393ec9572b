"""`gridproof judge`: run someone's solution on every instance."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.findings.judge_report import JudgeReport
from gridproof.judge import folders
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.judge.options import JudgeOptions
from services.cli import judge_locally, options
from services.cli.reports import render
from services.cli.reports.judge import print_folder
from services.cli.terminal import print_json

app = typer.Typer(rich_markup_mode=None)

_DASHES = "gridproof.judge.dashes"
_INTERRUPTED = 130


class JudgeCommand(TyperCommand):
    """Notes the `--` that the parser drops. It tells the command `./a.py` from the class in it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_DASHES] = "--" in args
        return super().parse_args(ctx, args)


@app.command(cls=JudgeCommand)
def judge(
    context: typer.Context,
    puzzle_name: options.PuzzleName,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE | FOLDER | -- COMMAND...",
            help="A .py, .cpp or .java file with a Topcoder-style class, a folder of them, or a "
            "command that reads the parameters on stdin and prints the answer.",
        ),
    ],
    rows: options.Rows = None,
    cols: options.Cols = None,
    case: Annotated[
        str | None, typer.Option(metavar="R,C[,r0,c0]", help="Run this one instance.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Run the edge cases and a fixed sample.")
    ] = False,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Do not stop at the first failure.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="The program answers many cases, a line for each.")
    ] = False,
    counted: options.Counted = False,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="CPU time for one case.")
    ] = DEFAULT_LIMITS.seconds,
    memory_limit: Annotated[
        int, typer.Option(metavar="MB", min=1, help="Memory for one process.")
    ] = DEFAULT_LIMITS.megabytes,
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Build and run it under bubblewrap.")
    ] = False,
    queue: Annotated[
        bool, typer.Option("--queue", help="Judge it on the server's workers, in their sandbox.")
    ] = False,
    labels: options.Labels = None,
    as_json: options.Json = False,
) -> None:
    """Run a solution on every instance, smallest first.

    Without --sandbox or --queue it runs as you, with your files and your network.
    """
    if not 0 < time_limit < math.inf:
        raise InvalidInput(f"--time-limit must be a positive number, not {time_limit:g}.")
    is_command = context.meta[_DASHES]
    if len(words) > 1 and not is_command:
        raise InvalidInput("Give one source or folder, or put -- before a command and its words.")
    if queue and is_command:
        raise InvalidInput("--queue uploads source files, so it cannot run a command.")
    if labels and not queue:
        raise InvalidInput("--label is for a job, so it needs --queue.")
    asked = JudgeOptions(
        **options.bounds(rows, cols),
        case=case,
        quick=quick,
        keep_going=keep_going,
        batch=batch,
        counted=counted,
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    listed = (
        folders.find_solutions(Path(words[0])) if not is_command and _is_folder(words[0]) else []
    )
    solutions = [words] if is_command else [each.path for each in listed] or [Path(words[0])]
    if queue:  # The client and the server's modules are slow to import.
        on_queue = import_module("services.cli.judge_on_queue")
        results = on_queue.reports(puzzle_name, solutions, asked, options.labels(labels))
    else:
        results = judge_locally.reports(registry.get(puzzle_name), solutions, asked, sandbox)
    with closing(results):
        outcomes, interrupted = _collected(results)
    if listed:
        passed = _print_folder(puzzle_name, listed, outcomes, asked, as_json)
    else:
        passed = bool(outcomes) and _print_one(outcomes[0], as_json)
    raise typer.Exit(_INTERRUPTED if interrupted else 0 if passed else 1)


def _is_folder(word: str) -> bool:
    with suppress(OSError):  # Reading it as a file will name the cause.
        return bool(word) and Path(word).is_dir()
    return False


def _collected(results: Iterator[folders.Judged]) -> tuple[list[folders.Judged], bool]:
    """What was judged, and whether Ctrl-C cut that short."""
    outcomes = []
    try:
        for outcome in results:
            outcomes.append(outcome)
    except KeyboardInterrupt:
        return outcomes, True
    return outcomes, False


def _print_one(outcome: folders.Judged, as_json: bool) -> bool:
    if not isinstance(outcome, JudgeReport):
        raise outcome
    if as_json:
        print_json(outcome.model_dump())
    else:
        print(render(outcome))
    return outcome.verdict == "passed"


def _print_folder(
    puzzle_name: str,
    listed: Sequence[folders.Listed],
    outcomes: Sequence[folders.Judged],
    asked: JudgeOptions,
    as_json: bool,
) -> bool:
    report = folders.report(puzzle_name, listed, outcomes)
    if as_json:
        print_json(report.model_dump())
    else:
        print_folder(report, counted_all=asked.keep_going)
    return report.verdict == "passed"
