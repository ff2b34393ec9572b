"""Probes, metrics, the queue as a whole, and what became of the webhooks."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import Query, Response
from pydantic import Field

from db import generation
from db.errors import StoreUnavailable
from db.queue import fleet, shards, webhooks
from db.queue.webhooks import DeliveryRow, DeliveryState
from db.schema import ShardState
from gridproof.errors import GridproofError
from gridproof.findings.reports import Model
from gridproof.schemas.queue import QueueStatus, Worker, Workers
from gridproof.schemas.resources import Page
from services.api import metrics
from services.api.context import AppContext, Context
from services.api.inputs import Paged, TimeAndId
from services.api.route import Policy, new_router
from workers.kinds.queues import SANDBOX_QUEUE

router = new_router("monitoring", prefix="")


class NotReady(GridproofError):
    """The probes need no token, so this names what is down and gives no address."""

    code = "not_ready"


class Health(Model):
    status: Literal["ok"] = "ok"


class DeliveryFilter(Paged):
    state: list[DeliveryState] = []  # noqa: RUF012


class Delivery(Model):
    id: str
    """The `webhook-id` header, which is the same in every attempt."""
    job: str
    state: DeliveryState
    """A delivery stays pending for as long as it is retried."""
    attempts: int
    error: str | None
    """Why the last attempt failed."""
    created_at: datetime
    next_attempt_at: datetime | None


class Deliveries(Page[Delivery]):
    receiver: str | None = Field(description="Its host, or null if no webhook is set up.")
    receiver_is_gone: bool = Field(description="It answered 410, and this server sends no more.")


@router.get("/healthz")
@Policy(role=None)
async def get_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz")
@Policy(role=None, max_concurrent=2)
def get_readiness(context: AppContext) -> Health:
    """Jobs can run. Otherwise 503, naming which of database, broker and workers are down."""
    down = ["broker"] if context.scheduler.broker_error else []
    try:
        with context.database.read() as connection:
            if not any(worker.state == "ready" for worker in fleet.alive(connection)):
                down.append("workers")
        if not context.database.can_write():
            down.insert(0, "database (for writes)")
    except StoreUnavailable:
        down.insert(0, "database")
    if down:
        raise NotReady(f"Down: {', '.join(down)}.")
    return Health()


@router.get("/readyz/lookups")
@Policy(role=None, max_concurrent=2)
def get_lookup_readiness(context: AppContext) -> Health:
    """Stored answers can be served. That takes only a database, even one that is read-only."""
    try:
        with context.database.read() as connection:
            generation.current(connection)
    except StoreUnavailable:
        raise NotReady("Down: database.") from None
    return Health()


@router.get("/v1/workers")
@Policy("read")
def list_workers(context: AppContext) -> Workers:
    """The live workers, and the state of the queue."""
    with context.database.read() as connection:
        alive = fleet.alive(connection)
    return Workers(items=list(map(_worker, alive)), **dict(_queue_status(context)))


@router.post("/v1/queue/pause")
@Policy("admin")
def pause_queue(context: AppContext) -> QueueStatus:
    """Running shards finish, and no others start. Jobs are still accepted, and wait."""
    with context.database.write() as connection:
        fleet.pause(connection)
    return _queue_status(context)


@router.post("/v1/queue/resume")
@Policy("admin")
def resume_queue(context: AppContext) -> QueueStatus:
    with context.database.write() as connection:
        fleet.resume(connection)
    context.scheduler.wake()
    return _queue_status(context)


@router.get("/v1/webhooks")
@Policy("admin")
def list_webhooks(context: AppContext, query: Annotated[DeliveryFilter, Query()]) -> Deliveries:
    """The announcements of finished jobs, newest first."""
    with context.database.read() as connection:
        rows = webhooks.newest(connection, query.state, query.position(TimeAndId), query.limit + 1)
    page, cursor = query.page(rows, lambda row: (row.created_at, row.id))
    url = context.settings.webhook_url  # Its path may be a secret.
    return Deliveries(
        items=list(map(_delivery, page)),
        next_cursor=cursor,
        receiver=urlsplit(url.get_secret_value()).hostname if url else None,
        receiver_is_gone=context.scheduler.announcer.receiver_is_gone,
    )


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
@Policy("read", max_concurrent=2)
def get_metrics(context: AppContext) -> Response:
    """Prometheus metrics."""
    return Response(context.metrics.scrape(), media_type=metrics.MEDIA_TYPE)


def _queue_status(context: Context) -> QueueStatus:
    with context.database.read() as connection:
        groups, paused = shards.open_counts(connection), fleet.is_paused(connection)
    running = sum(group.number for group in groups if group.state == ShardState.RUNNING)
    return QueueStatus(
        store=context.database.identity(),
        paused=paused,
        waiting_shards=sum(group.number for group in groups) - running,
        running_shards=running,
        broker_error=context.scheduler.broker_error,
    )


def _worker(worker: fleet.WorkerRow) -> Worker:
    activity = "busy" if worker.job_id else "idle"
    derived = {
        "job": worker.job_id,
        "state": activity if worker.state == "ready" else worker.state,
        "judges": SANDBOX_QUEUE.name in worker.queues,
    }
    return Worker.model_validate(worker._asdict() | derived)


def _delivery(row: DeliveryRow) -> Delivery:
    due = row.due_at if row.state == "pending" else None
    return Delivery.model_validate(row._asdict() | {"job": row.job["id"], "next_attempt_at": due})
