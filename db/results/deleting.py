"""Delete stored results, and give their space back."""

import math
import time
from collections.abc import Mapping

from sqlalchemy import Connection, delete, func, select, tuple_

from db.connection.database import Database
from db.results.blocks import CACHE_TRUST_SECONDS, invalidate_caches
from db.schema import blocks

_BLOCKS_PER_TRANSACTION = 200  # so that running jobs never wait long to commit
_LARGEST_SIDE = 2**31 - 1


def delete_results(database: Database, puzzle: str, bounds: Mapping[str, tuple[int, int]]) -> int:
    """Return how many instances went. A side that `bounds` leaves out may have any length."""
    b = blocks.c
    inside = [b.puzzle == puzzle] + [
        b[side.lower()].between(min(low, _LARGEST_SIDE), min(high, _LARGEST_SIDE))
        for side, (low, high) in bounds.items()
    ]
    some = select(*blocks.primary_key).where(*inside).limit(_BLOCKS_PER_TRANSACTION)
    statement = delete(blocks).where(tuple_(*blocks.primary_key).in_(some))
    instances, deleted = b.solved + b.impossible + b.failed + b.unproven, 0
    while True:
        with database.write(timeout=math.inf) as connection:
            counts = connection.scalars(statement.returning(instances)).all()
            if not counts:
                break
            invalidate_caches(connection)
        deleted += sum(counts)
    time.sleep(CACHE_TRUST_SECONDS)  # after which no API serves them from its cache
    return deleted


def has_results(database: Database, puzzle: str) -> bool:
    with database.read() as connection:
        return (
            connection.scalar(select(blocks.c.puzzle).filter_by(puzzle=puzzle).limit(1)) is not None
        )


def compact(database: Database) -> int:
    """Rewrite the store without its gaps, and return by how many bytes it shrank.

    Either database would otherwise keep the space for later rows. Others wait meanwhile.
    """
    with database.read(timeout=math.inf) as connection:
        before = _size(database, connection)
        connection.exec_driver_sql("VACUUM" if database.file else "VACUUM FULL blocks")
        return max(0, before - _size(database, connection))


def _size(database: Database, connection: Connection) -> int:
    if database.file:
        return database.file.stat().st_size
    return int(connection.execute(select(func.pg_total_relation_size("blocks"))).scalar_one())
