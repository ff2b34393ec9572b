"""A job's life: admitted, advanced by its shards, and then finished, stopped or reopened.

Whatever changes both a job and its shards locks the job's row first. That one rule settles every
race between committing, cancelling and recovering.
"""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    case,
    delete,
    exists,
    func,
    insert,
    select,
    tuple_,
    update,
)

from db.clock import NOW
from db.errors import Conflict, IdempotencyConflict, JobNotFound, TooManyJobs
from db.schema import (
    OPEN_JOB,
    OPEN_SHARD,
    ShardState,
    attempts,
    chunks,
    jobs,
    shards,
    store,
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


@dataclass(frozen=True)
class NewJob:
    kind: str
    puzzle: Puzzle
    request: dict[str, Any]
    options: JobOptions
    urgent: bool
    announce: bool
    shared_by: dict[str, Any] | None


def versions_of(subject: Puzzle | JobRow) -> dict[str, int]:
    return {name: getattr(subject, name) for name in ("solver_version", "validator_version")}


def has_versions(job: JobRow, puzzle: Puzzle) -> bool:
    return versions_of(job) == versions_of(puzzle)


def earlier_or_vacancy(connection: Connection, new: NewJob, max_open: int) -> str | None:
    """Return the id of an equal, earlier job. If there is none, raise unless there is room."""
    if not (earlier := _earlier(connection, new)):
        _require_vacancy(connection, new.urgent, max_open)
    return earlier


def admit(
    connection: Connection, new: NewJob, queue: str, plan: Sequence[Portion], max_open: int
) -> tuple[str, bool]:
    """Write a job and its shards. Return its id, and False if that of an equal, earlier job."""
    _lock_admission(connection)
    if earlier := earlier_or_vacancy(connection, new, max_open):
        return earlier, False

    job_id = secrets.token_hex(6)
    connection.execute(
        insert(jobs).values(
            id=job_id,
            kind=new.kind,
            puzzle=new.puzzle.id,
            request=new.request,
            urgent=new.urgent,
            announce=new.announce,
            **asdict(new.options),
            **versions_of(new.puzzle),
            state="queued",
            total=sum(shard.instances for shard in plan),
            cost=sum(shard.cost for shard in plan),
            created_at=NOW,
            updated_at=NOW,
        )
    )
    common = {"job_id": job_id, "queue": queue, "urgent": new.urgent, "state": "pending"}
    rows = [{"number": n, **common, **shard._asdict()} for n, shard in enumerate(plan)]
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
        active_seconds=jobs.c.active_seconds + _elapsed(counted_until),
        **found,
    )
    unfinished = exists().where(shards.c.job_id == job_id, shards.c.state.in_(OPEN_SHARD))
    if not connection.scalar(select(unfinished)):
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


def retry(connection: Connection, job_id: str, max_open: int) -> bool:
    """Reopen the shards that did not commit. Return False if the job was open already."""
    _lock_admission(connection)
    job = get(connection, job_id, lock=True)
    if job.state == "succeeded":
        raise Conflict(
            f"Job {job_id} ran to its end, so nothing is left to retry. Start a new one."
        )
    if job.state in OPEN_JOB:
        return False
    _require_vacancy(connection, job.urgent, max_open)
    cleared = dict.fromkeys(("error", "error_code", "finished_at"))
    _change(connection, job_id, (job.state,), state="queued", **cleared)
    connection.execute(
        update(shards)
        .where(shards.c.job_id == job_id, shards.c.state == ShardState.STOPPED)
        .values(state=ShardState.PENDING, failures=0, interruptions=0)
    )
    return True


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
    still_open = (
        shards.c.job_id == job_id,
        shards.c.state.in_(OPEN_SHARD),
        shards.c.number > after,
    )
    connection.execute(
        update(attempts)
        .where(attempts.c.outcome == "running")
        .where(attempts.c.shard_id.in_(select(shards.c.id).where(*still_open)))
        .values(outcome="stopped", finished_at=NOW)
    )
    connection.execute(update(shards).where(*still_open).values(state=state))


def _change(connection: Connection, job_id: str, states: Sequence[str], **values: Any) -> bool:
    change = update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(states))
    result = connection.execute(
        change.values(revision=jobs.c.revision + 1, updated_at=NOW, **values)
    )
    return result.rowcount > 0


def _stop(connection: Connection, job_id: str, **values: Any) -> None:
    if _end(connection, job_id, **values):
        close_shards(connection, job_id, ShardState.STOPPED)


def _end(connection: Connection, job_id: str, **values: Any) -> bool:
    if not _change(connection, job_id, OPEN_JOB, finished_at=NOW, **values):
        return False
    if (job := get(connection, job_id)).announce:
        message = {"id": f"msg_{secrets.token_hex(12)}", "job": job._asdict()}
        connection.execute(insert(webhooks).values(**message, created_at=NOW, due_at=NOW))
    return True


def _elapsed(since: ColumnElement[float]) -> ColumnElement[float]:
    return case((since < NOW, NOW - since), else_=0)  # the clock may have been set back


def _lock_admission(connection: Connection) -> None:
    connection.execute(select(store.c.id).with_for_update())


def _earlier(connection: Connection, new: NewJob) -> str | None:
    key, subject = new.options.idempotency_key, {"kind": new.kind, "puzzle": new.puzzle.id}
    if key is not None:
        keyed = newest(connection, idempotency_key=[key])
        repeated = subject | {"request": new.request} | asdict(new.options)
        if keyed and not _has(keyed[0]._asdict(), repeated):
            raise IdempotencyConflict(
                f"This Idempotency-Key belongs to job {keyed[0].id}, whose request was different.",
                field="Idempotency-Key",
            )
        return keyed[0].id if keyed else None
    if new.shared_by is not None:
        alike = subject | versions_of(new.puzzle) | {"labels": new.options.labels}
        for job in newest(connection, state=OPEN_JOB, urgent=[new.urgent]):
            if _has(job._asdict(), alike) and _has(job.request, new.shared_by):
                return str(job.id)
    return None


def _has(fields: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(fields.get(name) == value for name, value in wanted.items())


def _require_vacancy(connection: Connection, urgent: bool, max_open: int) -> None:
    """Single answers are counted apart, so that a full queue of sweeps cannot shut them out."""
    query = select(func.count()).where(jobs.c.state.in_(OPEN_JOB), jobs.c.urgent == urgent)
    if connection.execute(query).scalar_one() >= max_open:
        raise TooManyJobs(
            f"The limit of {max_open:,} open jobs (GRIDPROOF_MAX_OPEN_JOBS) is reached. "
            "Wait for one to finish, or cancel one."
        )
