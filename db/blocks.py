"""Read, write and withdraw blocks."""

from collections.abc import Sequence
from typing import TypeAlias

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, select, tuple_, update
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.types import ARRAY

from db.block_format import FORMAT, Block
from db.clock import NOW
from db.schema import blocks, store
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Position, Run

#: How long a cache may go on serving blocks without looking at the store's generation again.
CACHE_TRUST_SECONDS = 0.1

Key: TypeAlias = tuple[str, int, int, int]

_NEIGHBOURS, _SMALL_BYTES = 50, 2**13
_KEY = ("puzzle", "r", "c", "start")
_POSITION = tuple_(blocks.c.r, blocks.c.c, blocks.c.start)
_SELECT = select(*(blocks.c[name] for name in Block._fields))
_SELECT_BY_KEY = _SELECT.where(*(blocks.c[name] == bindparam(name) for name in _KEY))


def is_inside(domain: Domain) -> ColumnElement[bool]:
    return and_(
        blocks.c.puzzle == domain.puzzle.id,
        blocks.c.r.between(domain.rows[0], domain.rows[-1]),
        blocks.c.c.between(domain.cols[0], domain.cols[-1]),
    )


def is_current(puzzle: Puzzle) -> ColumnElement[bool]:
    return and_(
        blocks.c.format == FORMAT,
        blocks.c.solver_version == puzzle.solver_version,
        blocks.c.validator_version == puzzle.validator_version,
    )


def servable_after(
    connection: Connection, domain: Domain, position: tuple[int, int, int], limit: int
) -> list[Block]:
    """The next blocks of a domain that are neither stale nor known to be damaged."""
    query = (
        _SELECT.where(blocks.c.puzzle == domain.puzzle.id, position < _POSITION)
        # One lower bound only: given two, SQLite may seek to the first and scan from there.
        .where(blocks.c.r <= domain.rows[-1], blocks.c.c.between(domain.cols[0], domain.cols[-1]))
        .where(is_current(domain.puzzle), ~blocks.c.damaged)
        .order_by(*_POSITION.clauses)
    )
    return [Block(*row) for row in connection.execute(query.limit(limit))]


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
    return [Block(*row) for row in connection.execute(query)]


def get(connection: Connection, key: Key) -> Block | None:
    row = connection.execute(_SELECT_BY_KEY, dict(zip(_KEY, key, strict=True))).first()
    return None if row is None else Block(*row)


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
    return [Block(*row) for row in connection.execute(query)]


def positions(connection: Connection, puzzle: str) -> list[Position]:
    """The first instance of every stored block, in order."""
    columns = (blocks.c.r, blocks.c.c, blocks.c.start)
    query = select(*columns).where(blocks.c.puzzle == puzzle).order_by(*columns)
    return [Position(*row) for row in connection.execute(query)]


def put(connection: Connection, new: Sequence[Block], job_id: str) -> None:
    """Insert or replace. `new` is in key order, so that overlapping jobs cannot deadlock."""
    if not new:
        return
    own = Block._fields[:-2]
    shared = {"job_id": job_id, "verified_at": connection.scalar(select(NOW))}
    if connection.dialect.name == "sqlite":
        insert = sqlite_insert(blocks)
        replace = {name: insert.excluded[name] for name in Block._fields if name not in _KEY}
        rows = [dict(zip(own, block, strict=False), **shared) for block in new]
        connection.execute(insert.on_conflict_do_update(_KEY, set_=replace), rows)
    else:
        _put_arrays(connection, dict(zip(own, zip(*new, strict=True), strict=False)), shared)


def _put_arrays(
    connection: Connection, columns: dict[str, tuple[object, ...]], shared: dict[str, object]
) -> None:
    """One statement, where executemany would open a pipeline.

    PostgreSQL does not count a client that stalls in mid-pipeline as idle, so a frozen worker
    would keep its locks.
    """
    from sqlalchemy.dialects.postgresql import insert as postgresql_insert

    names = [*columns, *shared]
    source = select(
        *(
            func.unnest(bindparam(name, list(values), ARRAY(blocks.c[name].type)))
            for name, values in columns.items()
        ),
        *(bindparam(name, value, blocks.c[name].type) for name, value in shared.items()),
    )
    insert = postgresql_insert(blocks).from_select(names, source)
    replace = {name: insert.excluded[name] for name in names if name not in _KEY}
    connection.execute(insert.on_conflict_do_update(index_elements=_KEY, set_=replace))


def withdraw(connection: Connection, damaged: Sequence[Block]) -> None:
    """Stop serving these blocks, except any that have been rewritten since they were read."""
    for block in damaged:
        same: list[ColumnElement[bool]] = [
            blocks.c[name] == getattr(block, name) for name in (*_KEY, "verified_at")
        ]
        connection.execute(update(blocks).where(*same).values(damaged=True))
    invalidate_caches(connection)


def invalidate_caches(connection: Connection) -> None:
    connection.execute(update(store).values(generation=store.c.generation + 1))


def generation(connection: Connection) -> int:
    return int(connection.execute(select(store.c.generation)).scalar_one())
