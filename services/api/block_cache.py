"""Lookups from a bounded cache of compressed blocks.

The cache holds only intact blocks that today's validator has passed in full, and packs each for
quick reading when it is first asked for again. It is trusted for `CACHE_TRUST_SECONDS` after the
store's generation was last seen unchanged, and emptied when that changes. Misses are never cached.
The database is only ever reached from a thread.
"""

import asyncio
import time
from operator import attrgetter
from typing import TypeVar

from anyio import to_thread
from cachetools import LRUCache

from db.connection.database import Database
from db.results import block_format, blocks, lookup
from db.results.block_format import Block
from db.results.blocks import CACHE_TRUST_SECONDS, Key
from db.results.lookup import Result
from db.results.packed import PackedBlock
from gridproof.puzzle import Puzzle
from gridproof.space import Params, position_of

_ENTRY_OVERHEAD = 700

Entry = TypeVar("Entry", Block, PackedBlock)


class BlockCache:
    def __init__(self, database: Database, max_bytes: int) -> None:
        self._database = database
        self._blocks: LRUCache[Key, Block | PackedBlock] = LRUCache(max_bytes, _size)
        self._generation: int | None = None
        self._newest: Block | None = None
        self._clearings = 0
        self._trusted_until = 0.0
        self._check: asyncio.Task[None] | None = None

    async def look_up(self, puzzle: Puzzle, params: Params) -> Result:
        if result := self.at_hand(puzzle, params):
            return result
        if time.monotonic() >= self._trusted_until:
            await asyncio.shield(self._checking())
        key, i = _place(puzzle, params)
        if result := self._cached(puzzle, params, key, i):
            return result
        block = lookup.servable(await self._load(puzzle, key), puzzle, params)
        return lookup.result_from(block, block_format.decode(block.payload), puzzle, params)

    def at_hand(self, puzzle: Puzzle, params: Params) -> Result | None:
        """The result, unless the database has to be asked first."""
        trusted_for = self._trusted_until - time.monotonic()
        if trusted_for < CACHE_TRUST_SECONDS / 4:
            self._checking()  # under load, this ends before any request has to wait for it
        return self._cached(puzzle, params, *_place(puzzle, params)) if trusted_for > 0 else None

    def recheck(self) -> None:
        """Look at the store before the next lookup, because a job is known to have changed it."""
        self._trusted_until = 0

    def _cached(self, puzzle: Puzzle, params: Params, key: Key, i: int) -> Result | None:
        cached = self._blocks.get(key)
        if isinstance(cached, Block):
            cached = self._keep(key, PackedBlock(cached))
        if cached and cached.block.has_validator_of(puzzle):  # a plug-in may have been edited
            return cached.result(i, params)
        return None

    def _checking(self) -> "asyncio.Task[None]":
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._check_generation())
            self._check.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._check

    async def _check_generation(self) -> None:
        began = time.monotonic()
        generation = await to_thread.run_sync(self._read_generation, self._newest)
        if generation is None or generation != self._generation:
            self._blocks.clear()
            self._generation, self._newest, self._clearings = generation, None, self._clearings + 1
        self._trusted_until = began + CACHE_TRUST_SECONDS

    def _read_generation(self, newest: Block | None) -> int | None:
        with self._database.read() as connection:
            return blocks.generation(connection, newest)

    async def _load(self, puzzle: Puzzle, key: Key) -> Block | None:
        clearings = self._clearings
        found = {block[:4]: block for block in await to_thread.run_sync(self._read, key)}
        if clearings == self._clearings:  # else they may have been withdrawn meanwhile
            for position, block in found.items():
                if (position == key or position not in self._blocks) and _is_whole(block, puzzle):
                    self._keep(position, block)
                    self._newest = max(self._newest or block, block, key=attrgetter("verified_at"))
        return found.get(key)

    def _keep(self, key: Key, entry: Entry) -> Entry:
        if _size(entry) <= self._blocks.maxsize:
            self._blocks[key] = entry
        return entry

    def _read(self, key: Key) -> list[Block]:
        with self._database.read() as connection:
            return blocks.with_neighbours(connection, key)


def _place(puzzle: Puzzle, params: Params) -> tuple[Key, int]:
    """The block that holds an instance, and its place in there."""
    R, C, number = position_of(puzzle, params)
    i = number % block_format.instances_per_block(puzzle, R, C)
    return (puzzle.id, R, C, number - i), i


def _is_whole(block: Block, puzzle: Puzzle) -> bool:
    return (
        block.is_intact()
        and block.has_validator_of(puzzle)
        and not (block.failed or block.unproven)
    )


def _size(entry: Block | PackedBlock) -> int:
    return len(entry.payload) + _ENTRY_OVERHEAD if isinstance(entry, Block) else entry.size
