"""Read and withdraw blocks."""

import secrets
from collections.abc import Sequence
from typing import TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    exists,
    func,
    select,
    tuple_,
    update,
)
from sqlalchemy.types import Integer

from db.connection.strict import Strict
from db.results.block_format import FORMAT, Block
from db.schema import blocks, jobs, store
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Position, Run

#: How long a cache may go on serving blocks without looking at the store's generation again.
CACHE_TRUST_SECONDS = 0.1

Key: TypeAlias = tuple[str, int, int, int]

_NEIGHBOURS, _SMALL_BYTES = 50, 2**13
KEY = ("puzzle", "r", "c", "start")
_POSITION = tuple_(blocks.c.r, blocks.c.c, blocks.c.start)
_HAS_POSITION = [Strict(column).is_not(None) for column in _POSITION.clauses]
_BY_KEY = [blocks.c[name] == bindparam(name) for name in KEY]
_SELECT = select(*(Strict(blocks.c[name]) for name in Block._fields))
_SELECT_BY_KEY = _SELECT.where(*_BY_KEY)
_GENERATION = select(store.c.generation)
_GENERATION_IF_STORED = _GENERATION.where(
    exists().where(
        *_BY_KEY,
        (Strict(blocks.c.verified_at) == bindparam("time"))
        # Or another job has stored it again, after the one that is still on record.
        | (blocks.c.job_id != bindparam("job")) & exists().where(jobs.c.id == bindparam("job")),
    )
)
_BOUNDS = ("first_r", "first_c", "first_start", "last_r", "last_c", "last_start", "min_c", "max_c")
_bounds = [bindparam(name, type_=Integer) for name in _BOUNDS]
_SELECT_BETWEEN = _SELECT.where(
    blocks.c.puzzle == bindparam("puzzle"),
    _POSITION.between(tuple_(*_bounds[:3]), tuple_(*_bounds[3:6])),
    blocks.c.c.between(_bounds[6], _bounds[7]),
)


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
    first, last, widths = runs[0], runs[-1], [run.C for run in runs]
    bounds = (*first[:3], last.R, last.C, last.stop - 1, min(widths), max(widths))
    given = dict(zip(_BOUNDS, bounds, strict=True), puzzle=puzzle)
    return [Block._make(row) for row in connection.execute(_SELECT_BETWEEN, given)]


def get(connection: Connection, key: Key) -> Block | None:
    row = connection.execute(_SELECT_BY_KEY, dict(zip(KEY, key, strict=True))).first()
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


def withdraw(connection: Connection, damaged: Sequence[Block]) -> None:
    """Stop serving these blocks, except any that have been rewritten since they were read."""
    for block in damaged:
        same = [blocks.c[name] == getattr(block, name) for name in KEY]
        unchanged = Strict(blocks.c.verified_at).is_not_distinct_from(block.verified_at)
        connection.execute(update(blocks).where(*same, unchanged).values(damaged=True))
    invalidate_caches(connection)


def invalidate_caches(connection: Connection) -> None:
    """The new generation is random, so that a restored store cannot count up to it again."""
    connection.execute(update(store).values(generation=secrets.randbits(62)))


def generation(connection: Connection, seen: Block | None = None) -> int | None:
    """None if the store has been restored to a time before the `seen` block was stored."""
    if seen is None:
        return int(connection.execute(_GENERATION).scalar_one())
    given = dict(zip(KEY, seen, strict=False), time=seen.verified_at, job=seen.job_id)
    found: int | None = connection.scalar(_GENERATION_IF_STORED, given)
    return found
