"""A shard's life. Each change is guarded by the state, and the attempt, that it expects.

pending → published → running → done
   ↑__________|__________|
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Executable,
    Row,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from db.connection.sql import NOW
from db.errors import JobNotFound, LeaseLost, Overtaken
from db.queue import jobs
from db.queue.jobs import JobRow, Shard
from db.schema import OPEN_JOB, OPEN_SHARD, ShardState, attempts, shards, store
from db.schema import jobs as job_table

MAX_INTERRUPTIONS = 20
_IDLE_SECONDS = 1.5

_IN_FLIGHT = shards.c.state.in_((ShardState.PUBLISHED, ShardState.RUNNING))
# A renewal in the future means that the clock was set back, and that the deadline says nothing.
_OVERDUE = (shards.c.deadline < NOW) | (shards.c.renewed_at > NOW + 1)
_RUNNING = shards.c.state == ShardState.RUNNING
_PUBLISHED = shards.c.state == ShardState.PUBLISHED
# A message may wait behind busy workers. While all of them are idle, it is taken at once or lost.
_ALL_IDLE = ~exists().where(shards.alias().c.state == ShardState.RUNNING)
_UNCLAIMED = _PUBLISHED & (_OVERDUE | _ALL_IDLE & (shards.c.renewed_at < NOW - _IDLE_SECONDS))
_NOT_PAUSED = exists().where(~store.c.paused)
_LEASE = shards.c["job_id", "id", "number", "attempt"]
_CLAIMABLE = shards.c.state.in_((ShardState.PENDING, ShardState.PUBLISHED))
_PENDING = shards.c.state == ShardState.PENDING
_THE_SHARD = shards.c.id == bindparam("shard")
_THE_ATTEMPT = (attempts.c.shard_id == bindparam("shard")) & (
    attempts.c.number == bindparam("held_by")
)
_DUE = {"renewed_at": NOW, "deadline": NOW + bindparam("seconds", type_=Double)}

# Building a statement costs more than running it, so those for every shard or tick are built once.
_OPEN_JOBS = (
    select(
        *job_table.c["id", "kind", "puzzle", "urgent", "submitted_by", "active_seconds"],
        *job_table.c["solver_version", "validator_version"],
        select(shards.c.queue)
        .where(shards.c.job_id == job_table.c.id, _PENDING)
        .limit(1)
        .label("queue"),
    )
    .where(job_table.c.state.in_(OPEN_JOB), _NOT_PAUSED)
    .order_by(job_table.c.created_at)
)
_OPEN_COUNTS = (
    select(shards.c.queue, shards.c.state, func.count().label("number"))
    .where(shards.c.state.in_(OPEN_SHARD))
    .group_by(shards.c.queue, shards.c.state)
)
_SHARDS_IN_FLIGHT = (
    select(shards.c.queue, job_table.c.submitted_by).join(job_table).where(_IN_FLIGHT)
)
_EXPIRED_LEASES = select(*_LEASE).where(_RUNNING, _OVERDUE)
_ANY_UNCLAIMED = select(exists().where(_UNCLAIMED))
_NEXT_PENDING = (
    select(shards.c.id)
    .where(shards.c.job_id == bindparam("job"), _PENDING)
    .order_by(shards.c.number)
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
    .cte()  # PostgreSQL may run a plain subquery more than once, and so pass its limit.
)
_PUBLISH = (
    update(shards)
    .where(shards.c.id.in_(select(_NEXT_PENDING)))
    .values(state=ShardState.PUBLISHED, **_DUE)
    .returning(shards.c.number, shards.c.id)
)
_CLAIM = (
    update(shards)
    .where(_THE_SHARD, _CLAIMABLE, _NOT_PAUSED)
    .values(state=ShardState.RUNNING, attempt=shards.c.attempt + 1, **_DUE)
    .returning(shards, NOW.label("now"))
)
_FENCED = (
    update(shards)
    .where(_THE_SHARD, shards.c.job_id == bindparam("job"))
    .where(_RUNNING, shards.c.attempt == bindparam("held_by"))
    .returning(shards.c.failures, shards.c.interruptions)
)
_RENEW = _FENCED.values(_DUE)
_BEGIN_ATTEMPT = insert(attempts)
_END_ATTEMPT = update(attempts).where(_THE_ATTEMPT).values(finished_at=NOW)


@dataclass(frozen=True)
class Lease:
    """The right of one attempt to commit one shard."""

    job_id: str
    shard_id: int
    number: int
    attempt: int

    @property
    def context(self) -> dict[str, object]:
        """The fields that name this attempt in the log."""
        return {"job": self.job_id, "shard": self.number, "attempt": self.attempt}


@dataclass(frozen=True)
class Claim(Lease):
    """A lease, and all that its holder needs to know."""

    job: JobRow
    shard: Shard
    started_at: float


def waiting_jobs(connection: Connection) -> list[JobRow]:
    """The jobs that have pending shards, each with the `queue` that those belong in."""
    return [job for job in connection.execute(_OPEN_JOBS) if job.queue]


def in_flight(connection: Connection) -> tuple[Counter[str], Counter[str | None]]:
    """How many shards are published or running: by queue, and by submitter."""
    rows = connection.execute(_SHARDS_IN_FLIGHT).all()
    return Counter(row.queue for row in rows), Counter(row.submitted_by for row in rows)


def publish(connection: Connection, job_id: str, limit: int, patience: float) -> list[int]:
    """Mark a job's next pending shards, which have `patience` seconds to be claimed."""
    published = connection.execute(_PUBLISH, {"job": job_id, "limit": limit, "seconds": patience})
    return [shard.id for shard in sorted(published)]


def any_unclaimed(connection: Connection) -> bool:
    return bool(connection.scalar(_ANY_UNCLAIMED))


def unpublish(connection: Connection, *, only_unclaimed: bool = False) -> None:
    """Give up on messages that may be lost. If one arrives after all, it is merely a duplicate."""
    chosen = select(shards.c.id).where(_UNCLAIMED if only_unclaimed else _PUBLISHED)
    change = update(shards).where(shards.c.id.in_(chosen.with_for_update(skip_locked=True)))
    connection.execute(change.values(state=ShardState.PENDING))


def claim(connection: Connection, shard_id: int, worker: str, seconds: float) -> Claim | None:
    """Take a shard, unless it is done, stopped or someone else's, or the queue is paused.

    The job is read second, and needs no lock. Whoever stops or restarts it changes this shard too,
    and so has either done so already or will end this lease.
    """
    shard = connection.execute(
        _CLAIM, {"shard": shard_id, "worker": worker, "seconds": seconds}
    ).first()
    if shard is None:
        return None
    job = jobs.get(connection, shard.job_id)
    attempt = {"shard_id": shard_id, "number": shard.attempt, "worker": worker}
    connection.execute(_BEGIN_ATTEMPT, attempt | {"outcome": "running", "started_at": shard.now})
    return Claim(
        job_id=job.id,
        shard_id=shard_id,
        number=shard.number,
        attempt=shard.attempt,
        job=job,
        shard=Shard(shard.work, shard.instances, shard.cost),
        started_at=shard.now,
    )


def decline(connection: Connection, lease: Lease) -> None:
    """Take back a claim in the transaction that made it, so that it counts as no attempt."""
    connection.execute(delete(attempts).where(_THE_ATTEMPT), _attempt(lease))
    _change_alone(connection, lease, _FENCED, state=ShardState.PENDING, attempt=lease.attempt - 1)


def start_job(connection: Connection, lease: Lease) -> None:
    """Mark the job as running, provided that the lease still holds."""
    confirm(connection, lease, progressed=False)
    jobs.start(connection, lease.job_id)


def renew(connection: Connection, lease: Lease, seconds: float) -> None:
    _change_alone(connection, lease, _RENEW, seconds=seconds)


def confirm(connection: Connection, lease: Lease, progressed: bool) -> None:
    """Raise unless the lease still holds, and keep it so until the transaction ends."""
    forgotten = {"failures": 0, "interruptions": 0} if progressed else {}
    _change(connection, lease, _FENCED, attempt=lease.attempt, **forgotten)


def require_expired(connection: Connection, lease: Lease) -> None:
    """Raise if the lease was renewed after it had been seen to run out."""
    _change(connection, lease, _FENCED.where(_OVERDUE), attempt=lease.attempt)


def finish(connection: Connection, lease: Lease) -> JobRow:
    """Return the shard's job, locked and with its findings, for the caller to advance."""
    job = _lock_job(connection, lease, findings=True)
    _change_alone(connection, lease, _FENCED, state=ShardState.DONE)
    _end_attempt(connection, lease, "committed", None)
    return job


def divide(
    connection: Connection, lease: Lease, done: Shard, rest: Sequence[Shard], skip: bool
) -> None:
    """Shrink a finished shard to what it covered. The rest become others of the same number."""
    shrink = update(shards).where(shards.c.id == lease.shard_id).values(done._asdict())
    shared = shards.c["job_id", "number", "queue", "urgent"]
    place = connection.execute(shrink.returning(*shared)).one()._asdict()
    state = ShardState.SKIPPED if skip else ShardState.PENDING
    for shard in rest:
        connection.execute(insert(shards), place | shard._asdict() | {"state": state})


def hand_back(connection: Connection, lease: Lease, code: str, cause: str) -> None:
    """Give the shard up through no fault of its own. Too often in a row, that fails the job."""
    # Where another job was first, the store has gained, so that cannot go on for ever.
    counting = _FENCED.values(interruptions=shards.c.interruptions + int(code != Overtaken.code))
    count = _change(connection, lease, counting, state=ShardState.PENDING).interruptions
    _end_attempt(connection, lease, "stopped", None)
    if count >= MAX_INTERRUPTIONS:
        history = f"Shard {lease.number} was handed back {count} times without progress. "
        jobs.fail(connection, lease.job_id, code, history + cause)


def fail(connection: Connection, lease: Lease, code: str, error: str, max_attempts: int) -> None:
    """Count a failed attempt. The one that uses up `max_attempts` fails the job."""
    counting = _FENCED.values(failures=shards.c.failures + 1)
    failures = _change(connection, lease, counting, state=ShardState.PENDING).failures
    _end_attempt(connection, lease, "failed", error)
    if failures >= max_attempts:
        history = f"Shard {lease.number} failed {failures} times. " if failures > 1 else ""
        jobs.fail(connection, lease.job_id, code, history + error)


def uncount_failure(connection: Connection, lease: Lease) -> None:
    """A worker that was given up for lost is back, so its attempt was a pause and no failure."""
    _lock_job(connection, lease)
    failed = exists().where(_THE_ATTEMPT, attempts.c.outcome == "failed")
    connection.execute(
        update(shards)
        .where(shards.c.id == lease.shard_id, failed, shards.c.failures > 0)
        .where(shards.c.interruptions < MAX_INTERRUPTIONS)
        .values(failures=shards.c.failures - 1, interruptions=shards.c.interruptions + 1),
        _attempt(lease),
    )


def expired_leases(connection: Connection) -> list[Lease]:
    return [Lease(*row) for row in connection.execute(_EXPIRED_LEASES)]


def leases_of(connection: Connection, worker: str) -> list[Lease]:
    query = select(*_LEASE).where(_RUNNING, shards.c.worker == worker)
    return [Lease(*row) for row in connection.execute(query)]


def open_counts(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    """The `number` of open shards, by `queue` and `state`."""
    return connection.execute(_OPEN_COUNTS).all()


def work_of(connection: Connection, job_ids: Sequence[str], state: ShardState) -> Sequence[Any]:
    query = select(shards.c.work).where(shards.c.job_id.in_(job_ids), shards.c.state == state)
    return connection.scalars(query).all()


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


def _attempt(lease: Lease) -> dict[str, object]:
    return {"shard": lease.shard_id, "held_by": lease.attempt}


def _lock_job(connection: Connection, lease: Lease, findings: bool = False) -> JobRow:
    try:
        return jobs.get(connection, lease.job_id, findings=findings, lock=True)
    except JobNotFound:
        raise LeaseLost("The job has been deleted.") from None


def _change(
    connection: Connection, lease: Lease, fenced: Executable = _FENCED, **values: object
) -> Row[*tuple[Any, ...]]:
    """Change a shard in a transaction that may go on to change its job."""
    _lock_job(connection, lease)
    return _change_alone(connection, lease, fenced, **values)


def _change_alone(
    connection: Connection, lease: Lease, fenced: Executable, **values: object
) -> Row[*tuple[Any, ...]]:
    """Change a shard, but only for the attempt that holds it. Return its counters."""
    changed = connection.execute(fenced, _attempt(lease) | {"job": lease.job_id} | values).first()
    if changed is None:
        raise LeaseLost(f"Attempt {lease.attempt} no longer holds shard {lease.number}.")
    return changed


def _end_attempt(connection: Connection, lease: Lease, outcome: str, error: str | None) -> None:
    connection.execute(_END_ATTEMPT, _attempt(lease) | {"outcome": outcome, "error": error})
