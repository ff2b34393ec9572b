"""Lookups from a bounded cache of decoded blocks.

The cache holds only intact blocks that today's validator has passed in full, and never a miss. It
is trusted for `CACHE_TRUST_SECONDS` after the store's generation was last seen unchanged, and is
emptied when that changes.
"""

from operator import attrgetter
from typing import NamedTuple

from anyio import to_thread
from cachetools import LRUCache

from db.connection.database import Database
from db.results import block_format, blocks, lookup
from db.results.block_format import Block, Contents
from db.results.blocks import CACHE_TRUST_SECONDS, Key
from gridproof.puzzle import Puzzle
from gridproof.space import Params, position_of
from services.api.refreshed import Refreshed

_BYTES_PER_ENTRY = 2000


class _Entry(NamedTuple):
    block: Block
    contents: Contents
    size: int


class BlockCache:
    def __init__(self, database: Database, max_bytes: int) -> None:
        self._database = database
        self._entries: LRUCache[Key, _Entry] = LRUCache(max_bytes, attrgetter("size"))
        self._checked = Refreshed(self._check_generation)
        self._generation: int | None = None
        #: The most recently verified block in the cache. If it vanishes, a backup was restored.
        self._newest: Block | None = None
        self._times_emptied = 0

    async def look_up(self, puzzle: Puzzle, params: Params) -> lookup.Result:
        await self._checked.get(CACHE_TRUST_SECONDS)
        R, C, number = position_of(puzzle, params)
        key = puzzle.id, R, C, number - number % block_format.instances_per_block(puzzle, R, C)
        entry = self._entries.get(key)
        if not (entry and entry.block.has_validator_of(puzzle)):  # A plug-in may have been edited.
            entry = await self._load(puzzle, params, key)
        return lookup.result_from(entry.block, entry.contents, puzzle, params)

    def recheck(self) -> None:
        """Look at the store before the next lookup, because a job is known to have changed it."""
        self._checked.expire()

    async def _load(self, puzzle: Puzzle, params: Params, key: Key) -> _Entry:
        def read() -> Block | None:
            with self._database.read() as connection:
                return blocks.get(connection, key)

        times_emptied = self._times_emptied
        block = lookup.servable(await to_thread.run_sync(read), puzzle, params)
        entry = _decoded(block)
        # If the cache was emptied during the read, this block may have been withdrawn since.
        is_current = times_emptied == self._times_emptied
        is_whole = not (block.failed or block.unproven)
        if is_current and is_whole and entry.size <= self._entries.maxsize:
            self._entries[key] = entry
            self._newest = max(self._newest or block, entry.block, key=attrgetter("verified_at"))
        return entry

    async def _check_generation(self) -> None:
        def read() -> int | None:
            with self._database.read() as connection:
                return blocks.generation(connection, self._newest)

        generation = await to_thread.run_sync(read)
        if generation is None or generation != self._generation:
            self._entries.clear()
            self._generation, self._newest = generation, None
            self._times_emptied += 1


def _decoded(block: Block) -> _Entry:
    contents = block_format.decode(block.payload)
    arrays = contents.batch.numbers, contents.batch.offsets, contents.batch.picks
    header_bytes = block.payload.index(b"\n")
    size = sum(array.nbytes for array in arrays) + header_bytes + _BYTES_PER_ENTRY
    return _Entry(block._replace(payload=b""), contents, size)
