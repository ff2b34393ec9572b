"""A job's progress as server-sent events."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.sse import EventSourceResponse, format_sse_event

from db.errors import StoreUnavailable
from gridproof.schemas.resources import Job
from services.api.access import Asker, Caller
from services.api.context import Context, Shared
from services.api.submitting import JobId

router = APIRouter(tags=["jobs"])

_KEEP_ALIVE_SECONDS = 2  # a client takes each as its chance to give up


@router.get(
    "/v1/jobs/{id}/events",
    response_class=Response,
    responses={
        200: {"content": {"text/event-stream": {}}, "description": "One event for each change."},
        204: {"description": "The job has finished, and Last-Event-ID names its last event."},
    },
)
def stream_events(
    context: Shared,
    caller: Asker,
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
