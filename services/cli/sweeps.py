"""The commands that sweep whole ranges: precompute and audit. The server knows the puzzles."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from gridproof import Client, Job, registry
from gridproof.errors import ApiError, Interrupted, InvalidInput, PluginError
from gridproof.schemas.puzzles import PuzzleInfo
from gridproof.schemas.selection import Selection
from gridproof.space.values import joined
from services.cli import following, options
from services.cli.connection import connect
from services.cli.display import Display
from services.cli.reports import render
from services.cli.terminal import print_json, printable, remark

app = typer.Typer(rich_markup_mode=None)

_ADVICE = "What was verified is stored. Run the same command to go on."


@app.command()
def precompute(
    puzzles: options.PuzzleNames = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    all: options.All = False,
    force: Annotated[bool, typer.Option("--force", help="Redo what is already stored.")] = False,
    damaged: Annotated[
        bool, typer.Option("--damaged", help="Mend exactly what is known to be damaged.")
    ] = False,
    label: options.Labels = None,
    no_wait: following.NoWait = False,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Solve, verify and store a range. By default, the three standard domains."""
    selection = options.selection(rows, cols, where, sample, seed, all)
    labels = options.labels(label)
    if damaged and selection.as_query():
        raise InvalidInput("--damaged chooses the instances, so leave out any range or sample.")
    with (
        connect(workers=0 if no_wait else None) as connection,
        following.waiting(connection, timeout, _ADVICE) as wait,
    ):
        client = connection.client
        chosen, _ = _puzzles(client, puzzles or (None if damaged else list(registry.BUILTIN)))
        submit = partial(
            client.submit, **dict(selection), force=force, damaged=damaged, labels=labels
        )
        resume = None if damaged else partial(_unfinished, client, selection, force, labels)
        status = _sweep(wait, chosen, submit, resume, no_wait, as_json)
    if status == 0 and connection.is_temporary and not (as_json or damaged):
        print(_next_steps(chosen[-1]))
    raise typer.Exit(status)


@app.command()
def audit(
    puzzles: options.PuzzleNames = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    all: options.All = False,
    label: options.Labels = None,
    no_wait: following.NoWait = False,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Replay everything that is stored, or a range that ought to be."""
    selection = options.selection(rows, cols, where, sample, seed, all)
    labels = options.labels(label)
    with (
        connect(workers=0 if no_wait else None) as connection,
        following.waiting(connection, timeout, _ADVICE) as wait,
    ):
        client = connection.client
        chosen, left_out = _puzzles(client, puzzles)
        if not (puzzles or selection.as_query()):
            chosen = _with_anything_stored(client, chosen)
        submit = partial(client.audit, **dict(selection), labels=labels)
        status = _sweep(wait, chosen, submit, None, no_wait, as_json)
        for name in left_out:
            if any(job.backs_results for job in client.jobs(puzzle=name, kind="solve")):
                remark(f"The audit is incomplete: the results of {name} could not be replayed.")
                status = 1
    raise typer.Exit(status)


def _puzzles(client: Client, names: list[str] | None) -> tuple[list[PuzzleInfo], list[str]]:
    """Each named puzzle once. Without names, all that the server can use, and those it cannot."""
    if names:
        return list({puzzle.id: puzzle for puzzle in map(client.puzzle, names)}.values()), []
    listed, left_out = client.puzzles(), []
    for name in listed.unavailable:  # The list does not wait for a plug-in that is slow to load.
        try:
            listed.items.append(client.puzzle(name))
        except ApiError as error:
            if error.code != PluginError.code:
                raise
            remark(printable(f"Leaving out {name}. {error}"))
            left_out.append(name)
    return listed.items, left_out


def _with_anything_stored(client: Client, puzzles: list[PuzzleInfo]) -> list[PuzzleInfo]:
    """Leave out puzzles with no results. If that is all of them, keep all, so none can pass."""
    empty = {item.puzzle for item in client.store().items if item.is_empty}
    if not (stored := [puzzle for puzzle in puzzles if puzzle.id not in empty]):
        return puzzles
    for puzzle in puzzles:
        if puzzle.id in empty:
            count = f"{puzzle.domain.instances:,} " if puzzle.domain.instances else ""
            remark(f"{puzzle.id}: none of its {count}instances is stored.")
    return stored


def _sweep(
    wait: following.Wait,
    puzzles: Sequence[PuzzleInfo],
    submit: Callable[[str], Job],
    resume: Callable[[PuzzleInfo], Job | None] | None,
    no_wait: bool,
    as_json: bool,
) -> int:
    """Run a job for each puzzle and print the reports. `resume` may find an earlier one to join."""
    client, jobs = wait.connection.client, []
    for puzzle in puzzles:
        try:
            if resume and (earlier := resume(puzzle)):
                remark(f"{earlier.puzzle}: going on with job {earlier.id}.")
                jobs.append(earlier)
            else:
                jobs.append(wait.started(submit(puzzle.id)))
        except ApiError as error:
            if error.code != "nothing_damaged":
                _cancel(client, wait.own)  # A command that is refused leaves no job running.
                raise
    if not jobs:
        remark("No damage is known.")
    if no_wait:
        following.detach(wait.connection, jobs, as_json)
    jobs = wait.follow(jobs)
    for n, job in enumerate(jobs):
        if _was_interrupted(job):  # Ctrl-C ended another command, whose job this had joined.
            (jobs[n],) = wait.follow([wait.started(client.retry(job.id))])
    reports = [client.report(job.id) for job in jobs]

    if as_json:
        print_json(reports)
    elif reports:
        displays = {puzzle.id: Display.of(puzzle) for puzzle in puzzles}
        print("\n\n".join(render(report, displays[report.puzzle]) for report in reports))
    return following.exit_code(jobs)


def _cancel(client: Client, jobs: Sequence[Job]) -> None:
    for job in jobs:
        with suppress(ApiError):  # It has finished already.
            client.cancel(job.id)


def _unfinished(
    client: Client, selection: Selection, force: bool, labels: dict[str, str], puzzle: PuzzleInfo
) -> Job | None:
    """The puzzle's latest solve job, if it is this very sweep and has not been completed."""
    job = next(client.jobs(puzzle=puzzle.id, kind="solve"), None)
    # A job does not tell which sample it has, nor whether it has one until it is planned.
    if job is None or job.sampled or not job.total or selection.sample:
        return None
    if job.instance or job.damaged or (job.force, job.labels) != (force, labels):
        return None
    rows = "R" if "R" in puzzle.parameters or not puzzle.domain.R else "N"  # N is a square's side.
    sides = {name: bounds for name, bounds in ((rows, selection.R), ("C", selection.C)) if bounds}
    if puzzle.domain.where | job.where != puzzle.domain.where | joined(sides, selection.where):
        return None
    if force and _was_interrupted(job):  # A new forced job would start from the top.
        return client.retry(job.id)
    return None if job.finished else job


def _was_interrupted(job: Job) -> bool:
    """Whether Ctrl-C or a timeout cancelled it. A job that an operator cancelled stays so."""
    return (job.state, job.error_code) == ("cancelled", Interrupted.code)


def _next_steps(puzzle: PuzzleInfo) -> str:
    on_path = shutil.which("gridproof") == sys.argv[0]
    program = "gridproof" if on_path else shlex.quote(os.path.relpath(sys.argv[0]))
    numbers = " ".join(map(str, puzzle.example.values()))
    show = puzzle.picture != "none"
    steps = {f"answer {puzzle.id} {numbers}{' --show' * show}": "see an answer"} if numbers else {}
    steps |= {"up": "start the API and the dashboard", "--help": "see what else there is"}
    width = max(map(len, steps))
    lines = [f"  {program} {words:<{width}}  # {purpose}" for words, purpose in steps.items()]
    return "\n".join(["", "Try next:", *lines])
