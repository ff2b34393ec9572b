"""What monitoring asks of the store, beyond the queue and the coverage."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from db.connection.clock import NOW
from db.schema import jobs


class LastAudit(NamedTuple):
    age_seconds: float
    verdict: str
    """Or `error`, if the job could not run to its end."""


def last_audit(connection: Connection, puzzle_id: str) -> LastAudit | None:
    """An audit of a single answer, which is urgent, says little about the store."""
    query = (
        select(NOW - jobs.c.finished_at, jobs.c.state, jobs.c.verdict)
        .where(jobs.c.kind == "audit", jobs.c.puzzle == puzzle_id, ~jobs.c.urgent)
        .where(jobs.c.state.in_(("succeeded", "failed")))
        .order_by(jobs.c.finished_at.desc())
    )
    if (row := connection.execute(query.limit(1)).first()) is None:
        return None
    age, state, verdict = row
    return LastAudit(max(0, age), verdict if state == "succeeded" else "error")
