"""Start, list, stop and inspect jobs."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeAlias

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field, StrictBool, ValidationError, WrapValidator
from pydantic import StrictInt as Int
from pydantic_core import PydanticCustomError
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from db import jobs, shards
from gridproof import registry
from gridproof.client.resources import AnyReport, Job, JobKind, JobState, Page
from gridproof.errors import InvalidInput
from gridproof.findings.reports import Model
from gridproof.space import Domain
from services.api.context import Context, Shared
from services.api.inputs import IdempotencyKey, Input
from workers.queue.reporting import report_of

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

JobId: TypeAlias = Annotated[str, Path(alias="id")]
AttemptOutcome: TypeAlias = Literal["running", "committed", "failed", "stopped"]


def _one_message(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        message = "must be a whole number, or an inclusive range such as [1, 50]"
        raise PydanticCustomError("side", message) from None


Side: TypeAlias = Annotated[Int | tuple[Int, Int] | None, WrapValidator(_one_message)]


class JobRequest(Input):
    puzzle: str = Field(examples=list(registry.BUILTIN))
    R: Side = Field(None, examples=[[1, 5]])
    """A number or an inclusive range. Left out: the standard domain."""
    C: Side = Field(None, examples=[7])
    kind: Literal["solve", "audit"] = "solve"
    force: StrictBool = False
    """Solve everything again, instead of only what is missing or stale."""
    stored: StrictBool = False
    """Audit exactly what is stored, of any size, instead of a range."""


class JobFilter(Input):
    state: list[JobState] = []  # noqa: RUF012
    kind: list[JobKind] = []  # noqa: RUF012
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


def accepted(context: Context, job_id: str, response: Response) -> Job:
    context.scheduler.wake()
    response.headers["Location"] = f"/v1/jobs/{job_id}"
    return context.jobs.get(job_id)


@router.post("", status_code=202)
def create_job(
    context: Shared, body: JobRequest, response: Response, key: IdempotencyKey = None
) -> Job:
    """Queue a job. Once this is answered, the job finishes by itself whatever fails."""
    puzzle = registry.get(body.puzzle)
    if body.force and body.kind == "audit":
        raise InvalidInput("force applies to solve jobs only.", field="force")
    if body.stored and (body.kind, body.R, body.C) != ("audit", None, None):
        raise InvalidInput("stored applies to an audit without R and C.", field="stored")
    fields: dict[str, Any] = {"force": body.force, "stored": body.stored}
    if not body.stored:
        fields |= Domain.checked(puzzle, body.R, body.C, context.settings.max_cells).bounds
    job_id = context.submitter.submit(body.kind, puzzle, fields, key=key)
    return accepted(context, job_id, response)


@router.get("")
def list_jobs(context: Shared, query: Annotated[JobFilter, Query()]) -> Page[Job]:
    """Newest first."""
    created_at, _, last_id = (query.cursor or "").partition("-")
    with context.database.read() as connection:
        rows = jobs.newest(
            connection,
            limit=query.limit + 1,
            before=(float(created_at), last_id) if query.cursor else None,
            state=query.state,
            kind=query.kind,
            puzzle=[registry.resolve(query.puzzle)] if query.puzzle else [],
        )
        page = rows[: query.limit]
        cursor = f"{page[-1].created_at!r}-{page[-1].id}" if rows[query.limit :] else None
        return Page(items=context.jobs.of(connection, page), next_cursor=cursor)


@router.get("/{id}")
def get_job(context: Shared, job_id: JobId) -> Job:
    return context.jobs.get(job_id)


@router.post("/{id}/cancel")
def cancel_job(context: Shared, job_id: JobId) -> Job:
    """Stop the job. What it has stored stays."""
    with context.database.write() as connection:
        jobs.cancel(connection, job_id)
    return context.jobs.get(job_id)


@router.post("/{id}/retry", status_code=202)
def retry_job(context: Shared, job_id: JobId, response: Response) -> Job:
    """Go on with what a failed or cancelled job left."""
    context.database.require_room()
    with context.database.write() as connection:
        jobs.retry(connection, job_id, context.settings.max_open_jobs)
    return accepted(context, job_id, response)


@router.get("/{id}/report", response_model=AnyReport)
def get_report(context: Shared, job_id: JobId) -> BaseModel:
    """What the job has found so far."""
    with context.database.read() as connection:
        return report_of(jobs.get(connection, job_id, findings=True))


@router.get("/{id}/attempts")
def list_attempts(
    context: Shared, job_id: JobId, query: Annotated[AttemptFilter, Query()]
) -> Page[Attempt]:
    """Every attempt at one of the job's shards, oldest first."""
    offset = int(query.cursor)
    with context.database.read() as connection:
        jobs.get(connection, job_id)
        rows = shards.attempts_of(
            connection, job_id, outcome=query.outcome, offset=offset, limit=query.limit + 1
        )
    items = [Attempt.model_validate(row._asdict()) for row in rows[: query.limit]]
    return Page(items=items, next_cursor=str(offset + query.limit) if rows[query.limit :] else None)
