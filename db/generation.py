"""The store's generation, whose change tells every cache that what it holds may be outdated."""

import secrets

from sqlalchemy import Connection, bindparam, exists, select, update

from db.connection.sql import Strict
from db.schema import blocks, jobs, store

#: How long a cache may go on serving blocks without looking at the generation again.
CACHE_TRUST_SECONDS = 0.1

_CURRENT = select(store.c.generation)
_CURRENT_IF_STORED = _CURRENT.where(
    exists().where(
        blocks.c.puzzle == bindparam("puzzle"),
        blocks.c.key == bindparam("key"),
        (Strict(blocks.c.verified_at) == bindparam("time"))
        # If its job is still on record, another job's block in its place is a later one.
        | (blocks.c.job_id != bindparam("job")) & exists().where(jobs.c.id == bindparam("job")),
    )
)


def invalidate_caches(connection: Connection) -> None:
    """The new generation is random, so that a restored store cannot count up to it again."""
    connection.execute(update(store).values(generation=secrets.randbits(62)))


def current(connection: Connection) -> int:
    return int(connection.execute(_CURRENT).scalar_one())


def current_unless_restored(
    connection: Connection, puzzle: str, key: bytes, job_id: str, verified_at: float
) -> int | None:
    """None if the store has been restored to a time before this block was stored."""
    given = {"puzzle": puzzle, "key": key, "time": verified_at, "job": job_id}
    found: int | None = connection.scalar(_CURRENT_IF_STORED, given)
    return found
