"""The commands that sweep whole domains: precompute and audit."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from gridproof import Job, registry
from gridproof.domain import Domain
from gridproof.errors import ApiError, Interrupted, InvalidInput, PluginError
from gridproof.schemas.selection import Selection
from gridproof.settings import Settings
from services.cli import following, options
from services.cli.connection import Connection, connect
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
        bool, typer.Option("--damaged", help="Mend exactly what audits have found damaged.")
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
    domains = _domains(puzzles or (_loadable() if damaged else list(registry.BUILTIN)), selection)
    with (
        connect(workers=0 if no_wait else None) as connection,
        following.waiting(connection, timeout, _ADVICE) as wait,
    ):
        if damaged:
            to_mend = {item.puzzle for item in connection.client.store().items if item.has_damage}
            if not (domains := [domain for domain in domains if domain.puzzle.id in to_mend]):
                remark("No audit has found any damage.")
        submit = partial(
            connection.client.submit, **dict(selection), force=force, damaged=damaged, labels=labels
        )
        resume = None if damaged else partial(_unfinished, connection, force, labels)
        status = _sweep(wait, domains, submit, resume, no_wait, as_json)
    if status == 0 and connection.is_temporary and not (as_json or damaged):
        print(_next_steps(domains[-1]))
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
    domains = _domains(puzzles or _loadable(), selection)
    with (
        connect(workers=0 if no_wait else None) as connection,
        following.waiting(connection, timeout, _ADVICE) as wait,
    ):
        if not (puzzles or selection.as_query()):
            domains = _with_anything_stored(connection, domains)
        submit = partial(connection.client.audit, **dict(selection), labels=labels)
        raise typer.Exit(_sweep(wait, domains, submit, None, no_wait, as_json))


def _loadable() -> list[str]:
    found = []
    for puzzle_id in registry.ids():
        try:
            found.append(registry.get(puzzle_id).id)
        except PluginError as error:
            remark(f"Leaving out {puzzle_id}. {printable(str(error))}")
    return found


def _domains(names: list[str], selection: Selection) -> list[Domain]:
    settings, ids = Settings.load(), dict.fromkeys(map(registry.resolve, names))
    return [selection.domain(registry.get(puzzle_id), settings) for puzzle_id in ids]


def _with_anything_stored(connection: Connection, domains: list[Domain]) -> list[Domain]:
    """Leave out puzzles with no results. If that is all of them, keep all, so none can pass."""
    empty = {item.puzzle for item in connection.client.store().items if item.is_empty}
    if not (stored := [domain for domain in domains if domain.puzzle.id not in empty]):
        return domains
    for domain in domains:
        if domain.puzzle.id in empty:
            count = f"{domain.extent.instances:,} " if domain.extent else ""
            remark(f"{domain.puzzle.id}: none of its {count}instances is stored.")
    return stored


def _sweep(
    wait: following.Wait,
    domains: Sequence[Domain],
    submit: Callable[[str], Job],
    resume: Callable[[Domain], Job | None] | None,
    no_wait: bool,
    as_json: bool,
) -> int:
    """Run a job for each domain and print the reports. `resume` may find an earlier one to join."""
    connection, jobs = wait.connection, []
    for domain in domains:
        try:
            if resume and (earlier := resume(domain)):
                remark(f"{earlier.puzzle}: going on with job {earlier.id}.")
                jobs.append(earlier)
            else:
                jobs.append(wait.started(submit(domain.puzzle.id)))
        except ApiError as error:
            if error.code != "nothing_damaged":
                _cancel(connection, wait.own)  # all of the command, or none of it
                raise
            remark(printable(str(error)))
    if no_wait:
        following.detach(connection, jobs, as_json)
    jobs = wait.follow(jobs)
    for n, job in enumerate(jobs):
        if _was_interrupted(job):  # Ctrl-C ended another command, whose job this had joined.
            (jobs[n],) = wait.follow([wait.started(connection.client.retry(job.id))])
    reports = [connection.client.report(job.id) for job in jobs]

    if as_json:
        print_json(reports)
    elif reports:
        print("\n\n".join(map(render, reports)))
    return following.exit_code(jobs)


def _cancel(connection: Connection, jobs: Sequence[Job]) -> None:
    for job in jobs:
        with suppress(ApiError):  # it has finished already
            connection.client.cancel(job.id)


def _unfinished(
    connection: Connection, force: bool, labels: dict[str, str], domain: Domain
) -> Job | None:
    """The puzzle's latest solve job, if it is this very sweep and has not been completed."""
    job = next(connection.client.jobs(puzzle=domain.puzzle.id, kind="solve"), None)
    if job is None or job.sampled or job.instance or job.damaged or domain.sampled:
        return None  # A job does not tell which sample it has.
    if (job.where, job.force, job.labels) != (domain.where, force, labels):
        return None
    if force and _was_interrupted(job):  # a new forced job would start from the top
        return connection.client.retry(job.id)
    return None if job.finished else job


def _was_interrupted(job: Job) -> bool:
    """Whether Ctrl-C cancelled it. A job that an operator cancelled stays so."""
    return (job.state, job.error_code) == ("cancelled", Interrupted.code)


def _next_steps(domain: Domain) -> str:
    on_path = shutil.which("gridproof") == sys.argv[0]
    program = "gridproof" if on_path else shlex.quote(os.path.relpath(sys.argv[0]))
    numbers = " ".join(map(str, domain.example().values()))
    show = domain.puzzle.picture != "none"
    steps = {
        f"answer {domain.puzzle.id} {numbers}{' --show' * show}": "see an answer",
        "up": "start the API and the dashboard",
        "--help": "see what else there is",
    }
    width = max(map(len, steps))
    lines = [f"  {program} {words:<{width}}  # {purpose}" for words, purpose in steps.items()]
    return "\n".join(["", "Try next:", *lines])
