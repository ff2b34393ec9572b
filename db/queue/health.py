"""What monitoring asks of the store, beyond the queue and the coverage."""

from typing import NamedTuple

from sqlalchemy import Connection, false, func, select, update

from db.connection.clock import NOW
from db.schema import jobs, store, webhooks


class LastAudit(NamedTuple):
    age_seconds: float
    verdict: str
    """Or `error`, if the job could not run to its end."""


def try_writing(connection: Connection) -> None:
    """A database that is read-only refuses even an update of no rows."""
    connection.execute(update(store).where(false()).values(generation=0))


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


def webhooks_by_state(connection: Connection) -> dict[str, int]:
    counts = connection.execute(select(webhooks.c.state, func.count()).group_by(webhooks.c.state))
    return dict.fromkeys(("pending", "delivered", "failed"), 0) | dict(counts.all())


def webhook_delay_seconds(connection: Connection) -> float:
    """The age of the oldest announcement that is still to be delivered."""
    oldest = select(NOW - func.min(webhooks.c.created_at)).where(webhooks.c.state == "pending")
    return max(0.0, connection.scalar(oldest) or 0.0)
