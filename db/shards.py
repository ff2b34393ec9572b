"""A shard's life. Each change is guarded by the state, and the attempt, that it expects.

pending → published → running → done
   ↑__________|__________|
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, func, insert, select, update

from db import jobs
from db.clock import NOW
from db.errors import LeaseLost
from db.schema import OPEN_SHARD, ShardState, attempts, shards
from gridproof.space import Run

_CLAIMABLE = shards.c.state.in_((ShardState.PENDING, ShardState.PUBLISHED))


@dataclass(frozen=True)
class Lease:
    """The right of one attempt to commit one shard."""

    job_id: str
    shard_id: int
    number: int
    attempt: int


@dataclass(frozen=True)
class Claim(Lease):
    """A lease, and all that its holder needs to know."""

    job: jobs.JobRow
    runs: list[Run]
    instances: int
    cost: int
    started_at: float


def publish(
    connection: Connection, queue: str, urgent: bool, limit: int | None, patience: float
) -> list[int]:
    """Mark the next pending shards. Low numbers go first, so a new job is not kept waiting."""
    chosen = (
        select(shards.c.id)
        .where(shards.c.state == ShardState.PENDING)
        .where(shards.c.queue == queue, shards.c.urgent == urgent)
        .order_by(shards.c.number, shards.c.id)
        .limit(limit)
        .with_for_update(skip_locked=True)
    )
    ids = list(connection.scalars(chosen))
    change = update(shards).where(shards.c.id.in_(ids))
    connection.execute(change.values(state=ShardState.PUBLISHED, deadline=NOW + patience))
    return ids


def unpublish(connection: Connection, *, only_overdue: bool = False) -> None:
    """Give up on messages that may be lost. If one arrives after all, it is merely a duplicate."""
    chosen = select(shards.c.id).where(shards.c.state == ShardState.PUBLISHED)
    if only_overdue:
        chosen = chosen.where(shards.c.deadline < NOW)
    change = update(shards).where(shards.c.id.in_(chosen.with_for_update(skip_locked=True)))
    connection.execute(change.values(state=ShardState.PENDING))


def claim(connection: Connection, shard_id: int, worker: str, seconds: float) -> Claim | None:
    """Take the shard, unless it is done, stopped or someone else's."""
    wanted = (shards.c.id == shard_id) & _CLAIMABLE
    job_id = connection.scalar(select(shards.c.job_id).where(wanted))
    if job_id is None:
        return None
    job = jobs.get(connection, job_id, lock=True)
    shard = connection.execute(
        update(shards)
        .where(wanted)
        .values(state=ShardState.RUNNING, attempt=shards.c.attempt + 1)
        .values(worker=worker, deadline=NOW + seconds)
        .returning(shards, NOW.label("now"))
    ).first()
    if shard is None:
        return None
    attempt = {"shard_id": shard_id, "number": shard.attempt, "worker": worker}
    connection.execute(insert(attempts), attempt | {"outcome": "running", "started_at": shard.now})
    if job.state == "queued":
        jobs.start(connection, job_id)
    return Claim(
        job_id=job_id,
        shard_id=shard_id,
        number=shard.number,
        attempt=shard.attempt,
        job=job,
        runs=[Run(*run) for run in shard.runs],
        instances=shard.instances,
        cost=shard.cost,
        started_at=shard.now,
    )


def renew(connection: Connection, lease: Lease, seconds: float) -> None:
    _change(connection, lease, deadline=NOW + seconds)


def confirm(connection: Connection, lease: Lease) -> None:
    """Raise unless the lease still holds, and keep it so until the transaction ends."""
    _change(connection, lease, attempt=lease.attempt)


def finish(connection: Connection, lease: Lease) -> None:
    _end(connection, lease, "committed", None, state=ShardState.DONE)


def hand_back(connection: Connection, lease: Lease) -> None:
    """Give the shard up through no fault of its own."""
    _end(connection, lease, "stopped", None, state=ShardState.PENDING)


def fail(connection: Connection, lease: Lease, code: str, error: str, max_attempts: int) -> None:
    """Count a failed attempt. The one that uses up `max_attempts` fails the job."""
    values = {"state": ShardState.PENDING, "failures": shards.c.failures + 1}
    failures = _end(connection, lease, "failed", error, **values)
    if failures >= max_attempts:
        history = f"Shard {lease.number} failed {failures} times. " if failures > 1 else ""
        jobs.fail(connection, lease.job_id, code, history + error)


def expired_leases(connection: Connection) -> list[Lease]:
    return _leases(connection, shards.c.deadline < NOW)


def leases_of(connection: Connection, worker: str) -> list[Lease]:
    return _leases(connection, shards.c.worker == worker)


def open_counts(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    """`number` of open shards and of `overdue` ones, by `queue`, `urgent` and `state`."""
    group = (shards.c.queue, shards.c.urgent, shards.c.state)
    overdue = func.count().filter(shards.c.deadline < NOW).label("overdue")
    query = select(*group, func.count().label("number"), overdue)
    return connection.execute(query.where(shards.c.state.in_(OPEN_SHARD)).group_by(*group)).all()


def running_sizes(connection: Connection, job_ids: Sequence[str]) -> set[tuple[int, int]]:
    running = and_(shards.c.job_id.in_(job_ids), shards.c.state == ShardState.RUNNING)
    found = connection.scalars(select(shards.c.runs).where(running))
    return {(R, C) for runs in found for R, C, _, _ in runs}


def attempts_of(
    connection: Connection, job_id: str, *, outcome: str | None, offset: int, limit: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """In the order in which they started."""
    query = (
        select(attempts, attempts.c.number.label("attempt"))
        .add_columns(shards.c.number.label("shard"), shards.c.instances)
        .join(shards)
        .where(shards.c.job_id == job_id)
        .order_by(attempts.c.started_at, attempts.c.shard_id, attempts.c.number)
    )
    if outcome:
        query = query.where(attempts.c.outcome == outcome)
    return connection.execute(query.offset(offset).limit(limit)).all()


def _leases(connection: Connection, condition: ColumnElement[bool]) -> list[Lease]:
    query = select(shards.c.job_id, shards.c.id, shards.c.number, shards.c.attempt)
    rows = connection.execute(query.where(shards.c.state == ShardState.RUNNING, condition))
    return [Lease(*row) for row in rows]


def _change(connection: Connection, lease: Lease, **values: Any) -> int:
    """The fence: only the attempt that holds the shard may change it. Returns its failures."""
    jobs.get(connection, lease.job_id, lock=True)
    failures: int | None = connection.scalar(
        update(shards)
        .where(shards.c.id == lease.shard_id, shards.c.job_id == lease.job_id)
        .where(shards.c.state == ShardState.RUNNING, shards.c.attempt == lease.attempt)
        .values(**values)
        .returning(shards.c.failures)
    )
    if failures is None:
        raise LeaseLost(f"Attempt {lease.attempt} no longer holds shard {lease.number}.")
    return failures


def _end(
    connection: Connection, lease: Lease, outcome: str, error: str | None, **values: Any
) -> int:
    failures = _change(connection, lease, **values)
    connection.execute(
        update(attempts)
        .where(attempts.c.shard_id == lease.shard_id, attempts.c.number == lease.attempt)
        .values(outcome=outcome, error=error, finished_at=NOW)
    )
    return failures
