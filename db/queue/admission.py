"""Let new and retried jobs in, one at a time: never twice, and never past the limit."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    func,
    insert,
    select,
)

from db.connection.clock import NOW
from db.errors import Conflict, IdempotencyConflict, TooManyJobs
from db.queue.jobs import JobOptions, get, newest, reopen, versions_of
from db.schema import (
    OPEN_JOB,
    jobs,
    shards,
    store,
)
from gridproof.puzzle import Puzzle
from gridproof.space import Portion


@dataclass(frozen=True)
class NewJob:
    kind: str
    puzzle: Puzzle
    request: dict[str, Any]
    options: JobOptions
    urgent: bool
    announce: bool
    shared_by: dict[str, Any] | None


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


def retry(connection: Connection, job_id: str, max_open: int) -> bool:
    """Reopen the shards that did not commit. Return False if the job was open already."""
    job = get(connection, job_id, lock=True)
    _lock_admission(connection)  # second, since a job that ends may lock the store's row too
    if job.state == "succeeded":
        raise Conflict(
            f"Job {job_id} ran to its end, so nothing is left to retry. Start a new one."
        )
    if job.state in OPEN_JOB:
        return False
    _require_vacancy(connection, job.urgent, max_open)
    reopen(connection, job_id)
    return True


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
