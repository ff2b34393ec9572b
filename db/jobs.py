"""A job's life: admitted, advanced by its shards, and then finished, stopped or reopened.

Whatever changes both a job and its shards locks the job's row first. That one rule settles every
race between committing, cancelling and recovering.
"""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, case, exists, func, insert, select, tuple_, update

from db.clock import NOW
from db.errors import Conflict, IdempotencyConflict, JobNotFound, TooManyJobs
from db.schema import OPEN_JOB, OPEN_SHARD, ShardState, attempts, jobs, shards, store
from gridproof.errors import excerpt
from gridproof.puzzle import Puzzle
from gridproof.space import Portion

JobRow: TypeAlias = Row[*tuple[Any, ...]]

_WITHOUT_FINDINGS = [column for column in jobs.c if column is not jobs.c.findings]


@dataclass(frozen=True)
class NewJob:
    kind: str
    puzzle: Puzzle
    request: dict[str, Any]
    queue: str
    shards: Sequence[Portion]
    urgent: bool = False
    idempotency_key: str | None = None


def admit(connection: Connection, new: NewJob, max_open: int) -> tuple[str, bool]:
    """Write a job and its shards. Return its id, and False if that of an equal, earlier job."""
    _lock_admission(connection)
    if earlier := _earlier(connection, new):
        return earlier, False
    _require_vacancy(connection, new.urgent, max_open)

    job_id = secrets.token_hex(6)
    connection.execute(
        insert(jobs).values(
            id=job_id,
            kind=new.kind,
            puzzle=new.puzzle.id,
            request=new.request,
            urgent=new.urgent,
            idempotency_key=new.idempotency_key,
            solver_version=new.puzzle.solver_version,
            validator_version=new.puzzle.validator_version,
            state="queued",
            total=sum(shard.instances for shard in new.shards),
            cost=sum(shard.cost for shard in new.shards),
            created_at=NOW,
            updated_at=NOW,
        )
    )
    common = {"job_id": job_id, "queue": new.queue, "urgent": new.urgent, "state": "pending"}
    rows = [{"number": n, **common, **shard._asdict()} for n, shard in enumerate(new.shards)]
    connection.execute(insert(shards), rows)
    return job_id, True


def get(
    connection: Connection, job_id: str, *, findings: bool = False, lock: bool = False
) -> JobRow:
    query = select(*(jobs.c if findings else _WITHOUT_FINDINGS)).where(jobs.c.id == job_id)
    if lock:
        # Not FOR UPDATE, which would wait for everyone inserting blocks that refer to this job.
        query = query.with_for_update(key_share=True)
    job = connection.execute(query).first() if re.fullmatch("[0-9a-f]+", job_id) else None
    if job is None:
        raise JobNotFound(f"There is no job {excerpt(job_id)}.", field="id")
    return job


def newest(
    connection: Connection,
    *,
    limit: int | None = None,
    before: tuple[float, str] | None = None,
    idle_seconds: float | None = None,
    **allowed: Sequence[object],
) -> Sequence[JobRow]:
    """Jobs, newest first. Each keyword names a column and the values that it may have."""
    query = select(*_WITHOUT_FINDINGS).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    if before:
        query = query.where(tuple_(jobs.c.created_at, jobs.c.id) < before)
    if idle_seconds:
        query = query.where(jobs.c.updated_at < NOW - idle_seconds)
    filters = (jobs.c[column].in_(values) for column, values in allowed.items() if values)
    return connection.execute(query.where(*filters).limit(limit)).all()


def count_by_state(connection: Connection) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    return {state: count for state, count in connection.execute(query)}  # noqa: C416


def seconds_without_progress(connection: Connection) -> float:
    """Since any open job last moved; 0 if none is open."""
    last = func.coalesce(func.max(jobs.c.updated_at).filter(jobs.c.done > 0), 0)
    oldest = func.min(jobs.c.updated_at).filter(jobs.c.state.in_(OPEN_JOB))
    now, moved, waiting_since = connection.execute(select(NOW, last, oldest)).one()
    return 0.0 if waiting_since is None else float(now - max(moved, waiting_since))


def start(connection: Connection, job_id: str) -> None:
    started_at = func.coalesce(jobs.c.started_at, NOW)
    _change(connection, job_id, ("queued",), state="running", started_at=started_at)


def advance(
    connection: Connection, job_id: str, *, instances: int, cost: int, since: float, **found: Any
) -> None:
    """Add work that went on from `since` until now. The last shard's finishes the job."""
    counted_until = case((jobs.c.updated_at > since, jobs.c.updated_at), else_=since)
    _change(
        connection,
        job_id,
        ("running",),
        done=jobs.c.done + instances,
        cost_done=jobs.c.cost_done + cost,
        active_seconds=jobs.c.active_seconds + NOW - counted_until,
        **found,
    )
    unfinished = exists().where(shards.c.job_id == job_id, shards.c.state.in_(OPEN_SHARD))
    if not connection.scalar(select(unfinished)):
        _change(connection, job_id, ("running",), state="succeeded", finished_at=NOW)


def set_progress(connection: Connection, job_id: str, **counters: int) -> None:
    """Overwrite `done`, `cost_done` or `total`, for a job that only learns its size by running."""
    elapsed = jobs.c.active_seconds + NOW - jobs.c.updated_at
    _change(connection, job_id, ("running",), active_seconds=elapsed, **counters)


def cancel(connection: Connection, job_id: str) -> None:
    job = get(connection, job_id, lock=True)
    if job.state not in (*OPEN_JOB, "cancelled"):
        raise Conflict(f"Job {job_id} has already {job.state}, so it cannot be cancelled.")
    _stop(connection, job_id, state="cancelled")


def fail(connection: Connection, job_id: str, code: str, error: str) -> None:
    _stop(connection, job_id, state="failed", error_code=code, error=error)


def retry(connection: Connection, job_id: str, max_open: int) -> None:
    """Reopen the shards that did not commit. A job that is already open is left as it is."""
    _lock_admission(connection)
    job = get(connection, job_id, lock=True)
    if job.state == "succeeded":
        raise Conflict(
            f"Job {job_id} ran to its end, so nothing is left to retry. Start a new one."
        )
    if job.state in OPEN_JOB:
        return
    _require_vacancy(connection, job.urgent, max_open)
    cleared = dict.fromkeys(("error", "error_code", "finished_at"))
    _change(connection, job_id, (job.state,), state="queued", **cleared)
    connection.execute(
        update(shards)
        .where(shards.c.job_id == job_id, shards.c.state == ShardState.STOPPED)
        .values(state=ShardState.PENDING, failures=0)
    )


def _change(connection: Connection, job_id: str, states: Sequence[str], **values: Any) -> bool:
    change = update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(states))
    result = connection.execute(
        change.values(revision=jobs.c.revision + 1, updated_at=NOW, **values)
    )
    return result.rowcount > 0


def _stop(connection: Connection, job_id: str, **values: Any) -> None:
    if not _change(connection, job_id, OPEN_JOB, finished_at=NOW, **values):
        return
    still_open = (shards.c.job_id == job_id, shards.c.state.in_(OPEN_SHARD))
    connection.execute(
        update(attempts)
        .where(attempts.c.outcome == "running")
        .where(attempts.c.shard_id.in_(select(shards.c.id).where(*still_open)))
        .values(outcome="stopped", finished_at=NOW)
    )
    connection.execute(update(shards).where(*still_open).values(state=ShardState.STOPPED))


def _lock_admission(connection: Connection) -> None:
    connection.execute(select(store.c.id).with_for_update())


def _earlier(connection: Connection, new: NewJob) -> str | None:
    def is_same(job: JobRow) -> bool:
        return (job.kind, job.puzzle, job.request) == (new.kind, new.puzzle.id, new.request)

    if new.urgent:  # everyone who waits for one answer shares one job
        waiting = newest(connection, state=OPEN_JOB, urgent=[True])
        return next((job.id for job in waiting if is_same(job)), None)
    if new.idempotency_key is None:
        return None
    keyed = newest(connection, idempotency_key=[new.idempotency_key])
    if keyed and not is_same(keyed[0]):
        raise IdempotencyConflict(
            f"This Idempotency-Key belongs to job {keyed[0].id}, whose request was different.",
            field="Idempotency-Key",
        )
    return keyed[0].id if keyed else None


def _require_vacancy(connection: Connection, urgent: bool, max_open: int) -> None:
    """Single answers are counted apart, so that a full queue of sweeps cannot shut them out."""
    query = select(func.count()).where(jobs.c.state.in_(OPEN_JOB), jobs.c.urgent == urgent)
    if connection.execute(query).scalar_one() >= max_open:
        raise TooManyJobs(
            f"The limit of {max_open:,} open jobs (GRIDPROOF_MAX_OPEN_JOBS) is reached. "
            "Wait for one to finish, or cancel one."
        )
