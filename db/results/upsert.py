"""Store blocks in place of those that they were weighed against, and of no others."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Executable, any_, bindparam, func, select

from db.connection.clock import NOW
from db.connection.strict import Strict
from db.queue import jobs
from db.results.block_format import Block
from db.results.blocks import KEY, invalidate_caches
from db.schema import blocks
from gridproof.errors import Interrupted

_OWN = Block._fields[: Block._fields.index("job_id")]


def put(
    connection: Connection, new: Sequence[Block], job_id: str, replaced: Sequence[Block]
) -> None:
    if not new:
        return
    new = sorted(new)  # in key order, overlapping jobs cannot deadlock
    seen = {old[:4]: old.checksum for old in replaced}
    if connection.dialect.name == "sqlite":
        rows = [
            dict(zip(_OWN, block, strict=False), job_id=job_id, seen=seen.get(block[:4]))
            for block in new
        ]
        stored = connection.execute(_row_by_row(), rows)
    else:
        columns = {f"{name}s": [block[n] for block in new] for n, name in enumerate(_OWN)}
        stored = connection.execute(
            _from_arrays(), {**columns, "job": job_id, "seen": [*seen.values()]}
        )
    if stored.rowcount < len(new):
        raise Interrupted("Another job has stored other results for these sizes meanwhile.")
    if any(seen.get(block[:4], block.checksum) != block.checksum for block in new):
        jobs.get(connection, job_id, lock=True)  # before the store's row, as when a job ends
        invalidate_caches(connection)


@cache
def _row_by_row() -> Executable:
    insert = _insert("sqlite").values(verified_at=NOW)
    return _or_replace(insert, blocks.c.checksum == bindparam("seen"))


@cache
def _from_arrays() -> Executable:
    """One statement, where executemany would open a pipeline.

    PostgreSQL does not count a client that stalls in mid-pipeline as idle, so a frozen worker
    would keep its locks.
    """
    arrays = (bindparam(f"{name}s", type_=ARRAY(blocks.c[name].type)) for name in _OWN)
    source = select(*map(func.unnest, arrays), bindparam("job", type_=blocks.c.job_id.type), NOW)
    checksums = bindparam("seen", type_=ARRAY(blocks.c.checksum.type))
    insert = _insert("postgresql").from_select(Block._fields, source)
    return _or_replace(insert, blocks.c.checksum == any_(checksums))


def _insert(dialect: str) -> Any:
    """A dialect is slow to import, and a process needs only one."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(blocks)


def _or_replace(insert: Any, was_seen: ColumnElement[bool]) -> Executable:
    same = blocks.c.checksum == insert.excluded.checksum
    statement: Executable = insert.on_conflict_do_update(
        index_elements=KEY,
        set_={name: insert.excluded[name] for name in Block._fields if name not in KEY},
        where=was_seen | same | Strict(blocks.c.checksum).is_(None),
    )
    return statement.execution_options(preserve_rowcount=True)
