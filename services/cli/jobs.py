"""The commands about jobs: list, show, watch, cancel, retry and report."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Literal

import typer

from gridproof import Job
from services.cli import following, options
from services.cli.connection import Connection, connect
from services.cli.reports import render
from services.cli.tables import print_table
from services.cli.terminal import print_json, printable, remark

app = typer.Typer(rich_markup_mode=None)
jobs = typer.Typer(rich_markup_mode=None)
app.add_typer(jobs, name="jobs")

_COLUMNS = (
    "JOB",
    "KIND",
    "PUZZLE",
    "R",
    "C",
    "STATE",
    "VERDICT",
    "DONE",
    "CREATED",
    "BY",
    "LABELS",
)


@jobs.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: options.Json = False) -> None:
    """List, watch, cancel and retry jobs."""
    if context.invoked_subcommand is None:
        list_jobs(as_json=as_json)


@jobs.command("list")
def list_jobs(
    state: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        typer.Option(help="Only jobs in this state."),
    ] = None,
    verdict: Annotated[
        Literal["passed", "failed", "incomplete"] | None,
        typer.Option(help="Only jobs that ran to their end with this verdict."),
    ] = None,
    label: options.Labels = None,
    submitted_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="A token's name.")
    ] = None,
    since: Annotated[datetime | None, typer.Option(help="Created from this local time on.")] = None,
    until: Annotated[datetime | None, typer.Option(help="Created before this local time.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="At most this many.")] = 20,
    as_json: options.Json = False,
) -> None:
    """List jobs, newest first."""
    with connect() as connection:
        matching = connection.client.jobs(
            kind="any",
            state=state,
            verdict=verdict,
            labels=options.labels(label),
            submitted_by=submitted_by,
            since=since and since.astimezone(),
            until=until and until.astimezone(),
        )
        found = list(islice(matching, limit))
    if as_json:
        print_json([job.model_dump(mode="json") for job in found])
    elif found:
        print_table(_COLUMNS, map(_cells, found))
    else:
        remark("No jobs.")


@jobs.command()
def show(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Show one job."""
    with connect() as connection:
        _print_job(connection.client.job(job_id), as_json)


@jobs.command()
def watch(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Follow a job until it ends."""
    with connect(workers=None) as connection:
        _follow(connection, connection.client.job(job_id), as_json)


@jobs.command()
def cancel(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Stop a job. What it has stored stays."""
    with connect() as connection:
        _print_job(connection.client.cancel(job_id), as_json)


@jobs.command()
def retry(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Go on with a failed or cancelled job, and follow it until it ends."""
    with connect(workers=None) as connection:
        _follow(connection, connection.client.retry(job_id), as_json)


@app.command()
def report(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Show what a job found."""
    with connect() as connection:
        found = connection.client.report(job_id)
    print(found.model_dump_json(indent=2) if as_json else render(found))
    raise typer.Exit(0 if found.verdict == "passed" else 1)


def _follow(connection: Connection, job: Job, as_json: bool) -> None:
    with following.interruptible(connection, own=[]):
        (job,) = following.follow(connection, [job])
    _print_job(job, as_json)
    raise typer.Exit(following.exit_code([job]))


def _print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print(job.model_dump_json(indent=2))
        return
    print_table(_COLUMNS, [_cells(job)])
    if note := job.error or (job.waiting and job.waiting.message):
        print(printable(note))


def _cells(job: Job) -> tuple[str, ...]:
    R, C = ("-".join(map(str, dict.fromkeys(side))) if side else "-" for side in (job.R, job.C))
    done, created = f"{job.done:,}/{job.total:,}", f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
    labels = " ".join(f"{key}={value}" for key, value in job.labels.items())
    outcome = (job.state, job.verdict or "-", done)
    return job.id, job.kind, job.puzzle, R, C, *outcome, created, job.submitted_by or "-", labels
