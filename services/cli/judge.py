"""`gridproof judge`: run someone's solution on this machine, on every instance."""

import math
import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.findings.findings import Findings
from gridproof.findings.progress import eta_seconds
from gridproof.judge.judging import Judging, Submission
from gridproof.judge.limits import DEFAULT_LIMITS, Limits
from gridproof.judge.plan import Plan
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from gridproof.space import Domain, Params
from services.cli import options
from services.cli.reports import render
from services.cli.terminal import print_json, progress_bars, remark

app = typer.Typer(rich_markup_mode=None, add_completion=False)

_DASHES = "gridproof.judge.dashes"
_PROGRESS_SECONDS = 0.1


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
            metavar="SOURCE | -- COMMAND...",
            help="A .py or .cpp file with a Topcoder-style class, or a command that reads the "
            "parameters on stdin and prints the answer.",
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
        bool, typer.Option("--batch", help="The command answers many cases, a line for each.")
    ] = False,
    counted: options.Counted = False,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="CPU time for one case.")
    ] = DEFAULT_LIMITS.seconds,
    memory_limit: Annotated[
        int, typer.Option(metavar="MB", min=1, help="Memory for one process.")
    ] = DEFAULT_LIMITS.megabytes,
    as_json: options.Json = False,
) -> None:
    """Run a solution on every instance, smallest first. It runs as you: this is no sandbox."""
    if not 0 < time_limit < math.inf:
        raise InvalidInput(f"--time-limit must be a positive number, not {time_limit:g}.")
    program = words if context.meta[_DASHES] else _source(words, batch or counted)
    limits = Limits(time_limit, memory_limit)
    puzzle = registry.get(puzzle_name)
    plan = _plan(puzzle, rows, cols, case, quick)

    def reproduce(params: Params | None) -> str:
        whole = _flags(rows=rows, cols=cols, case=case, quick=quick, keep_going=keep_going)
        selection = _flags(case=",".join(map(str, params.values()))) if params else whole
        terms = _flags(
            batch=batch,
            counted=counted,
            time_limit=time_limit != DEFAULT_LIMITS.seconds and f"{time_limit:g}",
            memory_limit=memory_limit != DEFAULT_LIMITS.megabytes and str(memory_limit),
        )
        solution = ["--", *words] if context.meta[_DASHES] else words
        return shlex.join(["gridproof", "judge", puzzle.id, *selection, *terms, *solution])

    judging = Judging(Submission(program, limits, batch=batch, counted=counted), plan)
    interrupted = False
    try:
        with _progress(plan) as on_progress:
            judging.run(keep_going=keep_going, on_progress=on_progress, on_compile=_announce)
    except KeyboardInterrupt:
        interrupted = True

    report = judging.report(reproduce)
    if as_json:
        print_json(report.model_dump())
    else:
        print(render(report))
    raise typer.Exit(130 if interrupted else 0 if report.verdict == "passed" else 1)


def _announce(puzzle_id: str) -> None:
    remark(f"Compiling the validator for {puzzle_id}. This happens once.")


def _source(words: list[str], has_command_flags: bool) -> Path:
    if len(words) > 1:
        raise InvalidInput("Give one source file, or put -- before a command and its arguments.")
    if has_command_flags:
        raise InvalidInput("--batch and --counted are for a command, which goes after --.")
    return Path(words[0])


def _plan(
    puzzle: Puzzle, rows: str | None, cols: str | None, case: str | None, quick: bool
) -> Plan:
    max_cells = Settings.load().max_cells
    if case is None:
        domain = Domain.checked(puzzle, **options.bounds(rows, cols), max_cells=max_cells)
        return Plan.quick(domain) if quick else Plan.complete(domain)
    if rows or cols or quick:
        raise InvalidInput("--case names one instance, so leave out --rows, --cols and --quick.")
    return Plan.single(puzzle, options.instance(puzzle, re.findall(r"[^\s,]+", case), max_cells))


def _flags(**values: str | bool | None) -> list[str]:
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        words += [] if not value else [flag] if value is True else [flag, value]
    return words


@contextmanager
def _progress(plan: Plan) -> Iterator[Callable[[Findings], None]]:
    instances, cost = plan.instances, plan.cost
    began, shown = math.inf, -math.inf

    def show(findings: Findings) -> None:
        nonlocal began, shown
        now, judged, cost_done = (
            time.monotonic(),
            findings.totals["judged"],
            findings.totals["cost"],
        )
        if now - shown < _PROGRESS_SECONDS and judged < instances:
            return
        began, shown = min(began, now), now
        bars.update(
            plan.domain.puzzle.id,
            judged,
            instances,
            fraction=cost_done / cost,
            eta_seconds=eta_seconds(now - began, cost_done, cost) if now - began > 1 else None,
            note="failures found" if findings.rejected else "",
        )

    with progress_bars() as bars:
        yield show
