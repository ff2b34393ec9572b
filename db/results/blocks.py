"""Read, store, withdraw and delete blocks."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from importlib import import_module
from operator import add
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Executable,
    Text,
    any_,
    bindparam,
    case,
    cast,
    delete,
    func,
    insert,
    select,
    update,
)

from db.connection.database import Database
from db.connection.sql import NOW, Strict
from db.generation import CACHE_TRUST_SECONDS, invalidate_caches
from db.results.block_format import COUNTS, Block
from db.results.layout import numbers_in
from db.schema import blocks, jobs
from gridproof.errors import Interrupted
from gridproof.space import Bounds

_KEYS_PER_STATEMENT = 200  # Few enough that deleting never keeps a running job waiting for long.

_COUNTS_AS_TEXT = (" " + cast(blocks.c[name], Text) for name in COUNTS)
_HAS_ITS_COUNTS = blocks.c.counts_copy == reduce(add, _COUNTS_AS_TEXT, blocks.c.puzzle)
_MATCHES_COPIES = (blocks.c.key == blocks.c.key_copy) & _HAS_ITS_COUNTS
#: No damage is known. Only reading a block's payload could show some.
IS_SOUND = _MATCHES_COPIES & ~blocks.c.damaged

_SELECT = select(*(Strict(blocks.c[name]) for name in Block._fields))
_SELECT_MANY = _SELECT.where(
    blocks.c.puzzle == bindparam("id"), blocks.c.key.in_(bindparam("wanted", expanding=True))
)
_FROM_WORKER = Block._fields[: Block._fields.index("job_id")]


def get(connection: Connection, puzzle: str, key: bytes) -> Block | None:
    return get_many(connection, puzzle, [key]).get(key)


def get_many(connection: Connection, puzzle: str, keys: Sequence[bytes]) -> dict[bytes, Block]:
    """Those that are stored, by key."""
    rows = (
        connection.execute(_SELECT_MANY, {"id": puzzle, "wanted": some}) for some in _split(keys)
    )
    return {block.key: block for some in rows for block in map(Block._make, some)}


def keys_of(connection: Connection, puzzle: str, only_damaged: bool = False) -> list[bytes]:
    """In order. A key that cannot be read is given as an empty one."""
    query = select(Strict(blocks.c.key)).where(blocks.c.puzzle == puzzle)
    if only_damaged:
        query = query.where(~IS_SOUND)
    return sorted(key or b"" for key in connection.scalars(query))


def put(
    connection: Connection, new: Sequence[Block], job_id: str, replaced: Sequence[Block]
) -> None:
    """Store blocks in place of those that they were weighed against, and of no others."""
    if not new:
        return
    new = sorted(new)  # In key order, overlapping jobs cannot deadlock.
    seen = {old.key: old.checksum for old in replaced}
    if connection.dialect.name == "sqlite":
        rows = [
            dict(zip(_FROM_WORKER, block, strict=False), job_id=job_id, seen=seen.get(block.key))
            for block in new
        ]
        stored = connection.execute(_put_row_by_row(), rows)
    else:
        columns = {
            f"all_{name}": [block[n] for block in new] for n, name in enumerate(_FROM_WORKER)
        }
        stored = connection.execute(
            _put_from_arrays(), {**columns, "job": job_id, "seen": [*seen.values()]}
        )
    if stored.rowcount < len(new):
        raise Interrupted("Another job has stored other results for these instances meanwhile.")
    is_changed = any(seen.get(block.key, block.checksum) != block.checksum for block in new)
    if is_changed or any(old.damaged for old in replaced):
        # Everyone locks a job's row before the store's.
        connection.execute(select(jobs.c.id).filter_by(id=job_id).with_for_update(key_share=True))
        invalidate_caches(connection)


def withdraw(connection: Connection, damaged: Sequence[Block]) -> None:
    """Stop serving these blocks, except any that have been rewritten since they were read."""
    for block in damaged:
        unchanged = Strict(blocks.c.verified_at).is_not_distinct_from(block.verified_at)
        this = update(blocks).filter_by(puzzle=block.puzzle, key=block.key)
        connection.execute(this.where(unchanged).values(damaged=True))
    invalidate_caches(connection)


def withdraw_misplaced(database: Database) -> None:
    """Move each block whose key is damaged back to its place, and mark it as damaged there.

    It is then reported and mended like any other. Its checksum tells which key is right.
    """
    with database.read() as connection:
        misplaced = []
        for block in map(Block._make, connection.execute(_SELECT.where(~_MATCHES_COPIES))):
            puzzle = (block.counts_copy or "").partition(" ")[0]
            original = block._replace(puzzle=puzzle, key=block.key_copy, damaged=False)
            if original.is_intact():
                misplaced.append(original._replace(payload=b"", damaged=True))
    if not misplaced:
        return
    with database.write() as connection:
        for block in misplaced:  # All go first, since one may lie in another's place.
            connection.execute(
                delete(blocks).filter_by(checksum=block.checksum).where(~_MATCHES_COPIES)
            )
        invalidate_caches(connection)
        for block in misplaced:
            if get(connection, block.puzzle, block.key) is None:
                connection.execute(insert(blocks).values(block._asdict()))


def discard_damaged(database: Database, puzzle: str, keys: Sequence[bytes]) -> None:
    """Delete damaged blocks that cannot be solved again, since their keys name no instances."""
    for some in _split(keys):
        named = blocks.c.key.in_(some) | Strict(blocks.c.key).is_(None)
        with database.write() as connection:
            connection.execute(delete(blocks).filter_by(puzzle=puzzle).where(named, ~IS_SOUND))


def delete_results(database: Database, puzzle: str, bounds: Mapping[int, Bounds]) -> int:
    """Delete the blocks within bounds on the numbers of their keys, which are counted from 0.

    Return how many instances they held.
    """

    def is_selected(key: bytes) -> bool:
        numbers = numbers_in(key)
        return all(
            n < len(numbers) and low <= numbers[n] <= high for n, (low, high) in bounds.items()
        )

    with database.read() as connection:
        keys = list(filter(is_selected, keys_of(connection, puzzle)))
    held = case((_HAS_ITS_COUNTS, reduce(add, (blocks.c[name] for name in COUNTS))), else_=0)
    deleted = 0
    for some in _split(keys):
        statement = delete(blocks).filter_by(puzzle=puzzle).where(blocks.c.key.in_(some))
        with database.write(timeout=math.inf) as connection:
            deleted += sum(connection.scalars(statement.returning(held)))
            invalidate_caches(connection)
    if b"" in keys:
        discard_damaged(database, puzzle, [b""])
    time.sleep(CACHE_TRUST_SECONDS)  # After this, no API serves them from its cache.
    return deleted


def compact(database: Database) -> int:
    """Rewrite the store without its gaps, and return by how many bytes it shrank.

    Either database would otherwise keep the space for later rows. Others wait meanwhile.
    """

    def size() -> int:
        if database.file:
            return database.file.stat().st_size
        return int(connection.execute(select(func.pg_total_relation_size("blocks"))).scalar_one())

    with database.read(timeout=math.inf) as connection:
        before = size()
        connection.exec_driver_sql("VACUUM" if database.file else "VACUUM FULL blocks")
        return max(0, before - size())


def _split(keys: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    return (keys[n : n + _KEYS_PER_STATEMENT] for n in range(0, len(keys), _KEYS_PER_STATEMENT))


@cache
def _put_row_by_row() -> Executable:
    insertion = _insert("sqlite").values(verified_at=NOW)
    return _or_replace(insertion, blocks.c.checksum == bindparam("seen"))


@cache
def _put_from_arrays() -> Executable:
    """One statement, where executemany would open a pipeline.

    PostgreSQL does not count a client that stalls in mid-pipeline as idle, so a frozen worker
    would keep its locks.
    """
    arrays = (bindparam(f"all_{name}", type_=ARRAY(blocks.c[name].type)) for name in _FROM_WORKER)
    source = select(*map(func.unnest, arrays), bindparam("job", type_=blocks.c.job_id.type), NOW)
    checksums = bindparam("seen", type_=ARRAY(blocks.c.checksum.type))
    insertion = _insert("postgresql").from_select(Block._fields, source)
    return _or_replace(insertion, blocks.c.checksum == any_(checksums))


def _insert(dialect: str) -> Any:
    """A dialect is slow to import, and a process needs only one."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(blocks)


def _or_replace(insertion: Any, was_seen: ColumnElement[bool]) -> Executable:
    same = blocks.c.checksum == insertion.excluded.checksum
    statement: Executable = insertion.on_conflict_do_update(
        index_elements=Block._fields[:2],
        set_={name: insertion.excluded[name] for name in Block._fields[2:]},
        where=was_seen | same | Strict(blocks.c.checksum).is_(None),
    )
    return statement.execution_options(preserve_rowcount=True)
