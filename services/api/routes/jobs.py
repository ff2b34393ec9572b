"""Start, list, stop and inspect jobs."""

from datetime import UTC, datetime
from typing import Annotated, Literal, TypeAlias

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from db.queue import jobs, shards
from gridproof import registry
from gridproof.findings.reports import Model
from gridproof.findings.untyped import Outcome
from gridproof.schemas.labels import parse_labels
from gridproof.schemas.resources import AnyReport, Job, JobKind, JobState, Page
from services.api.access import HIDDEN_ERROR, Asker
from services.api.context import Shared
from services.api.inputs import Input
from services.api.job_request import JobRequest
from services.api.submitting import JobId, Submitting, accepted
from workers.queue.reporting import report_of

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

# A client of 1.0.0 refuses a list with any other kind in it.
_FIRST_KINDS = ("solve", "audit", "grade")

AttemptOutcome: TypeAlias = Literal["running", "committed", "failed", "stopped"]


class JobFilter(Input):
    state: list[JobState] = []  # noqa: RUF012
    kind: list[Literal[JobKind, "any"]] = []  # noqa: RUF012
    """Left out: solve, audit and grade."""
    verdict: list[Outcome] = []  # noqa: RUF012
    attention: bool = False
    """Only jobs that failed, or that ran to their end and did not pass."""
    label: list[str] = []  # noqa: RUF012
    """KEY=VALUE. A job must have all that are given."""
    submitted_by: list[Annotated[str, Field(pattern="^[!-~]{1,100}$")]] = []  # noqa: RUF012
    since: datetime | None = None
    """Created at or after this time, which is in UTC unless it says otherwise."""
    until: datetime | None = None
    """Created before this time."""
    puzzle: str | None = Field(None, pattern="^[A-Za-z0-9_-]{1,40}$")
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,12}\.[0-9]{1,20}-[0-9a-f]{1,32}$")


class AttemptFilter(Input):
    outcome: AttemptOutcome | None = None
    limit: int = Field(50, ge=1, le=200)
    cursor: str = Field("0", pattern="^[0-9]{1,9}$")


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
def create_job(submission: Submitting, body: JobRequest) -> Job:
    """Queue a job. Once this is answered, the job finishes by itself whatever fails."""
    puzzle = registry.get(body.puzzle)
    fields = body.fields(puzzle, submission.context.settings.max_cells)
    return submission.submit(body.kind, puzzle, fields, body.labels)


@router.get("")
def list_jobs(context: Shared, caller: Asker, query: Annotated[JobFilter, Query()]) -> Page[Job]:
    """Newest first."""
    created_at, _, last_id = (query.cursor or "").partition("-")
    with context.database.read() as connection:
        rows = jobs.newest(
            connection,
            limit=query.limit + 1,
            before=(float(created_at), last_id) if query.cursor else None,
            since=_seconds(query.since),
            until=_seconds(query.until),
            labels=parse_labels(query.label),
            needs_attention=query.attention,
            state=query.state,
            verdict=query.verdict,
            submitted_by=query.submitted_by,
            kind=[] if "any" in query.kind else query.kind or _FIRST_KINDS,
            puzzle=[registry.resolve(query.puzzle)] if query.puzzle else [],
        )
        page = rows[: query.limit]
        cursor = f"{page[-1].created_at!r}-{page[-1].id}" if rows[query.limit :] else None
        items = context.jobs.of(connection, page)
    return Page(items=list(map(caller.view, items)), next_cursor=cursor)


def _seconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


@router.get("/{id}")
def get_job(context: Shared, caller: Asker, job_id: JobId) -> Job:
    return caller.view(context.jobs.get(job_id))


@router.post("/{id}/cancel")
def cancel_job(context: Shared, caller: Asker, job_id: JobId) -> Job:
    """Stop the job. What it has stored stays."""
    with context.database.write() as connection:
        caller.require_control(jobs.get(connection, job_id))
        jobs.cancel(connection, job_id)
    return context.jobs.get(job_id)


@router.post("/{id}/retry", status_code=202)
def retry_job(context: Shared, caller: Asker, job_id: JobId, response: Response) -> Job:
    """Go on with what a failed or cancelled job left. It starts over if its findings are stale."""
    with context.database.read() as connection:
        job = jobs.get(connection, job_id)
    caller.require_control(job)
    context.submitter.retry(job)
    return accepted(context, job_id, response)


@router.get("/{id}/report", response_model=AnyReport)
def get_report(context: Shared, caller: Asker, job_id: JobId) -> BaseModel:
    """What the job has found so far."""
    with context.database.read() as connection:
        job = jobs.get(connection, job_id, findings=True)
    caller.require_insight(job)
    return report_of(job)


@router.get("/{id}/attempts")
def list_attempts(
    context: Shared, caller: Asker, job_id: JobId, query: Annotated[AttemptFilter, Query()]
) -> Page[Attempt]:
    """Every attempt at one of the job's shards, oldest first."""
    offset = int(query.cursor)
    with context.database.read() as connection:
        job = jobs.get(connection, job_id)
        rows = shards.attempts_of(
            connection, job_id, outcome=query.outcome, offset=offset, limit=query.limit + 1
        )
    items = [Attempt.model_validate(row._asdict()) for row in rows[: query.limit]]
    if not caller.has_insight(job):
        for item in items:
            item.error = item.error and HIDDEN_ERROR
    return Page(items=items, next_cursor=str(offset + query.limit) if rows[query.limit :] else None)
