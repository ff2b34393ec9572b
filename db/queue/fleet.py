"""Which workers are alive, and whether they may start shards. Each keeps its own row fresh."""

import os
import socket
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, Double, Row, bindparam, delete, insert, select, update

from db.connection.sql import NOW
from db.queue.jobs import JobRow, versions_of
from db.queue.shards import unpublish
from db.schema import ShardState, shards, store, workers

WorkerRow: TypeAlias = Row[*tuple[Any, ...]]

_DUE = {"renewed_at": NOW, "alive_until": NOW + bindparam("seconds", type_=Double)}
_RENEW = update(workers).where(workers.c.id == bindparam("worker")).values(_DUE)
_ALIVE = (
    select(workers, shards.c.job_id, shards.c.number.label("shard"))
    .outerjoin(shards, (shards.c.worker == workers.c.id) & (shards.c.state == ShardState.RUNNING))
    # A renewal in the future is from before the clock was set back.
    .where(workers.c.alive_until > NOW, workers.c.renewed_at < NOW + 1)
    .order_by(workers.c.started_at, shards.c.deadline)
)


def check_in(connection: Connection, worker: str, seconds: float, **status: object) -> None:
    """`status` is the worker's `state`, `queues` and `versions`."""
    status["seconds"] = seconds
    if not connection.execute(_RENEW, status | {"worker": worker}).rowcount:
        connection.execute(delete(workers).where(workers.c.alive_until < NOW - 3600))
        identity = {"id": worker, "host": socket.gethostname(), "pid": os.getpid()}
        connection.execute(insert(workers).values(**identity, **_DUE, started_at=NOW), status)


def suits(versions: Mapping[str, dict[str, int] | None], job: JobRow) -> bool:
    """Whether a worker with these versions may take the job.

    A worker whose plug-in has not loaded may take it too, so that the job fails with the cause.
    """
    return job.puzzle in versions and versions[job.puzzle] in (None, versions_of(job))


def remove(connection: Connection, worker: str) -> None:
    connection.execute(delete(workers).where(workers.c.id == worker))


def alive(connection: Connection) -> Sequence[WorkerRow]:
    """Each with the `job_id` and `shard` that it is running, if any."""
    # A worker may still be named on a shard that it dropped in an outage. The newest one counts.
    return list({row.id: row for row in connection.execute(_ALIVE)}.values())


def is_paused(connection: Connection) -> bool:
    return bool(connection.scalar(select(store.c.paused)))


def pause(connection: Connection) -> None:
    """Running shards finish, and no others start."""
    unpublish(connection)
    connection.execute(update(store).values(paused=True))


def resume(connection: Connection) -> None:
    connection.execute(update(store).where(store.c.paused).values(paused=False, resumed_at=NOW))
