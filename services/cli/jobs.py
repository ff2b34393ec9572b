"""The commands about jobs: list, show, watch, cancel, retry, dismiss, delete and report."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
from inspect import Signature, signature
from itertools import islice
from typing import Annotated, Any, NoReturn, TypeAlias

import typer
from typer import Option

from gridproof import Job
from gridproof.client.queries import JobFilter
from gridproof.errors import InvalidInput
from gridproof.findings.findings import Outcome
from gridproof.judge.workspace import require_sandbox
from gridproof.schemas.queue import ChangedJobs
from gridproof.schemas.resources import JobKind, JobState
from gridproof.space.values import write_range
from services.cli import following, options
from services.cli.connection import connect
from services.cli.display import Display
from services.cli.reports import render
from services.cli.terminal import print_json, print_list, printable, remark

app = typer.Typer(rich_markup_mode=None)
jobs = typer.Typer(rich_markup_mode=None)
app.add_typer(jobs, name="jobs")

JobOrFilters: TypeAlias = Annotated[
    str | None, typer.Argument(metavar="JOB", help="A job's id. Without one, give filters.")
]


def _filters(
    state: Annotated[JobState | None, Option(help="Only jobs in this state.")] = None,
    kind: Annotated[JobKind | None, Option(help="Only jobs of this kind.")] = None,
    puzzle: Annotated[str | None, Option(help="Only jobs for this puzzle.")] = None,
    verdict: Annotated[Outcome | None, Option(help="Only jobs that ended with this.")] = None,
    label: options.Labels = None,
    submitted_by: Annotated[str | None, Option(metavar="NAME", help="A token's name.")] = None,
    since: Annotated[datetime | None, Option(help="Created from this local time on.")] = None,
    until: Annotated[datetime | None, Option(help="Created before this local time.")] = None,
) -> JobFilter:
    return JobFilter(
        state=state,
        kind=kind,
        puzzle=puzzle,
        verdict=verdict,
        labels=options.labels(label),
        submitted_by=submitted_by,
        since=since and since.astimezone(),
        until=until and until.astimezone(),
    )


def _takes_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's signature, so put the options of `_filters` in place of `filters`."""
    shared, (_, *own) = signature(_filters).parameters, signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(_filters(**{name: given.pop(name) for name in shared if name in given}), **given)

    run.__signature__ = Signature([*shared.values(), *own])  # type: ignore[attr-defined]
    run.__annotations__ = _filters.__annotations__ | command.__annotations__
    return run


@jobs.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: options.Json = False) -> None:
    """List, watch, cancel, retry and delete jobs."""
    if context.invoked_subcommand is None:
        list_jobs(as_json=as_json)


@jobs.command("list")
@_takes_filters
def list_jobs(
    filters: JobFilter,
    limit: Annotated[int, Option(min=1, max=10**9, help="At most this many.")] = 20,
    as_json: options.Json = False,
) -> None:
    """List jobs, newest first."""
    with connect() as connection:
        _print(list(islice(connection.client.jobs(**filters), limit)), as_json)


@jobs.command()
def show(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Show one job."""
    with connect() as connection:
        _print(connection.client.job(job_id), as_json)


@jobs.command()
def watch(
    job_ids: Annotated[list[str], typer.Argument(metavar="JOB...", help="Jobs' ids.")],
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Follow jobs until they end. The exit status is 0 only if all of them pass."""
    with connect() as connection, following.waiting(connection, timeout) as wait:
        ended = _follow(wait, list(map(connection.client.job, job_ids)))
    _print(ended[0] if len(ended) == 1 else ended, as_json)
    raise typer.Exit(following.exit_code(ended))


@jobs.command()
@_takes_filters
def cancel(filters: JobFilter, job_id: JobOrFilters = None, as_json: options.Json = False) -> None:
    """Stop a job, or every open job that matches. What they have stored stays."""
    _require_id_or_filters(job_id, filters)
    with connect() as connection:
        if job_id:
            _print(connection.client.cancel(job_id), as_json)
        else:
            changed = connection.client.cancel_all(**filters)
            _print(changed.items, as_json)
            raise typer.Exit(_report_refusals(changed))


@jobs.command()
@_takes_filters
def retry(
    filters: JobFilter,
    job_id: JobOrFilters = None,
    no_wait: following.NoWait = False,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a failed or cancelled job, or with every one that matches, and follow them."""
    _require_id_or_filters(job_id, filters)
    with connect() as connection, following.waiting(connection, timeout) as wait:
        if job_id:
            changed = ChangedJobs(items=[connection.client.retry(job_id)], refused={})
        else:
            changed = connection.client.retry_all(**filters)
        status = _report_refusals(changed)
        if no_wait:
            following.detach(connection, changed.items, as_json, status)
        ended = _follow(wait, changed.items)
    _print(ended[0] if job_id else ended, as_json)
    raise typer.Exit(following.exit_code(ended) or status)


@jobs.command()
def dismiss(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Say that a job which failed or did not pass needs no more attention."""
    with connect() as connection:
        _print(connection.client.dismiss(job_id), as_json)


@jobs.command()
def delete(job_id: options.JobId, as_json: options.Json = False) -> None:
    """Delete a finished job, with its upload and its report."""
    with connect() as connection:
        connection.client.delete(job_id)
    if as_json:
        print_json({"deleted": job_id})
    else:
        print(f"Deleted job {job_id}.")


@app.command()
def report(job_id: options.JobId, as_json: options.Json = False) -> NoReturn:
    """Show what a job found."""
    with connect() as connection:
        found = connection.client.report(job_id)
        if as_json:
            print(found.model_dump_json(indent=2))
        else:
            print(render(found, Display.from_server(connection.client, found.puzzle)))
    raise typer.Exit(0 if found.verdict == "passed" else 1)


def _require_id_or_filters(job_id: str | None, filters: JobFilter) -> None:
    if job_id == "" or bool(job_id) == any(value not in (None, {}) for value in filters.values()):
        raise InvalidInput("Give either a job's id, or filters such as --state or --label.")


def _report_refusals(changed: ChangedJobs) -> int:
    """Return the exit status."""
    for job_id, reason in changed.refused.items():
        remark(f"Job {job_id} is unchanged. {printable(reason.message)}")
    return int(bool(changed.refused))


def _follow(wait: following.Wait, followed: Sequence[Job]) -> list[Job]:
    kinds = {job.kind for job in followed if not job.finished}
    if kinds and wait.connection.is_temporary:
        if "judge" in kinds:
            require_sandbox()
        wait.connection.start_workers(judge="judge" in kinds)
    return wait.follow(followed)


def _print(found: Job | Sequence[Job], as_json: bool) -> None:
    """A job that is shown alone also says why it waits or has failed."""
    if not isinstance(found, Job):
        print_list(found, as_json, _cells, "No jobs.")
    elif as_json:
        print_json(found)
    else:
        _print([found], as_json)
        if note := found.error or (found.waiting and found.waiting.message):
            print(printable(note))


def _cells(job: Job) -> dict[str, object]:
    bounds = [f"{name}={write_range(ends)}" for name, ends in job.where.items()]
    return {
        "JOB": job.id,
        "KIND": job.kind,
        "PUZZLE": job.puzzle,
        "RANGE": " ".join(bounds) or None,
        "STATE": job.state,
        "VERDICT": f"{job.verdict} (sample)" if job.verdict and job.sampled else job.verdict,
        "DONE": f"{job.done:,}/{job.total:,}",
        "CREATED": f"{job.created_at.astimezone():%Y-%m-%d %H:%M}",
        "BY": job.submitted_by,
        "LABELS": " ".join(f"{key}={value}" for key, value in job.labels.items()),
    }
