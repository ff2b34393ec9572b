"""The commands that sweep whole domains: precompute and audit."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from gridproof import Job, registry
from gridproof.errors import ApiError, PluginError
from gridproof.settings import Settings
from gridproof.space import Domain, instance_at
from services.cli import following, options
from services.cli.connection import Connection, connect
from services.cli.reports import render
from services.cli.terminal import print_json, printable, remark

app = typer.Typer(rich_markup_mode=None)


@app.command()
def precompute(
    puzzles: options.PuzzleNames = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    force: Annotated[bool, typer.Option("--force", help="Redo what is already stored.")] = False,
    as_json: options.Json = False,
) -> None:
    """Solve, verify and store a range. By default, the three standard domains."""
    domains = _domains(puzzles or list(registry.BUILTIN), rows, cols)

    def start(connection: Connection, domain: Domain) -> Job:
        return connection.client.submit(domain.puzzle.id, **domain.bounds, force=force)

    status = _sweep(domains, start, as_json, resume=lambda job: job.force == force)
    if status == 0 and not as_json:
        print(_next_steps(domains[-1]))
    raise typer.Exit(status)


@app.command()
def audit(
    puzzles: options.PuzzleNames = None,
    rows: options.Rows = None,
    cols: options.Cols = None,
    as_json: options.Json = False,
) -> None:
    """Replay everything that is stored, or a range that ought to be."""

    def start(connection: Connection, domain: Domain) -> Job:
        return connection.client.audit(domain.puzzle.id, **(domain.bounds if rows or cols else {}))

    domains = _domains(puzzles or list(filter(_loads, registry.ids())), rows, cols)
    raise typer.Exit(_sweep(domains, start, as_json, resume=lambda job: False))


def _loads(puzzle_id: str) -> bool:
    try:
        registry.get(puzzle_id)
    except PluginError as error:
        remark(f"Leaving out {puzzle_id}. {printable(str(error))}")
        return False
    return True


def _domains(names: list[str], rows: str | None, cols: str | None) -> list[Domain]:
    bounds, max_cells = options.bounds(rows, cols), Settings.load().max_cells
    puzzles = map(registry.get, dict.fromkeys(map(registry.resolve, names)))
    return [Domain.checked(puzzle, **bounds, max_cells=max_cells) for puzzle in puzzles]


def _sweep(
    domains: list[Domain],
    start: Callable[[Connection, Domain], Job],
    as_json: bool,
    resume: Callable[[Job], bool],
) -> int:
    jobs: list[Job] = []
    own: list[Job] = []
    advice = "What was verified is stored. Run the same command to go on."
    with connect(workers=None) as connection, following.interruptible(connection, own, advice):
        client = connection.client
        try:
            for domain in domains:
                if earlier := _unfinished(connection, domain, resume):
                    remark(f"{earlier.puzzle}: going on with job {earlier.id}.")
                else:
                    own.append(start(connection, domain))
                jobs.append(earlier or own[-1])
        except ApiError:
            following.cancel_all(connection, own)  # all of the command, or none of it
            raise
        jobs = following.follow(connection, jobs)
        for n, domain in enumerate(domains):
            if jobs[n].state == "cancelled" and jobs[n].id not in {job.id for job in own}:
                own.append(
                    start(connection, domain)
                )  # the command that we had joined was interrupted
                (jobs[n],) = following.follow(connection, own[-1:])
        reports = [client.report(job.id) for job in jobs]

    if as_json:
        print_json([report.model_dump(mode="json") for report in reports])
    else:
        print("\n\n".join(map(render, reports)))
    return following.exit_code(jobs)


def _unfinished(
    connection: Connection, domain: Domain, resume: Callable[[Job], bool]
) -> Job | None:
    """The puzzle's latest solve job, if it is this very sweep and has not been completed."""
    job = next(connection.client.jobs(puzzle=domain.puzzle.id, kind="solve"), None)
    if job is None or not resume(job):
        return None
    if ({"R": job.R, "C": job.C}, job.total) != (domain.bounds, domain.instances):
        return None
    if job.state == "cancelled" and job.force:  # a new forced job would start from the top
        return connection.client.retry(job.id)
    return None if job.finished else job


def _next_steps(domain: Domain) -> str:
    on_path = shutil.which("gridproof") == sys.argv[0]
    program = "gridproof" if on_path else shlex.quote(os.path.relpath(sys.argv[0]))
    R, C = (min(side, key=lambda n: abs(n - 5)) for side in (domain.rows, domain.cols))
    numbers = " ".join(map(str, instance_at(domain.puzzle, R, C, R * C // 2).values()))
    steps = {
        f"answer {domain.puzzle.id} {numbers} --show": "draw a stored answer",
        "up": "start the API and the dashboard",
        "--help": "see what else there is",
    }
    width = max(map(len, steps))
    lines = [f"  {program} {words:<{width}}  # {purpose}" for words, purpose in steps.items()]
    return "\n".join(["", "Try next:", *lines])
