"""Let new and retried jobs in, one at a time: never twice, and never past a submitter's share."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select

from db.connection.sql import NOW
from db.errors import Conflict, IdempotencyConflict, TooManyJobs
from db.queue.jobs import JobOptions, Shard, add_shards, get, newest, reopen, versions_of
from db.schema import OPEN_JOB, jobs, store
from gridproof.puzzle import Puzzle


@dataclass(frozen=True)
class NewJob:
    kind: str
    puzzle: Puzzle
    request: dict[str, Any]
    options: JobOptions
    urgent: bool
    announce: bool
    replaces_results: bool
    shared_by: dict[str, Any] | None
    """An open job whose request has these fields serves this one too."""

    @property
    def key(self) -> str | None:
        """The idempotency key as it is stored: after its sender's name, which holds no tab."""
        key, sender = self.options.idempotency_key, self.options.submitted_by or ""
        return None if key is None else f"{sender}\t{key}"


def find_duplicate(connection: Connection, new: NewJob) -> str | None:
    """The id of an earlier job that serves this request, if there is one."""
    alike: dict[str, Any] = {
        "kind": new.kind,
        "puzzle": new.puzzle.id,
        "labels": new.options.labels,
    }
    if new.key is not None:
        for job in newest(connection, idempotency_key=[new.key]):
            if _includes(job._asdict(), alike) and _asked(job.request) == _asked(new.request):
                return str(job.id)
            raise IdempotencyConflict(
                f"This Idempotency-Key belongs to job {job.id}, whose request was different.",
                field="Idempotency-Key",
            )
    elif new.shared_by is not None:
        alike |= versions_of(new.puzzle)
        for job in newest(connection, state=OPEN_JOB, urgent=[new.urgent]):
            if _includes(job._asdict(), alike) and _includes(job.request, new.shared_by):
                return str(job.id)
    return None


def require_room(connection: Connection, submitter: str | None, urgent: bool, limit: int) -> None:
    """Each submitter may have `limit` open jobs, and as many urgent ones beside them."""
    query = select(func.count()).where(
        jobs.c.state.in_(OPEN_JOB), jobs.c.submitted_by == submitter, jobs.c.urgent == urgent
    )
    if connection.execute(query).scalar_one() >= limit:
        raise TooManyJobs(
            f"The limit of {limit:,} open jobs for each submitter (GRIDPROOF_MAX_OPEN_JOBS) is "
            "reached. Wait for one to finish, or cancel one."
        )


def admit(
    connection: Connection, new: NewJob, queue: str, plan: Sequence[Shard], max_open: int
) -> tuple[str, bool]:
    """Write a job and its shards. Return its id, and False if that is the id of an earlier job."""
    _lock_admission(connection)
    if earlier := find_duplicate(connection, new):
        return earlier, False
    require_room(connection, new.options.submitted_by, new.urgent, max_open)

    job_id = secrets.token_hex(6)
    connection.execute(
        insert(jobs).values(
            id=job_id,
            kind=new.kind,
            puzzle=new.puzzle.id,
            request=new.request,
            urgent=new.urgent,
            announce=new.announce,
            replaces_results=new.replaces_results,
            idempotency_key=new.key,
            labels=new.options.labels,
            submitted_by=new.options.submitted_by,
            **versions_of(new.puzzle),
            state="queued",
            total=sum(shard.instances for shard in plan),
            cost=sum(shard.cost for shard in plan),
            created_at=NOW,
            updated_at=NOW,
            versions_seen_at=NOW,
        )
    )
    add_shards(connection, job_id, queue, new.urgent, plan)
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
    require_room(connection, job.submitted_by, job.urgent, max_open)
    reopen(connection, job_id)
    return True


def _lock_admission(connection: Connection) -> None:
    connection.execute(select(store.c.id).with_for_update())


def _asked(request: Mapping[str, Any]) -> dict[str, Any]:
    """Without what is worked out from the puzzle, which may differ between repeats of a request."""
    return {n: value for n, value in request.items() if n not in ("sampled", "scope", "summary")}


def _includes(fields: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(fields.get(name) == value for name, value in wanted.items())
