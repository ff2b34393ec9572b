"""Find and read blocks, and record the damage that reading finds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import reduce
from operator import add
from typing import NamedTuple

from sqlalchemy import Connection, Text, bindparam, case, cast, func, null, select, true, update

from db.connection.database import Database
from db.connection.sql import Strict
from db.errors import StoreFull, StoreUnavailable
from db.generation import invalidate_caches
from db.results.addressing import key_of, numbers_in, read_members
from db.results.block_format import COUNTS, Block
from db.schema import blocks
from gridproof.engine.members import Members
from gridproof.space import Address, Span

_KEYS_PER_STATEMENT = 200  # Few enough that deleting never keeps a running job waiting for long.
_ROWS_PER_QUERY = 500

_COUNTS_AS_TEXT = (" " + cast(blocks.c[name], Text) for name in COUNTS)
_HAS_ITS_COUNTS = blocks.c.counts_copy == reduce(add, _COUNTS_AS_TEXT, blocks.c.puzzle)
_KEY_COPY = func.substr(blocks.c.members, 1, func.length(blocks.c.key))
#: A block with a damaged key could lie in another's place, so no search by key may find it.
#: PostgreSQL would expect few rows to pass a bare equality, and sort all blocks to find the last.
_HAS_ITS_KEY = case((blocks.c.key == _KEY_COPY, true())).is_not(None)
#: No damage is known. Only reading a block's payload could show some.
IS_SOUND = _HAS_ITS_KEY & _HAS_ITS_COUNTS & ~blocks.c.damaged
VERSIONS = [Strict(blocks.c[name]) for name in ("format", "validator_version", "solver_version")]

# Building a statement costs more than running it, so these are built once.
_OF_PUZZLE = blocks.c.puzzle == bindparam("id")
_SELECT = select(*(Strict(blocks.c[name]) for name in Block._fields)).where(_OF_PUZZLE)
_SELECT_MANY = _SELECT.where(blocks.c.key.in_(bindparam("wanted", expanding=True)))
_UP_TO_START = _HAS_ITS_KEY, blocks.c.key <= bindparam("start")
_SELECT_AROUND = _SELECT.where(*_UP_TO_START).order_by(blocks.c.key.desc()).limit(1)
_KEY_AROUND = _SELECT_AROUND.with_only_columns(blocks.c.key)
_INDEX = (
    select(blocks.c.key, Strict(blocks.c.members), Strict(blocks.c.checksum), IS_SOUND)
    .add_columns(func.length(blocks.c.payload), *VERSIONS)
    .add_columns(*(case((_HAS_ITS_COUNTS, blocks.c[name]), else_=0) for name in COUNTS))
    .where(_OF_PUZZLE, _HAS_ITS_KEY, blocks.c.key.between(bindparam("start"), bindparam("end")))
    .order_by(blocks.c.key)
    .limit(bindparam("rows"))
)


class IndexEntry(NamedTuple):
    """What is known of a block without reading its payload, and so without checking it."""

    key: bytes
    members: Members
    checksum: bytes
    is_sound: bool
    payload_bytes: int
    described: Sequence[int]
    """Its `VERSIONS`, and then its `COUNTS`."""


def around(connection: Connection, puzzle: str, address: Address) -> Block | None:
    """The only block that may hold this address."""
    row = connection.execute(_SELECT_AROUND, {"id": puzzle, "start": key_of(address)}).first()
    return Block._make(row) if row else None


def get_many(connection: Connection, puzzle: str, keys: Sequence[bytes]) -> dict[bytes, Block]:
    """Those that are stored, by key."""
    rows = (
        connection.execute(_SELECT_MANY, {"id": puzzle, "wanted": some}) for some in in_parts(keys)
    )
    return {block.key: block for some in rows for block in map(Block._make, some)}


def index(
    connect: Callable[[], AbstractContextManager[Connection]], puzzle: str, span: Span | None = None
) -> Iterator[IndexEntry]:
    """The blocks that reach into a span, in order. No connection is held between pages."""
    page = {"id": puzzle, "start": b"", "end": b"\xff", "rows": _ROWS_PER_QUERY}
    if span:
        page |= {"start": key_of(span[0]), "end": key_of(span[1])}
        with connect() as connection:
            page["start"] = connection.scalar(_KEY_AROUND, page) or page["start"]
    while True:
        with connect() as connection:
            rows = connection.execute(_INDEX, page).all()
        for key, written, checksum, is_sound, payload_bytes, *described in rows:
            members = read_members(key, written or b"", max(1, sum(described[len(VERSIONS) :])))
            if members is None and (first := numbers_in(key)):  # Reading it will tell the damage.
                members, is_sound = Members.of([first]), False
            if members and not (span and members.last < span[0]):
                yield IndexEntry(
                    key, members, checksum, bool(is_sound), payload_bytes or 0, described
                )
        if len(rows) < _ROWS_PER_QUERY:
            return
        page["start"] = rows[-1].key + b"\0"


def count(connection: Connection, puzzle: str) -> int:
    return connection.execute(select(func.count()).where(_OF_PUZZLE), {"id": puzzle}).scalar_one()


def damaged(connection: Connection, puzzle: str) -> list[tuple[bytes, Members | None]]:
    """The key of each block that is known to be damaged, and its instances unless they are lost."""
    known = (Strict(blocks.c[name]) if name != "payload" else null() for name in Block._fields)
    rows = connection.execute(select(*known).where(_OF_PUZZLE, ~IS_SOUND), {"id": puzzle})
    found = [(block.key or b"", block.instances()) for block in map(Block._make, rows)]
    return sorted(found, key=lambda each: each[0])


def withdraw(connection: Connection, found: Sequence[Block]) -> None:
    """Stop serving these blocks, except any that have been rewritten since they were read."""
    for block in found:
        unchanged = Strict(blocks.c.verified_at).is_not_distinct_from(block.verified_at)
        this = update(blocks).filter_by(puzzle=block.puzzle, key=block.key)
        connection.execute(this.where(unchanged).values(damaged=True))
    invalidate_caches(connection)


def passes_check(database: Database, block: Block) -> bool:
    """Whether it is intact. If not, that is recorded, unless the store refuses writes."""
    if block.is_intact():
        return True
    if not block.damaged:
        with suppress(StoreUnavailable, StoreFull), database.write() as connection:
            withdraw(connection, [block])
    return False


def in_parts(keys: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    return (keys[n : n + _KEYS_PER_STATEMENT] for n in range(0, len(keys), _KEYS_PER_STATEMENT))
