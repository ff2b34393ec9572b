"""Forget what is old, but never an answer or the report that backs one."""

from sqlalchemy import Connection, delete, exists, select

from db.connection.clock import NOW
from db.schema import blocks, jobs, workers

_JOBS_PER_PASS = 200


def prune(connection: Connection, keep_days: float) -> None:
    old = (
        select(jobs.c.id)
        .where(jobs.c.finished_at < NOW - keep_days * 86400)
        .where(~exists().where(blocks.c.job_id == jobs.c.id))
        .limit(_JOBS_PER_PASS)
        .with_for_update(skip_locked=True)
    )
    connection.execute(delete(jobs).where(jobs.c.id.in_(list(connection.scalars(old)))))
    connection.execute(delete(workers).where(workers.c.alive_until < NOW - 3600))
