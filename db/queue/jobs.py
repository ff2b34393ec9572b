"""The rows of admitted jobs: finding them, advancing them, and finishing or reopening them.

Whatever changes both a job and its shards locks the job's row first. That one rule settles every
race between committing, cancelling and recovering.
"""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Text,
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

from db.connection.sql import NOW
from db.errors import Conflict, JobNotFound
from db.generation import invalidate_caches
from db.schema import (
    OPEN_JOB,
    OPEN_SHARD,
    ShardState,
    attempts,
    blocks,
    chunks,
    jobs,
    shards,
    store,
    webhooks,
)
from gridproof.errors import excerpt
from gridproof.puzzle import Puzzle

JobRow: TypeAlias = Row[*tuple[Any, ...]]

_BACKS_RESULTS = exists().where(blocks.c.job_id == jobs.c.id)
_COLUMNS = [*jobs.c, _BACKS_RESULTS.label("backs_results")]
_WITHOUT_FINDINGS = [column for column in _COLUMNS if column is not jobs.c.findings]
_PRUNED_AT_ONCE = 200


class Shard(NamedTuple):
    """The part of a job that one worker takes at a time."""

    work: Any
    """What it covers, as JSON that only the job's kind reads."""
    instances: int
    cost: int


class JobPlan(NamedTuple):
    """A job's shards, the queue that they go to, and the request that they were cut from."""

    request: dict[str, Any]
    queue: str
    shards: Sequence[Shard]

    @property
    def columns(self) -> dict[str, Any]:
        total, cost = sum(s.instances for s in self.shards), sum(s.cost for s in self.shards)
        return {"request": self.request, "total": total, "cost": cost}


@dataclass(frozen=True)
class JobOptions:
    """What a job of any kind may have."""

    idempotency_key: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    submitted_by: str | None = None
    """A token's name, or None for the operator."""

    @property
    def columns(self) -> dict[str, Any]:
        """A key is stored after its sender's name, which holds no tab."""
        key = self.idempotency_key and f"{self.submitted_by or ''}\t{self.idempotency_key}"
        return vars(self) | {"idempotency_key": key}


def versions_of(subject: Puzzle | JobRow) -> dict[str, int]:
    return {name: getattr(subject, name) for name in ("solver_version", "validator_version")}


def has_versions(job: JobRow, puzzle: Puzzle) -> bool:
    return versions_of(job) == versions_of(puzzle)


def needs_attention(job: JobRow) -> bool:
    went_wrong = job.state == "failed" or (job.state == "succeeded" and job.verdict != "passed")
    return went_wrong and not job.dismissed


def get(
    connection: Connection, job_id: str, *, findings: bool = False, lock: bool = False
) -> JobRow:
    query = _get_statement(findings, lock)
    is_id = re.fullmatch("[0-9a-f]+", job_id)  # PostgreSQL would refuse some other texts.
    if is_id and (job := connection.execute(query, {"job": job_id}).first()):
        return job
    raise JobNotFound(f"There is no job {excerpt(job_id)}.", field="id")


def newest(
    connection: Connection,
    *,
    limit: int | None = None,
    before: tuple[float, str] | None = None,
    **conditions: Any,
) -> Sequence[JobRow]:
    """The jobs that meet the conditions of `_matching`, newest first."""
    query = select(*_WITHOUT_FINDINGS).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
    if before:
        query = query.where(tuple_(jobs.c.created_at, jobs.c.id) < before)
    return connection.execute(query.where(*_matching(**conditions)).limit(limit)).all()


def _matching(
    since: float | None = None,
    until: float | None = None,
    labels: Mapping[str, str] | None = None,
    needs_attention: bool = False,
    **allowed: Sequence[object],
) -> list[ColumnElement[bool]]:
    """Each further keyword names a column and the values that it may have."""
    filters: list[ColumnElement[bool]] = []
    succeeded = jobs.c.state == "succeeded"
    if since is not None:
        filters.append(jobs.c.created_at >= since)
    if until is not None:
        filters.append(jobs.c.created_at < until)
    if allowed.get("verdict"):  # An unfinished job's verdict is only provisional.
        filters.append(succeeded)
    if needs_attention:
        went_wrong = (jobs.c.state == "failed") | succeeded & (jobs.c.verdict != "passed")
        filters += [went_wrong, ~jobs.c.dismissed]
    filters += [jobs.c[column].in_(values) for column, values in allowed.items() if values]
    return filters + [_has_label(key, value) for key, value in (labels or {}).items()]


def _has_label(key: str, value: str) -> ColumnElement[bool]:
    """Search the JSON's text, since on SQL_ASCII every JSON operator fails at an escaped letter.

    A key holds no quote, so the entry cannot match within a value. SQLite's LIKE would ignore case.
    """
    text, entry = jobs.c.labels.cast(Text), json.dumps({key: value})[1:-1]
    return func.replace(text, entry, "") != text


def last_finished(connection: Connection, **conditions: Any) -> JobRow | None:
    query = select(*_WITHOUT_FINDINGS).order_by(jobs.c.finished_at.desc().nulls_last()).limit(1)
    return connection.execute(query.where(*_matching(**conditions))).first()


def stalled(connection: Connection, seconds: float) -> Sequence[JobRow]:
    """The open jobs that have not moved for so long, although the queue was not paused."""
    cutoff = NOW - seconds
    was_running = exists().where(~store.c.paused, store.c.resumed_at < cutoff)
    query = select(*_WITHOUT_FINDINGS).where(jobs.c.state.in_(OPEN_JOB), was_running)
    return connection.execute(query.where(jobs.c.updated_at < cutoff)).all()


def count_by_state(connection: Connection, **conditions: Any) -> dict[str, int]:
    query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    return dict(connection.execute(query.where(*_matching(**conditions))).all())


def seconds_without_progress(connection: Connection) -> float:
    """Since any job last moved. It is 0 if none is open, or if the queue is paused."""
    last = func.coalesce(func.max(jobs.c.updated_at).filter(jobs.c.done > 0), 0)
    oldest = func.min(jobs.c.updated_at).filter(jobs.c.state.in_(OPEN_JOB))
    now, moved, waiting_since = connection.execute(select(NOW, last, oldest)).one()
    queue = connection.execute(select(store.c.paused, store.c.resumed_at)).one()
    if waiting_since is None or queue.paused:
        return 0.0
    return float(now - max(moved, waiting_since, queue.resumed_at))


def create(connection: Connection, row: dict[str, Any], plan: JobPlan) -> str:
    """`row` has the columns that say what was asked for. Return the new job's id."""
    job_id = secrets.token_hex(6)
    times = dict.fromkeys(("created_at", "updated_at", "versions_seen_at"), NOW)
    connection.execute(insert(jobs).values(id=job_id, state="queued", **row | plan.columns | times))
    _add_shards(connection, job_id, row["urgent"], plan)
    return job_id


def start(connection: Connection, job_id: str) -> None:
    started_at = func.coalesce(jobs.c.started_at, NOW)
    _change(connection, job_id, ("queued",), state="running", started_at=started_at)


def advance(connection: Connection, job_id: str, done: Shard, since: float, **found: Any) -> None:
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
    _end(connection, job_id, state="cancelled", error_code=code)


def fail(connection: Connection, job_id: str, code: str, error: str) -> None:
    _end(connection, job_id, state="failed", error_code=code, error=error)


def reopen(connection: Connection, job_id: str) -> None:
    cleared = dict.fromkeys(("error", "error_code", "finished_at"))
    _change(connection, job_id, ("failed", "cancelled"), state="queued", dismissed=False, **cleared)
    connection.execute(
        update(shards)
        .where(shards.c.job_id == job_id, shards.c.state == ShardState.STOPPED)
        .values(state=ShardState.PENDING, failures=0, interruptions=0)
    )


def note_versions_seen(connection: Connection, job_id: str) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(versions_seen_at=NOW))


def replace_plan(connection: Connection, job: JobRow, puzzle: Puzzle, plan: JobPlan) -> None:
    """Forget what a locked, open job has found, and run a new plan under the puzzle's versions."""
    nothing_done = {"state": "queued", "done": 0, "cost_done": 0, "findings": None, "verdict": None}
    versions = {**versions_of(puzzle), "versions_seen_at": NOW}
    _change(connection, job.id, OPEN_JOB, **plan.columns, **nothing_done, **versions)
    # The old shards stay. SQLite would give their ids to the new ones, and revive old leases.
    close_shards(connection, job.id, ShardState.SKIPPED)
    connection.execute(update(shards).filter_by(job_id=job.id).values(state=ShardState.SKIPPED))
    _add_shards(connection, job.id, job.urgent, plan)
    connection.execute(delete(chunks).where(chunks.c.job_id == job.id, chunks.c.file != "upload"))


def dismiss(connection: Connection, job_id: str) -> None:
    """The job needs no more attention, unless it is retried and goes wrong again."""
    _require_finished(connection, job_id, "dismissed")
    change = update(jobs).filter_by(id=job_id)
    connection.execute(change.values(dismissed=True, revision=jobs.c.revision + 1))


def remove(connection: Connection, job_id: str) -> None:
    """Delete a finished job, with its attempts, its files and its settled announcements."""
    # The full lock comes first, because a late attempt holds a share of it while it stores blocks.
    connection.execute(select(jobs.c.id).filter_by(id=job_id).with_for_update())
    _require_finished(connection, job_id, "deleted")
    if not connection.execute(delete(jobs).where(jobs.c.id == job_id, ~_BACKS_RESULTS)).rowcount:
        raise Conflict(
            f"Job {job_id} is kept, since its report is the evidence for results that are stored."
        )
    about_it = webhooks.c.job.cast(Text).startswith(f'{{"id": "{job_id}"')  # See `_has_label`.
    connection.execute(delete(webhooks).where(about_it, webhooks.c.state != "pending"))


def prune(connection: Connection, keep_days: float) -> Sequence[str]:
    """Delete some old jobs, but none whose report backs a stored result. Return their ids."""
    old = select(jobs.c.id).where(jobs.c.finished_at < NOW - keep_days * 86400, ~_BACKS_RESULTS)
    ids = connection.scalars(old.limit(_PRUNED_AT_ONCE).with_for_update(skip_locked=True)).all()
    connection.execute(delete(jobs).where(jobs.c.id.in_(ids)))
    return ids


def close_shards(connection: Connection, job_id: str, state: ShardState, after: int = -1) -> None:
    """End the job's open shards that are numbered above `after`, and the attempts at them."""
    later = shards.c.job_id == job_id, shards.c.number > after
    connection.execute(
        update(shards).where(*later, shards.c.state.in_(OPEN_SHARD)).values(state=state)
    )
    # This comes second, so that it sees the attempt of any claim that the first update waited for.
    connection.execute(
        update(attempts)
        .where(attempts.c.outcome == "running")
        .where(attempts.c.shard_id.in_(select(shards.c.id).where(*later)))
        .values(outcome="stopped", finished_at=NOW)
    )


# Building a statement costs more than running it, so those for every shard are built once.
@cache
def _get_statement(findings: bool, lock: bool) -> Executable:
    query = select(*_COLUMNS if findings else _WITHOUT_FINDINGS)
    query = query.where(jobs.c.id == bindparam("job"))
    # A full lock would wait for everyone who is inserting blocks that refer to this job.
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


def _add_shards(connection: Connection, job_id: str, urgent: bool, plan: JobPlan) -> None:
    common = {"job_id": job_id, "queue": plan.queue, "urgent": urgent, "state": ShardState.PENDING}
    rows = [{"number": n, **common, **shard._asdict()} for n, shard in enumerate(plan.shards)]
    connection.execute(insert(shards), rows)


def _require_finished(connection: Connection, job_id: str, action: str) -> None:
    if (state := get(connection, job_id, lock=True).state) in OPEN_JOB:
        raise Conflict(f"Job {job_id} is {state}, so it cannot be {action}. Cancel it first.")


def _in_state(states: Sequence[str]) -> Update:
    change = update(jobs).where(jobs.c.id == bindparam("job"), jobs.c.state.in_(states))
    return change.values(revision=jobs.c.revision + 1, updated_at=NOW)


def _change(connection: Connection, job_id: str, states: Sequence[str], **values: Any) -> bool:
    return connection.execute(_in_state(states).values(values), {"job": job_id}).rowcount > 0


def _end(connection: Connection, job_id: str, **values: Any) -> None:
    if not _change(connection, job_id, OPEN_JOB, finished_at=NOW, **values):
        return
    job = get(connection, job_id)
    if job.state != "succeeded":
        close_shards(connection, job_id, ShardState.STOPPED)
    if job.replaces_results:
        # Blocks that came out the same now name this job. Caches hear of it once, not per shard.
        invalidate_caches(connection)
    if job.announce:
        message = {"id": f"msg_{secrets.token_hex(12)}", "job": job._asdict()}
        connection.execute(insert(webhooks).values(**message, created_at=NOW, due_at=NOW))


def _elapsed(since: ColumnElement[float]) -> ColumnElement[float]:
    return case((since < NOW, NOW - since), else_=0)  # The clock may have been set back.
