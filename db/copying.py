"""Copy a whole store into an empty database, and check the copy.

The target is written and checked in one transaction, so an interrupted copy leaves it empty.
"""

import math
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias

import xxhash
from sqlalchemy import Connection, LargeBinary, Table, exc, exists, func, insert, inspect, select
from sqlalchemy import table as table_named

from db import schema
from db.connection.database import Database
from db.connection.sql import Strict
from db.errors import Conflict, DamagedBlock
from db.generation import invalidate_caches
from db.migrate import open_database
from db.queue import fleet
from gridproof.errors import GridproofError
from gridproof.settings.model import Settings

Records: TypeAlias = list[dict[str, Any]]

# The target keeps its own identity, and workers belong to the store that they are connected to.
_LEFT_OUT = ("alembic_version", "store", "workers")
_TABLES = {t.name: t for t in schema.metadata.sorted_tables if t.name not in _LEFT_OUT}


class CopyFailed(GridproofError):
    code = "copy_failed"


@dataclass
class _Tally:
    """By table. The digests are sums, because two databases need not sort text alike."""

    rows: Counter[str] = field(default_factory=Counter)
    digests: Counter[str] = field(default_factory=Counter)

    def add(self, name: str, records: Records) -> None:
        self.rows[name] += len(records)
        for record in records:
            values = [xxhash.xxh3_128_digest(v) if type(v) is bytes else v for v in record.values()]
            self.digests[name] += xxhash.xxh3_128_intdigest(ascii(values).encode())


@dataclass(frozen=True)
class Copied:
    rows: dict[str, int]
    """By table."""
    source_changed: bool
    """Whether the source has moved on from the state that was copied."""


def copy_store(
    source: Database, target_settings: Settings, on_progress: Callable[[int, int], object]
) -> Copied:
    with Database(target_settings) as target, target.read() as connection:
        _require_empty(connection)  # Opening it would migrate a store that is in use.
    with source.read() as connection:
        was_paused = fleet.is_paused(connection)
    with tempfile.TemporaryFile(dir=source.file and source.file.parent) as spool:
        original, version = _snapshot(source, spool)
        if not original.rows:
            raise Conflict(
                "This store is empty, so there is nothing to copy. "
                "GRIDPROOF_HOME or GRIDPROOF_DATABASE_URL names the store to copy from."
            )
        with open_database(target_settings) as target, target.write(math.inf) as connection:
            if target.file:
                target.file.chmod(0o600)  # An empty file that was there may be open to all.
            invalidate_caches(connection)  # Its lock also keeps out new jobs and other copies.
            _require_empty(connection)
            done = 0
            for name, records in _unspooled(spool):
                _insert(connection, name, records)
                on_progress(done := done + len(records), original.rows.total())
            _continue_numbering(connection)
            _check(connection, original)
            if was_paused:
                fleet.pause(connection)
    with source.read(math.inf) as connection:
        changed = _version(connection) != version
    return Copied({name: original.rows[name] for name in _TABLES}, changed)


def _require_empty(connection: Connection) -> None:
    for name in inspect(connection).get_table_names():
        if name not in _LEFT_OUT and connection.scalar(
            select(exists().select_from(table_named(name)))
        ):
            raise Conflict(f"The target is not empty: its table {name!r} has rows.")


def _snapshot(source: Database, spool: IO[bytes]) -> tuple[_Tally, object]:
    """Read one state of the source into a file. SQLite's writers have to wait only for this."""
    tally = _Tally()
    with source.read(math.inf) as connection:
        isolation = "" if source.file else "ISOLATION LEVEL REPEATABLE READ"
        connection.exec_driver_sql(f"BEGIN {isolation}")
        for name, records in _read(connection):
            tally.add(name, records)
            pickle.dump((name, records), spool)
        return tally, _version(connection)


def _unspooled(spool: IO[bytes]) -> Iterator[tuple[str, Records]]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _read(connection: Connection) -> Iterator[tuple[str, Records]]:
    """Tables come after those that they refer to."""
    for name, table in _TABLES.items():
        is_bulky = any(isinstance(column.type, LargeBinary) for column in table.c)
        query = select(*(Strict(c) if table is schema.blocks else c for c in table.c))
        with connection.execute(query.execution_options(yield_per=16 if is_bulky else 500)) as rows:
            for some in rows.partitions():
                yield name, [_record(table, tuple(row)) for row in some]


def _record(table: Table, row: tuple[Any, ...]) -> dict[str, Any]:
    if table is schema.blocks and None in row:
        raise DamagedBlock(
            f"A stored block of {row[0]} is damaged, and cannot be copied. "
            "Mend it with `gridproof audit` and then `gridproof precompute --damaged`."
        )
    # An error's text may quote a NUL, which PostgreSQL cannot hold.
    values = (value.replace("\0", "\ufffd") if type(value) is str else value for value in row)
    return dict(zip(table.c.keys(), values, strict=True))


def _insert(connection: Connection, name: str, records: Records) -> None:
    try:
        connection.execute(insert(_TABLES[name]), records)
    except (exc.DataError, exc.IntegrityError) as error:
        cause = str(error.orig).partition("\n")[0]
        raise CopyFailed(
            f"The target refuses a row of {name}, and is left empty: {cause}"
        ) from None


def _continue_numbering(connection: Connection) -> None:
    """PostgreSQL's sequences take no notice of rows that bring their own numbers."""
    for name, table in _TABLES.items() if connection.dialect.name == "postgresql" else ():
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))


def _check(connection: Connection, original: _Tally) -> None:
    copy = _Tally()
    for name, records in _read(connection):
        copy.add(name, records)
    for name in _TABLES:
        if (copy.rows[name], copy.digests[name]) != (original.rows[name], original.digests[name]):
            raise CopyFailed(
                f"The copy of {name} differs from the source. The target is left empty."
            )


def _version(connection: Connection) -> object:
    """Something that changes with every job's progress, every deletion and every token."""
    jobs, tokens = schema.jobs.c, schema.tokens.c
    queries = (
        select(func.count(), func.sum(jobs.revision), func.max(jobs.created_at)),
        select(func.count(), func.count(tokens.revoked_at)),
        select(schema.store.c.generation),
    )
    return [tuple(connection.execute(query).one()) for query in queries]
