"""Let new and retried jobs in, one at a time: never twice, and never past a submitter's share.

A `row` holds the columns of a job, which need not exist yet.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select

from db.errors import Conflict, IdempotencyConflict, TooManyJobs
from db.queue.jobs import get, newest, reopen
from db.schema import OPEN_JOB, jobs, store

_ALIKE = ("kind", "puzzle", "labels")
#: These fields of a request are worked out from the puzzle, and may differ between its repeats.
_WORKED_OUT = ("sampled", "scope", "summary")


def lock(connection: Connection) -> None:
    """No other job gets in until this transaction ends."""
    connection.execute(select(store.c.id).with_for_update())


def check(
    connection: Connection, row: Mapping[str, Any], shared_by: dict[str, Any] | None, max_open: int
) -> str | None:
    """The id of an earlier job that serves the request. Without one, there must be room for it.

    An open job serves it if its request has the fields in `shared_by`.
    """
    if key := row["idempotency_key"]:
        for job in newest(connection, idempotency_key=[key]):
            asked = (job.request.keys() | row["request"].keys()).difference(_WORKED_OUT)
            if _agree(job._asdict(), row, *_ALIKE) and _agree(job.request, row["request"], *asked):
                return str(job.id)
            raise IdempotencyConflict(
                f"This Idempotency-Key belongs to job {job.id}, whose request was different.",
                field="Idempotency-Key",
            )
    elif shared_by is not None:
        for job in newest(connection, state=OPEN_JOB, urgent=[row["urgent"]]):
            is_alike = _agree(job._asdict(), row, *_ALIKE, "solver_version", "validator_version")
            if is_alike and _agree(job.request, shared_by, *shared_by):
                return str(job.id)
    _require_room(connection, row["submitted_by"], row["urgent"], max_open)
    return None


def retry(connection: Connection, job_id: str, max_open: int) -> bool:
    """Reopen the shards that did not commit. Return False if the job was open already."""
    job = get(connection, job_id, lock=True)
    lock(connection)  # This comes second, since a job that ends may lock the store's row too.
    if job.state == "succeeded":
        raise Conflict(
            f"Job {job_id} ran to its end, so nothing is left to retry. Start a new one."
        )
    if job.state in OPEN_JOB:
        return False
    _require_room(connection, job.submitted_by, job.urgent, max_open)
    reopen(connection, job_id)
    return True


def _require_room(connection: Connection, submitter: str | None, urgent: bool, limit: int) -> None:
    """Each submitter may have `limit` open jobs, and as many urgent ones beside them."""
    query = select(func.count()).where(
        jobs.c.state.in_(OPEN_JOB), jobs.c.submitted_by == submitter, jobs.c.urgent == urgent
    )
    if connection.execute(query).scalar_one() >= limit:
        raise TooManyJobs(
            f"The limit of {limit:,} open jobs for each submitter (GRIDPROOF_MAX_OPEN_JOBS) is "
            "reached. Wait for one to finish, or cancel one."
        )


def _agree(one: Mapping[str, Any], other: Mapping[str, Any], *names: str) -> bool:
    return all(one.get(name) == other.get(name) for name in names)
