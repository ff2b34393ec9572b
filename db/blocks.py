"""Read, write and withdraw blocks."""

import secrets
from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    and_,
    any_,
    bindparam,
    func,
    select,
    tuple_,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.types import ARRAY

from db.block_format import FORMAT, Block
from db.clock import NOW
from db.schema import blocks, store
from db.strict import Strict
from gridproof.errors import Interrupted
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Position, Run

#: How long a cache may go on serving blocks without looking at the store's generation again.
CACHE_TRUST_SECONDS = 0.1

Key: TypeAlias = tuple[str, int, int, int]

_NEIGHBOURS, _SMALL_BYTES = 50, 2**13
_KEY = ("puzzle", "r", "c", "start")
_POSITION = tuple_(blocks.c.r, blocks.c.c, blocks.c.start)
_HAS_POSITION = [Strict(column).is_not(None) for column in _POSITION.clauses]
_BY_KEY = [blocks.c[name] == bindparam(name) for name in _KEY]
_SELECT = select(*(Strict(blocks.c[name]) for name in Block._fields))
_SELECT_BY_KEY = _SELECT.where(*_BY_KEY)
_SELECT_TIME_BY_KEY = select(Strict(blocks.c.verified_at)).where(*_BY_KEY)


def is_inside(domain: Domain) -> ColumnElement[bool]:
    return and_(
        blocks.c.puzzle == domain.puzzle.id,
        blocks.c.r.between(domain.rows[0], domain.rows[-1]),
        blocks.c.c.between(domain.cols[0], domain.cols[-1]),
    )


def has_validator_of(puzzle: Puzzle) -> ColumnElement[bool]:
    return and_(blocks.c.format == FORMAT, blocks.c.validator_version == puzzle.validator_version)


def covering(connection: Connection, puzzle: str, runs: Sequence[Run]) -> list[Block]:
    """The blocks that begin within `runs`, which are in order, and any that lie between them."""
    first, last = runs[0], runs[-1]
    query = _SELECT.where(
        blocks.c.puzzle == puzzle,
        _POSITION.between(
            tuple_(first.R, first.C, first.start), tuple_(last.R, last.C, last.stop - 1)
        ),
        blocks.c.c.between(min(run.C for run in runs), max(run.C for run in runs)),
    )
    return [Block._make(row) for row in connection.execute(query)]


def get(connection: Connection, key: Key) -> Block | None:
    row = connection.execute(_SELECT_BY_KEY, dict(zip(_KEY, key, strict=True))).first()
    return None if row is None else Block._make(row)


def with_neighbours(connection: Connection, key: Key) -> list[Block]:
    """A block, and small ones of nearby sizes. A query costs far more than a row."""
    puzzle, R, C, start = key
    query = _SELECT.where(
        blocks.c.puzzle == puzzle,
        blocks.c.r == R,
        blocks.c.c.between(C - _NEIGHBOURS, C + _NEIGHBOURS),
        blocks.c.start == start,
        (blocks.c.c == C) | (func.length(blocks.c.payload) <= _SMALL_BYTES),
    )
    return [Block._make(row) for row in connection.execute(query)]


def positions(connection: Connection, puzzle: str, only_damaged: bool = False) -> list[Position]:
    """The first instance of every stored block, in order."""
    query = select(*_POSITION.clauses).where(blocks.c.puzzle == puzzle, *_HAS_POSITION)
    if only_damaged:
        query = query.where(blocks.c.damaged)
    return [Position(*row) for row in connection.execute(query.order_by(*_POSITION.clauses))]


def put(
    connection: Connection, new: Sequence[Block], job_id: str, replaced: Sequence[Block]
) -> None:
    """Store blocks in place of those that they were weighed against, and of no others.

    `new` is in key order, so that overlapping jobs cannot deadlock.
    """
    if not new:
        return
    shared = {"job_id": job_id, "verified_at": connection.scalar(select(NOW))}
    upsert = _upsert_rows if connection.dialect.name == "sqlite" else _upsert_arrays
    if upsert(connection, new, shared, {old[:4]: old.checksum for old in replaced}) < len(new):
        raise Interrupted("Another job has stored other results for these sizes meanwhile.")
    if replaced:
        invalidate_caches(connection)


def _upsert_rows(
    connection: Connection, new: Sequence[Block], shared: dict[str, Any], seen: dict[Any, bytes]
) -> int:
    rows = [block._asdict() | shared | {"seen": seen.get(block[:4])} for block in new]
    statement = _or_replace(sqlite.insert(blocks), blocks.c.checksum == bindparam("seen"))
    return connection.execute(statement, rows).rowcount


def _upsert_arrays(
    connection: Connection, new: Sequence[Block], shared: dict[str, Any], seen: dict[Any, bytes]
) -> int:
    """One statement, where executemany would open a pipeline.

    PostgreSQL does not count a client that stalls in mid-pipeline as idle, so a frozen worker
    would keep its locks.
    """
    columns = dict(zip(Block._fields, zip(*new, strict=True), strict=True))
    source = select(
        *(
            bindparam(name, shared[name], blocks.c[name].type)
            if name in shared
            else func.unnest(bindparam(name, list(values), ARRAY(blocks.c[name].type)))
            for name, values in columns.items()
        )
    )
    insert = postgresql.insert(blocks).from_select(list(columns), source)
    checksums = bindparam("seen", list(seen.values()), ARRAY(blocks.c.checksum.type))
    statement = _or_replace(insert, blocks.c.checksum == any_(checksums))
    return connection.execute(statement).rowcount


def _or_replace(
    insert: sqlite.Insert | postgresql.Insert, was_seen: ColumnElement[bool]
) -> Executable:
    same = blocks.c.checksum == insert.excluded.checksum
    return insert.on_conflict_do_update(
        index_elements=_KEY,
        set_={name: insert.excluded[name] for name in Block._fields if name not in _KEY},
        where=was_seen | same | Strict(blocks.c.checksum).is_(None),
    ).execution_options(preserve_rowcount=True)


def withdraw(connection: Connection, damaged: Sequence[Block]) -> None:
    """Stop serving these blocks, except any that have been rewritten since they were read."""
    for block in damaged:
        same = [blocks.c[name] == getattr(block, name) for name in _KEY]
        unchanged = Strict(blocks.c.verified_at).is_not_distinct_from(block.verified_at)
        connection.execute(update(blocks).where(*same, unchanged).values(damaged=True))
    invalidate_caches(connection)


def invalidate_caches(connection: Connection) -> None:
    """The new generation is random, so that a restored store cannot count up to it again."""
    connection.execute(update(store).values(generation=secrets.randbits(62)))


def generation(connection: Connection) -> int:
    return int(connection.execute(select(store.c.generation)).scalar_one())


def is_unchanged(connection: Connection, key: Key, verified_at: float) -> bool:
    found = connection.scalar(_SELECT_TIME_BY_KEY, dict(zip(_KEY, key, strict=True)))
    return bool(found == verified_at)
