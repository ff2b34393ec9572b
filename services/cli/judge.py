"""`gridproof judge`: run someone's solution on every instance."""

import math
import os
import time
from collections.abc import Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer
from typer.core import TyperCommand

from gridproof import registry
from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.findings.judge import JudgeFindings, JudgeReport
from gridproof.findings.progress import eta_seconds
from gridproof.judge import folders, judging
from gridproof.judge.folders import Entry
from gridproof.judge.languages import is_source
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.sandbox import Unavailable
from gridproof.judge.submissions import Submission
from gridproof.judge.uploads import is_zip
from gridproof.settings.model import Settings
from services.cli import options
from services.cli.display import Display
from services.cli.reports import render
from services.cli.reports.judge import print_folder
from services.cli.terminal import print_json, printable, progress_bars, remark

app = typer.Typer(rich_markup_mode=None)

_DASHES = "gridproof.judge.dashes"
_INTERRUPTED = 130

Sandbox: TypeAlias = Annotated[
    bool | None,
    typer.Option(
        "--sandbox/--no-sandbox",
        help="Sources run in the sandbox by default. Without it, code runs as you.",
        show_default=False,
    ),
]


def _positive(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise InvalidInput(f"--time-limit must be a positive number, not {seconds:g}.")
    return seconds


TimeLimit: TypeAlias = Annotated[
    float, typer.Option(metavar="SECONDS", callback=_positive, help="CPU time for one input.")
]
MemoryLimit: TypeAlias = Annotated[
    int, typer.Option(metavar="MB", min=1, help="Peak memory for one input.")
]


class JudgeCommand(TyperCommand):
    """Records whether `--` was given, which the parser drops. After it, `./a.py` is a command."""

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
            help="A .py, .cpp, .c or .java file with a Topcoder-style class or a program, a zip "
            "archive, a folder of such submissions, or a command.",
        ),
    ],
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    all: options.All = False,
    case: Annotated[
        str | None,
        typer.Option(metavar="VALUES", help="Run one instance, given as in 3,3,1,2."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="The same as --sample 300.")] = False,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Do not stop at the first failure.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="The program answers many cases, a line for each.")
    ] = False,
    main: Annotated[
        str | None, typer.Option(metavar="FILE", help="The file in which a submission starts.")
    ] = None,
    alone: Annotated[
        bool,
        typer.Option("--alone", help="The path is one submission, without the files beside it."),
    ] = False,
    counted: options.Counted = False,
    time_limit: TimeLimit = DEFAULT_LIMITS.seconds,
    memory_limit: MemoryLimit = DEFAULT_LIMITS.megabytes,
    sandbox: Sandbox = None,
    queue: Annotated[
        bool, typer.Option("--queue", help="Judge it on the server's workers, in their sandbox.")
    ] = False,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="With --queue, only print each job's id.")
    ] = False,
    timeout: options.Timeout = None,
    labels: options.Labels = None,
    as_json: options.Json = False,
) -> None:
    """Run a solution on every instance, smallest first.

    A command after -- runs as you, with your files and your network, unless you give --sandbox.
    """
    is_command = context.meta[_DASHES]
    if len(words) > 1 and not is_command:
        raise InvalidInput("Give one source or folder, or put -- before a command and its words.")
    if queue and (is_command or sandbox is False):
        raise InvalidInput("--queue cannot run a command, or leave out the sandbox.")
    for flag, value in {"--label": labels, "--no-wait": no_wait, "--timeout": timeout}.items():
        if value and not queue:
            raise InvalidInput(f"{flag} is for a job, so it needs --queue.")
    if is_command and (main or alone):
        raise InvalidInput("--main and --alone are for a submission's files, not for a command.")
    asked = JudgeOptions(
        **dict(options.selection(rows, cols, where, sample, seed, all)),
        case=case,
        quick=quick,
        keep_going=keep_going,
        batch=batch,
        counted=counted,
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    path = Path(words[0])
    is_folder = (
        not (is_command or alone) and words[0] and folders.is_folder_of_solutions(path, main)
    )
    if not (is_command or os.path.isdir(path) or is_source(path.name) or is_zip(path.name)):  # noqa: PTH112
        raise InvalidInput(
            f"{words[0]!r} is not a .py, .cpp, .c or .java file. To run a program on this machine, "
            "put its command after --, as in: gridproof judge PUZZLE -- ./solution"
        )
    listed = folders.find_solutions(path) if is_folder else []
    entries = [Entry.in_folder(each.path, main) for each in listed] or [Entry(path, main, alone)]
    if queue:  # The client and the server's modules are slow to import.
        on_queue = import_module("services.cli.judge_on_queue")
        uploads = on_queue.Uploads(puzzle_name, asked, options.labels(labels), timeout)
        display, outcomes = uploads.submit(entries, as_json) if no_wait else uploads.judge(entries)
        interrupted = False
    else:
        plan = Plan(asked.domain(registry.get(puzzle_name), Settings.load()), asked)
        sandboxed = not is_command if sandbox is None else sandbox
        outcomes, interrupted = _judged_here([words] if is_command else entries, plan, sandboxed)
        display = Display.of(plan.puzzle)

    passed = False
    if listed:
        folder = folders.report(puzzle_name, listed, outcomes)
        print_json(folder) if as_json else print_folder(folder, display, counted_all=keep_going)
        passed = folder.verdict == "passed"
    elif outcomes:
        if not isinstance(report := outcomes[0], JudgeReport):
            raise report
        print_json(report) if as_json else print(render(report, display))
        passed = report.verdict == "passed"
    raise typer.Exit(_INTERRUPTED if interrupted else 0 if passed else 1)


def _judged_here(
    solutions: Sequence[Entry | list[str]], plan: Plan, sandboxed: bool
) -> tuple[list[folders.Judged], bool]:
    """What was judged, and whether Ctrl-C cut that short."""
    outcomes: list[folders.Judged] = []
    for solution in solutions:
        found, began = JudgeFindings(expected=plan.domain.instances), time.monotonic()
        interrupted = False
        try:
            _run(solution, plan, sandboxed, found)
        except KeyboardInterrupt:
            interrupted = True
        except (Unavailable, LimitExceeded):
            raise  # It would be the same for every other solution.
        except InvalidInput as error:
            outcomes.append(error)
            continue
        if isinstance(solution, Entry):
            words = ["--no-sandbox"] * (not sandboxed) + solution.words
        else:
            words = ["--sandbox"] * sandboxed + ["--", *solution]
        fields = plan.options.report_fields(found, plan.scope, plan.puzzle.id, words)
        outcomes.append(JudgeReport(**fields, seconds=round(time.monotonic() - began, 3)))
        if interrupted:
            return outcomes, True
    return outcomes, False


def _run(solution: Entry | list[str], plan: Plan, sandboxed: bool, found: JudgeFindings) -> None:
    """Add to `found` and show the progress, until the judging is settled."""
    judged = solution.read(plan.puzzle) if isinstance(solution, Entry) else solution
    label = printable(judged.name) if isinstance(judged, Submission) else plan.puzzle.id
    began = math.inf
    in_order = judging.findings(judged, plan, sandboxed=sandboxed, on_compile=_announce)
    with progress_bars() as bars, closing(in_order):
        for findings in in_order:
            found.merge(findings)
            if found.rejected and not plan.options.keep_going:
                break
            # The build's time says nothing of how long the cases will take.
            began = min(began, time.monotonic())
            elapsed = time.monotonic() - began
            bars.update(
                label,
                found.judged,
                found.expected,
                fraction=found.cost / max(plan.cost, 1),
                eta_seconds=eta_seconds(elapsed, found.cost, plan.cost) if elapsed > 1 else None,
                note="failures found" if found.rejected else "",
            )


def _announce(puzzle_id: str) -> None:
    remark(f"Compiling the validator for {puzzle_id}. This happens once.")
