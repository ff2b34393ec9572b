"""Lookups from a bounded cache of decoded blocks.

The cache holds only intact blocks that today's validator has passed in full, and never a miss. It
is trusted for `CACHE_TRUST_SECONDS` after the store's generation was last seen unchanged, and is
emptied when that changes.
"""

from operator import attrgetter
from typing import NamedTuple

from anyio import to_thread
from cachetools import LRUCache

from db import generation
from db.connection.database import Database
from db.results import block_format, blocks, lookup
from db.results.block_format import Block, Contents
from db.results.layout import block_key
from gridproof.puzzle import Puzzle
from gridproof.space import Params, Run
from services.api.refreshed import Refreshed

_BYTES_PER_ENTRY = 2000


class _Entry(NamedTuple):
    block: Block
    contents: Contents
    size: int


class BlockCache:
    def __init__(self, database: Database, max_bytes: int) -> None:
        self._database = database
        self._entries: LRUCache[tuple[str, Run], _Entry] = LRUCache(max_bytes, attrgetter("size"))
        self._checked = Refreshed(self._check_generation)
        self._generation: int | None = None
        #: The most recently verified block in the cache. If it vanishes, a backup was restored.
        self._newest: Block | None = None
        self._times_emptied = 0

    async def look_up(self, puzzle: Puzzle, params: Params) -> lookup.Result:
        await self._checked.get(generation.CACHE_TRUST_SECONDS)
        run, place = lookup.locate(puzzle, params)
        entry = self._entries.get((puzzle.id, run))
        if not (entry and entry.block.has_validator_of(puzzle)):  # A plug-in may have been edited.
            entry = await self._load(puzzle, params, run)
        return lookup.result_at(entry.block, entry.contents, place, puzzle, params)

    def recheck(self) -> None:
        """Look at the store before the next lookup, because a job is known to have changed it."""
        self._checked.expire()

    async def _load(self, puzzle: Puzzle, params: Params, run: Run) -> _Entry:
        def read() -> Block | None:
            with self._database.read() as connection:
                return blocks.get(connection, puzzle.id, block_key(run))

        times_emptied = self._times_emptied
        block = lookup.servable(await to_thread.run_sync(read), puzzle, params)
        entry = _decoded(block)
        # If the cache was emptied during the read, this block may have been withdrawn since.
        is_current = times_emptied == self._times_emptied
        is_whole = not (block.failed or block.unproven)
        if is_current and is_whole and entry.size <= self._entries.maxsize:
            self._entries[puzzle.id, run] = entry
            self._newest = max(self._newest or block, entry.block, key=attrgetter("verified_at"))
        return entry

    async def _check_generation(self) -> None:
        def read() -> int | None:
            with self._database.read() as connection:
                if (block := self._newest) is None:
                    return generation.current(connection)
                seen = block.puzzle, block.key, block.job_id, block.verified_at
                return generation.current_unless_restored(connection, *seen)

        current = await to_thread.run_sync(read)
        if current is None or current != self._generation:
            self._entries.clear()
            self._generation, self._newest = current, None
            self._times_emptied += 1


def _decoded(block: Block) -> _Entry:
    contents = block_format.decode(block.payload)
    arrays = contents.batch.numbers, contents.batch.offsets, contents.batch.picks
    header_bytes = block.payload.index(b"\n")
    size = sum(array.nbytes for array in arrays) + header_bytes + _BYTES_PER_ENTRY
    return _Entry(block._replace(payload=b""), contents, size)
