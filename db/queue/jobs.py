"""A job's life once it is admitted: advanced by its shards, and then finished, stopped or reopened.

Whatever changes both a job and its shards locks the job's row first. That one rule settles every
race between committing, cancelling and recovering.
"""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Update,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from db.connection.clock import NOW
from db.errors import Conflict, JobNotFound
from db.results.blocks import invalidate_caches
from db.schema import (
    OPEN_JOB,
    OPEN_SHARD,
    ShardState,
    attempts,
    chunks,
    jobs,
    shards,
    webhooks,
)
from gridproof.errors import excerpt
from gridproof.puzzle import Puzzle
from gridproof.space import Portion

JobRow: TypeAlias = Row[*tuple[Any, ...]]

_WITHOUT_FINDINGS = [column for column in jobs.c if column is not jobs.c.findings]


@dataclass(frozen=True)
class JobOptions:
    """What a job of any kind may have. Each field is a column of `jobs`."""

    idempotency_key: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    submitted_by: str | None = None


def versions_of(subject: Puzzle | JobRow) -> dict[str, int]:
    return {name: getattr(subject, name) for name in ("solver_version", "validator_version")}


def has_versions(job: JobRow, puzzle: Puzzle) -> bool:
    return versions_of(job) == versions_of(puzzle)


def get(
    connection: Connection, job_id: str, *, findings: bool = False, lock: bool = False
) -> JobRow:
    query = _get_statement(findings, lock)
    job = (
        connection.execute(query, {"job": job_id}).first()
        if re.fullmatch("[0-9a-f]+", job_id)
        else None
    )
    if job is None:
        raise JobNotFound(f"There is no job {excerpt(job_id)}.", field="id")
    return job


def newest(
    connection: Connection,
    *,
    limit: int | None = None,
    before: tuple[float, str] | None = None,
    idle_seconds: float | None = None,
    since: float | None = None,
    until: float | None = None,
    labels: Mapping[str, str] | None = None,
    needs_attention: bool = False,
    **allowed: Sequence[object],
) -> Sequence[JobRow]:
    """Jobs, newest first. Each further keyword names a column and the values that it may have."""
    query = select(*_WITHOUT_FINDINGS).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    succeeded = jobs.c.state == "succeeded"
    if before:
        query = query.where(tuple_(jobs.c.created_at, jobs.c.id) < before)
    if idle_seconds:
        query = query.where(jobs.c.updated_at < NOW - idle_seconds)
    if since is not None:
        query = query.where(jobs.c.created_at >= since)
    if until is not None:
        query = query.where(jobs.c.created_at < until)
    if allowed.get("verdict"):  # that of an unfinished job is only what it has found so far
        query = query.where(succeeded)
    if needs_attention:
        query = query.where((jobs.c.state == "failed") | succeeded & (jobs.c.verdict != "passed"))
    filters = [jobs.c[column].in_(values) for column, values in allowed.items() if values]
    filters += [jobs.c.labels[key].as_string() == value for key, value in (labels or {}).items()]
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


def advance(connection: Connection, job_id: str, done: Portion, since: float, **found: Any) -> None:
    """Add work that went on from `since` until now. The last shard's finishes the job."""
    work = {"more_done": done.instances, "more_cost": done.cost, "since": since}
    if connection.scalar(_advance_statement(), {"job": job_id, **work, **found}):
        _end(connection, job_id, state="succeeded")


def set_progress(connection: Connection, job_id: str, **counters: int) -> None:
    """Overwrite `done`, `cost_done` or `total`, for a job that only learns its size by running."""
    elapsed = jobs.c.active_seconds + _elapsed(jobs.c.updated_at)
    _change(connection, job_id, ("running",), active_seconds=elapsed, **counters)


def cancel(connection: Connection, job_id: str, code: str | None = None) -> None:
    job = get(connection, job_id, lock=True)
    if job.state not in (*OPEN_JOB, "cancelled"):
        raise Conflict(f"Job {job_id} has already {job.state}, so it cannot be cancelled.")
    _stop(connection, job_id, state="cancelled", error_code=code)


def fail(connection: Connection, job_id: str, code: str, error: str) -> None:
    _stop(connection, job_id, state="failed", error_code=code, error=error)


def reopen(connection: Connection, job_id: str) -> None:
    cleared = dict.fromkeys(("error", "error_code", "finished_at"))
    _change(connection, job_id, ("failed", "cancelled"), state="queued", **cleared)
    connection.execute(
        update(shards)
        .where(shards.c.job_id == job_id, shards.c.state == ShardState.STOPPED)
        .values(state=ShardState.PENDING, failures=0, interruptions=0)
    )


def start_over(connection: Connection, job_id: str, puzzle: Puzzle) -> None:
    """Forget what an open job has found, and run all of it under the puzzle's versions."""
    if get(connection, job_id, lock=True).state not in OPEN_JOB:
        return
    nothing_done = {"done": 0, "cost_done": 0, "findings": None, "verdict": None}
    _change(connection, job_id, OPEN_JOB, state="queued", **versions_of(puzzle), **nothing_done)
    close_shards(connection, job_id, ShardState.STOPPED)
    fresh = {"state": ShardState.PENDING, "failures": 0, "interruptions": 0}
    connection.execute(update(shards).where(shards.c.job_id == job_id).values(fresh))
    connection.execute(delete(chunks).where(chunks.c.job_id == job_id, chunks.c.file != "upload"))


def close_shards(connection: Connection, job_id: str, state: ShardState, after: int = -1) -> None:
    """End the job's open shards that are numbered above `after`, and the attempts at them."""
    later = shards.c.job_id == job_id, shards.c.number > after
    connection.execute(
        update(shards).where(*later, shards.c.state.in_(OPEN_SHARD)).values(state=state)
    )
    # Second, because that update has waited for any claim that was under way, and its attempt.
    connection.execute(
        update(attempts)
        .where(attempts.c.outcome == "running")
        .where(attempts.c.shard_id.in_(select(shards.c.id).where(*later)))
        .values(outcome="stopped", finished_at=NOW)
    )


# Building a statement costs more than running it, so those for every shard are built once.
@cache
def _get_statement(findings: bool, lock: bool) -> Executable:
    query = select(*(jobs.c if findings else _WITHOUT_FINDINGS)).where(
        jobs.c.id == bindparam("job")
    )
    # Not FOR UPDATE, which would wait for everyone inserting blocks that refer to this job.
    return query.with_for_update(key_share=True) if lock else query


@cache
def _advance_statement() -> Executable:
    """It returns whether the job has no open shards left."""
    since = bindparam("since", type_=jobs.c.updated_at.type)
    counted_until = case((jobs.c.updated_at > since, jobs.c.updated_at), else_=since)
    is_open = exists().where(shards.c.job_id == bindparam("job"), shards.c.state.in_(OPEN_SHARD))
    change = _in_state(("running",)).values(
        done=jobs.c.done + bindparam("more_done"),
        cost_done=jobs.c.cost_done + bindparam("more_cost"),
        active_seconds=jobs.c.active_seconds + _elapsed(counted_until),
    )
    return change.returning(~is_open)


def _in_state(states: Sequence[str]) -> Update:
    change = update(jobs).where(jobs.c.id == bindparam("job"), jobs.c.state.in_(states))
    return change.values(revision=jobs.c.revision + 1, updated_at=NOW)


def _change(connection: Connection, job_id: str, states: Sequence[str], **values: Any) -> bool:
    return connection.execute(_in_state(states).values(values), {"job": job_id}).rowcount > 0


def _stop(connection: Connection, job_id: str, **values: Any) -> None:
    if _end(connection, job_id, **values):
        close_shards(connection, job_id, ShardState.STOPPED)


def _end(connection: Connection, job_id: str, **values: Any) -> bool:
    if not _change(connection, job_id, OPEN_JOB, finished_at=NOW, **values):
        return False
    job = get(connection, job_id)
    if job.request.get("force"):
        # Blocks that came out the same now name this job. Caches hear of it once, not per shard.
        invalidate_caches(connection)
    if job.announce:
        message = {"id": f"msg_{secrets.token_hex(12)}", "job": job._asdict()}
        connection.execute(insert(webhooks).values(**message, created_at=NOW, due_at=NOW))
    return True


def _elapsed(since: ColumnElement[float]) -> ColumnElement[float]:
    return case((since < NOW, NOW - since), else_=0)  # the clock may have been set back
