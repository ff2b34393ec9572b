"""Liveness, readiness, workers and metrics."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Response

from db import fleet, shards
from db.errors import StoreUnavailable
from db.schema import ShardState
from gridproof.findings.reports import Model
from services.api import metrics
from services.api.context import Shared
from services.api.problems import problem

router = APIRouter(tags=["monitoring"])


class Health(Model):
    status: Literal["ok"] = "ok"


class Worker(Model):
    id: str
    host: str
    pid: int
    state: Literal["starting", "compiling", "idle", "busy"]
    job: str | None
    shard: int | None
    started_at: datetime


class Workers(Model):
    items: list[Worker]
    waiting_shards: int
    running_shards: int


@router.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", response_model=Health)
def get_readiness(context: Shared) -> Health | Response:
    """Jobs can run. Otherwise 503, naming which of database, broker and workers are down."""
    down = ["broker"] if context.scheduler.broker_error else []
    try:
        with context.database.read() as connection:
            if not any(worker.state == "ready" for worker in fleet.alive(connection)):
                down.append("workers")
    except StoreUnavailable:
        down.insert(0, "database")
    # This route needs no token, so it gives names and no addresses.
    return problem("not_ready", f"Down: {', '.join(down)}.") if down else Health()


@router.get("/v1/workers")
def list_workers(context: Shared) -> Workers:
    """The live workers, and the depth of the queue."""
    with context.database.read() as connection:
        alive, groups = fleet.alive(connection), shards.open_counts(connection)
    running = sum(group.number for group in groups if group.state == ShardState.RUNNING)
    return Workers(
        items=[
            Worker.model_validate(row._asdict() | {"job": row.job_id, "state": _activity(row)})
            for row in alive
        ],
        waiting_shards=sum(group.number for group in groups) - running,
        running_shards=running,
    )


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(context: Shared) -> Response:
    """Prometheus metrics."""
    return Response(metrics.scrape(context), media_type=metrics.MEDIA_TYPE)


def _activity(worker: fleet.WorkerRow) -> str:
    if worker.state != "ready":
        return str(worker.state)
    return "busy" if worker.job_id else "idle"
