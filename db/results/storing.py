"""Store and delete results, and keep a puzzle's blocks from overlapping."""

import bisect
import math
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import pairwise
from operator import itemgetter

import numpy as np
from sqlalchemy import ARRAY, Connection, Executable, bindparam, delete, func, insert, select

from db.connection.database import Database
from db.connection.sql import NOW, Strict
from db.errors import Overtaken
from db.generation import CACHE_TRUST_SECONDS, invalidate_caches
from db.results import blocks
from db.results.block_format import Block
from db.results.blocks import IS_SOUND
from db.results.contents import Contents
from db.schema import blocks as table
from db.schema import jobs
from gridproof.engine.members import Members, Places
from gridproof.space import Span

_FROM_WORKER = Block._fields[: Block._fields.index("job_id")]
_DELETE = delete(table).where(
    table.c.puzzle == bindparam("id"), table.c.key.in_(bindparam("keys", expanding=True))
)


def put(connection: Connection, new: Sequence[Block], job_id: str, seen: Sequence[Block]) -> None:
    """Store blocks, in order, in place of all that lies between each one's first and last address.

    That must be what they were weighed against, which is `seen`, or what they hold themselves. A
    block that reaches beyond them keeps the rest, so work on its other parts is never hindered.
    """
    if not new:
        return
    puzzle, spans = new[0].puzzle, [_members(block).span for block in new]
    _lock(connection, puzzle)
    same = {block.checksum for block in new}
    known = same | {block.checksum for block in seen}
    gone, rests, is_changed = [], list[Block](), False
    hull = spans[0][0], spans[-1][1]
    for entry in list(blocks.index(lambda: nullcontext(connection), puzzle, hull)):
        if not (touching := overlapping(spans, entry.members.span)):
            continue
        gone.append(entry.key)
        is_changed |= entry.checksum not in same or not entry.is_sound
        (first, last), *_ = touching
        if entry.checksum in known and first <= entry.members.first <= entry.members.last <= last:
            continue
        old = blocks.get_many(connection, puzzle, [entry.key])[entry.key]
        if old.checksum not in known and old.is_intact():
            _require_known(old, touching, [*new, *seen])
        rests += _outside(old, touching)

    # A row with a damaged key may lie in the place of a new one, so the new keys are cleared too.
    _delete(connection, puzzle, [*{*gone, *(block.key for block in (*new, *rests))}])
    _insert(connection, new, job_id)
    for rest in rests:
        connection.execute(insert(table), rest._asdict())
    if is_changed:
        # Everyone locks a job's row before the store's.
        connection.execute(select(jobs.c.id).filter_by(id=job_id).with_for_update(key_share=True))
        invalidate_caches(connection)


def overlapping(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    """Those of some spans in order that reach into another."""
    start = bisect.bisect_left(spans, span[0], key=itemgetter(1))
    return spans[start : bisect.bisect_right(spans, span[1], key=itemgetter(0))]


def discard_damaged(connection: Connection, puzzle: str, keys: Sequence[bytes]) -> None:
    """An empty key stands for those that are not even bytes."""
    for some in blocks.in_parts(keys):
        named = table.c.key.in_(some) | (Strict(table.c.key).is_(None) & (b"" in some))
        connection.execute(delete(table).filter_by(puzzle=puzzle).where(named, ~IS_SOUND))


def delete_results(
    database: Database, puzzle: str, choose: Callable[[Members], Places] | None = None
) -> int:
    """Delete the results that `choose` picks from each block, or all. Return how many they were."""
    pick = choose or (lambda members: range(len(members)))
    keys = [entry.key for entry in blocks.index(database.read, puzzle) if len(pick(entry.members))]
    deleted = 0
    for some in blocks.in_parts(keys):
        with database.write(timeout=math.inf) as connection:
            _lock(connection, puzzle)
            found = blocks.get_many(connection, puzzle, some)
            _delete(connection, puzzle, some)
            for block in found.values():
                if members := block.instances():
                    kept = np.delete(np.arange(len(members)), pick(members))
                    deleted += len(members) - len(kept)
                    if len(kept):
                        connection.execute(insert(table), block.part(kept)._asdict())
            invalidate_caches(connection)
    if choose is None:
        with database.write(timeout=math.inf) as connection:
            connection.execute(delete(table).filter_by(puzzle=puzzle).where(~IS_SOUND))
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


def _lock(connection: Connection, puzzle: str) -> None:
    """One writer at a time changes a puzzle's blocks. SQLite has only one anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(puzzle.encode()))))


def _members(block: Block) -> Members:
    members = block.instances()
    assert members
    return members


def _require_known(old: Block, spans: Sequence[Span], known: Sequence[Block]) -> None:
    """Replacing a part of it loses nothing if a known block has the very same results."""
    members, contents = _members(old), old.contents()
    for places in filter(None, map(members.within, spans)):
        part = members.take(places), contents.take(places)
        alike = (block for block in known if block.validator_version == old.validator_version)
        if not any(_has(block, *part) for block in alike):
            raise Overtaken("Another job has stored other results for these instances meanwhile.")


def _has(block: Block, members: Members, contents: Contents) -> bool:
    held = block.instances()
    if not (held and held.within(members.span) and block.is_intact()):
        return False
    place_of = {address: place for place, address in enumerate(held)}
    places = np.array([place_of.get(address, -1) for address in members])
    if places.min() < 0:
        return False
    own = block.contents().take(places)
    return own.withheld == contents.withheld and not own.batch.differences(contents.batch)


def _outside(block: Block, spans: Sequence[Span]) -> Iterator[Block]:
    """The parts of a block before, between and after the spans."""
    if members := block.instances():
        inside = [range(0), *map(members.within, spans), range(len(members), len(members))]
        for before, after in pairwise(inside):
            if before.stop < after.start:
                yield block.part(range(before.stop, after.start))


def _delete(connection: Connection, puzzle: str, keys: Sequence[bytes]) -> None:
    for some in blocks.in_parts(keys):
        connection.execute(_DELETE, {"id": puzzle, "keys": some})


def _insert(connection: Connection, new: Sequence[Block], job_id: str) -> None:
    if connection.dialect.name == "sqlite":
        rows = [dict(zip(_FROM_WORKER, block, strict=False)) for block in new]
        connection.execute(insert(table).values(job_id=job_id, verified_at=NOW), rows)
    else:
        columns = {f"all_{name}": [b[n] for b in new] for n, name in enumerate(_FROM_WORKER)}
        connection.execute(_insert_from_arrays(), {**columns, "job": job_id})


@cache
def _insert_from_arrays() -> Executable:
    """One statement, where executemany would open a pipeline.

    PostgreSQL does not count a client that stalls in mid-pipeline as idle, so a frozen worker
    would keep its locks.
    """
    arrays = (bindparam(f"all_{name}", type_=ARRAY(table.c[name].type)) for name in _FROM_WORKER)
    source = select(*map(func.unnest, arrays), bindparam("job", type_=table.c.job_id.type), NOW)
    return insert(table).from_select(Block._fields, source)
