"""Start, list, follow, stop and inspect jobs."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeAlias, get_args

from fastapi import Header, Query, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, Field

from db.errors import StoreUnavailable
from db.queue import jobs, shards
from db.queue.jobs import JobRow
from db.schema import OPEN_JOB
from gridproof import registry
from gridproof.errors import InvalidInput, PluginError
from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Model
from gridproof.schemas.labels import parse_labels
from gridproof.schemas.queue import ChangedJobs
from gridproof.schemas.resources import AnyReport, Job, JobKind, JobState, Page, Reason
from services.api.auth import HIDDEN_ERROR, Caller
from services.api.context import AppContext, Context, CurrentCaller, JobId, OwnJob, VisibleJob
from services.api.inputs import Input, Offset, Paged, TimeAndId
from services.api.route import Policy, new_router
from services.api.submitting import JobRequest, Submitting, accepted
from workers.queue.status import report_of

router = new_router("jobs", prefix="/v1/jobs")

_KEEP_ALIVE_SECONDS = 2  # A client can give up waiting only when something arrives.

AttemptOutcome: TypeAlias = Literal["running", "committed", "failed", "stopped"]


class JobFilter(Input):
    state: list[JobState] = []  # noqa: RUF012
    kind: list[Literal[JobKind, "any"]] = []  # noqa: RUF012
    """Left out: any."""
    verdict: list[Outcome] = []  # noqa: RUF012
    attention: bool = False
    """Only jobs that failed, or that ran to their end and did not pass, and are not dismissed."""
    label: list[str] = []  # noqa: RUF012
    """KEY=VALUE. A job must have all that are given."""
    submitted_by: list[Annotated[str, Field(pattern="^[!-~]{1,100}$")]] = []  # noqa: RUF012
    since: datetime | None = None
    """Created at or after this time, which is in UTC unless it says otherwise."""
    until: datetime | None = None
    """Created before this time."""
    puzzle: str | None = Field(None, pattern="^[A-Za-z0-9_-]{1,40}$", examples=["lilypads"])

    def conditions(self) -> dict[str, Any]:
        """The filter as `jobs.newest` takes it."""
        return {
            "since": _seconds(self.since),
            "until": _seconds(self.until),
            "labels": parse_labels(self.label),
            "needs_attention": self.attention,
            "state": self.state,
            "verdict": self.verdict,
            "submitted_by": self.submitted_by,
            "kind": [] if "any" in self.kind else self.kind,
            "puzzle": [registry.resolve(self.puzzle)] if self.puzzle else [],
        }


class JobListing(Paged, JobFilter):
    pass


class AttemptFilter(Paged):
    outcome: AttemptOutcome | None = None


class Attempt(Model):
    shard: int
    attempt: int
    instances: int
    worker: str
    outcome: AttemptOutcome
    error: str | None
    started_at: datetime
    finished_at: datetime | None


@router.post("", status_code=202)
@Policy("submit", max_concurrent=100)
async def create_job(context: AppContext, submission: Submitting, body: JobRequest) -> Job:
    """Queue a job. Once this is answered, the job finishes by itself whatever fails."""
    puzzle = await context.ask(body.puzzle, registry.get, body.puzzle)
    fields = await context.ask(puzzle.id, body.fields, puzzle, context.settings)
    return await submission.submit(body.kind, puzzle, fields, body.labels)


@router.get("")
@Policy("read")
def list_jobs(
    context: AppContext, caller: CurrentCaller, query: Annotated[JobListing, Query()]
) -> Page[Job]:
    """Newest first."""
    with context.database.read() as connection:
        before = query.position(TimeAndId)
        rows = jobs.newest(connection, limit=query.limit + 1, before=before, **query.conditions())
        page, cursor = query.page(rows, lambda row: (row.created_at, row.id))
        items = context.jobs.of(connection, page)
    return Page(items=list(map(caller.view, items)), next_cursor=cursor)


@router.get("/count")
@Policy("read")
def count_jobs(context: AppContext, query: Annotated[JobFilter, Query()]) -> dict[str, int]:
    """How many jobs match, by state."""
    with context.database.read() as connection:
        found = jobs.count_by_state(connection, **query.conditions())
    return dict.fromkeys(get_args(JobState), 0) | found


def _seconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


@router.post("/cancel")
@Policy("submit", max_concurrent=2)
def cancel_jobs(
    context: AppContext, caller: CurrentCaller, query: Annotated[JobFilter, Query()]
) -> ChangedJobs:
    """Cancel every open job that matches. Unless you are an admin, only your own do."""

    def cancel(job: JobRow) -> None:
        with context.database.write() as connection:
            jobs.cancel(connection, job.id)

    return _change_all(context, caller, query, OPEN_JOB, cancel)


@router.post("/retry", status_code=202)
@Policy("submit", max_concurrent=2)
def retry_jobs(
    context: AppContext, caller: CurrentCaller, query: Annotated[JobFilter, Query()]
) -> ChangedJobs:
    """Retry every failed or cancelled job that matches. Unless you are an admin, only yours do."""
    return _change_all(context, caller, query, ("failed", "cancelled"), context.submitter.retry)


def _change_all(
    context: Context,
    caller: Caller,
    query: JobFilter,
    states: Sequence[str],
    change: Callable[[JobRow], None],
) -> ChangedJobs:
    if not query.model_dump(exclude_defaults=True):
        raise InvalidInput("Give a filter. To mean every job, give kind=any.")
    wanted = [state for state in states if state in (query.state or states)]
    conditions: dict[str, Any] = query.conditions() | {"state": wanted}
    with context.database.read() as connection:
        rows = jobs.newest(connection, **conditions) if wanted else []
    changed = ChangedJobs(items=[], refused={})
    for row in filter(caller.owns, reversed(rows)):
        try:
            change(row)
            changed.items.append(context.jobs.get(row.id))
        except (InvalidInput, PluginError) as error:
            changed.refused[row.id] = Reason(code=error.code, message=str(error))
    context.scheduler.wake()
    return changed


@router.get("/{id}")
@Policy("read")
def get_job(context: AppContext, caller: CurrentCaller, job_id: JobId) -> Job:
    return caller.view(context.jobs.get(job_id))


@router.delete("/{id}", status_code=204)
@Policy("submit")
def delete_job(context: AppContext, job: OwnJob) -> None:
    """Delete a finished job with its upload and its report, unless that backs stored results."""
    with context.database.write(timeout=60) as connection:
        jobs.remove(connection, job.id)


@router.post("/{id}/dismiss")
@Policy("submit")
def dismiss_job(context: AppContext, job: OwnJob) -> Job:
    """Say that a finished job needs no more attention."""
    with context.database.write() as connection:
        jobs.dismiss(connection, job.id)
    return context.jobs.get(job.id)


@router.post("/{id}/cancel")
@Policy("submit")
def cancel_job(context: AppContext, job: OwnJob) -> Job:
    """Stop the job. What it has stored stays."""
    with context.database.write() as connection:
        jobs.cancel(connection, job.id)
    return context.jobs.get(job.id)


@router.post("/{id}/retry", status_code=202)
@Policy("submit")
def retry_job(context: AppContext, job: OwnJob, response: Response) -> Job:
    """Go on with what a failed or cancelled job left. It starts over if its findings are stale."""
    context.submitter.retry(job)
    return accepted(context, job.id, response)


@router.get("/{id}/report", response_model=AnyReport)
@Policy("read", max_concurrent=4)
def get_report(context: AppContext, job: VisibleJob) -> BaseModel:
    """What the job has found so far."""
    with context.database.read() as connection:
        return report_of(job, connection)


@router.get("/{id}/attempts")
@Policy("read")
def list_attempts(
    context: AppContext,
    caller: CurrentCaller,
    job_id: JobId,
    query: Annotated[AttemptFilter, Query()],
) -> Page[Attempt]:
    """Every attempt at one of the job's shards, oldest first."""
    (offset,) = query.position(Offset) or (0,)
    with context.database.read() as connection:
        job = jobs.get(connection, job_id)
        rows = shards.attempts_of(
            connection, job_id, outcome=query.outcome, offset=offset, limit=query.limit + 1
        )
    page, cursor = query.page(rows, lambda _: [offset + query.limit])
    items = [Attempt.model_validate(row._asdict()) for row in page]
    if not caller.can_view(job):
        for item in items:
            item.error = item.error and HIDDEN_ERROR
    return Page(items=items, next_cursor=cursor)


@router.get(
    "/{id}/events",
    response_class=Response,
    responses={
        200: {"content": {"text/event-stream": {}}, "description": "One event for each change."},
        204: {"description": "The job has finished, and Last-Event-ID names its last event."},
    },
)
@Policy("read", max_concurrent=1000)
def stream_events(
    context: AppContext,
    caller: CurrentCaller,
    job_id: JobId,
    last_event_id: Annotated[str | None, Header(alias="Last-Event-ID")] = None,
) -> Response:
    """Each event's data is the whole job, so resuming misses nothing. It ends with the job."""
    revision, job = context.jobs.with_revision(job_id)
    already_seen = last_event_id == str(revision)
    if already_seen and job.finished:
        return Response(status_code=204)
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventSourceResponse(
        _events(context, caller, revision, job, already_seen), headers=headers
    )


async def _events(
    context: Context, caller: Caller, revision: int, job: Job, already_seen: bool
) -> AsyncIterator[bytes]:
    yield format_sse_event(retry=1000) if already_seen else _event(revision, caller.view(job))
    if job.finished:
        return
    sent_at = time.monotonic()
    with suppress(StoreUnavailable):  # the client reconnects, and is told so properly
        async with aclosing(context.jobs.follow(job.id)) as updates:
            async for new_revision, new_job in updates:
                if context.closing.is_set():
                    return
                if new_revision >= revision and new_job != job:
                    revision, job = new_revision, new_job
                    yield _event(revision, caller.view(job))
                elif time.monotonic() - sent_at > _KEEP_ALIVE_SECONDS:
                    yield format_sse_event(comment="keep-alive")
                else:
                    continue
                sent_at = time.monotonic()


def _event(revision: int, job: Job) -> bytes:
    return format_sse_event(data_str=job.model_dump_json(), id=str(revision), retry=1000)
