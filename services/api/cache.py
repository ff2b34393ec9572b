"""Lookups from a bounded cache of decoded blocks.

The cache holds only intact blocks that today's validator has replayed, and never a miss. It is
trusted for `CACHE_TRUST_SECONDS` after the store's generation was last seen unchanged, and is
emptied when that changes.
"""

import bisect
from operator import attrgetter
from typing import TypeAlias

from anyio import to_thread
from cachetools import LRUCache

from db import generation
from db.connection.database import Database
from db.results import lookup
from db.results.block_format import Block
from db.results.lookup import Opened
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Params
from services.api.refreshed import Refreshed

_BYTES_PER_BLOCK, _BYTES_PER_NOTE, _BYTES_PER_OBJECT = 2000, 70, 500

#: A puzzle's id, and the first address of one of its blocks.
_Key: TypeAlias = tuple[str, Address]


class _Blocks(LRUCache[_Key, Opened]):
    """It keeps its keys in order too, to find the block that may hold an address."""

    def __init__(self, max_bytes: int) -> None:
        super().__init__(max_bytes, _size)
        self._ordered: list[_Key] = []

    def around(self, key: _Key) -> Opened | None:
        before = bisect.bisect(self._ordered, key)
        nearest = self._ordered[before - 1] if before else None
        return self[nearest] if nearest and nearest[0] == key[0] else None

    def add(self, key: _Key, opened: Opened) -> None:
        self.pop(key, None)
        self[key] = opened
        bisect.insort(self._ordered, key)

    def __delitem__(self, key: _Key) -> None:
        super().__delitem__(key)
        del self._ordered[bisect.bisect_left(self._ordered, key)]


class BlockCache:
    def __init__(self, database: Database, max_bytes: int) -> None:
        self._database, self._blocks = database, _Blocks(max_bytes)
        self._checked = Refreshed(self._check_generation)
        self._generation: int | None = None
        #: The most recently verified block in the cache. If it vanishes, a backup was restored.
        self._newest: Block | None = None

    async def look_up(self, puzzle: Puzzle, params: Params) -> lookup.ResultFields:
        await self._checked.get(generation.CACHE_TRUST_SECONDS)
        address = puzzle.space.locate(params)
        opened = self._blocks.around((puzzle.id, address))
        # A plug-in may have been edited, and what was withheld may have been solved since.
        place = (
            opened.members.place_of(address)
            if opened and opened.block.has_validator_of(puzzle)
            else None
        )
        if opened is None or place is None or place in opened.contents.withheld:
            opened, place = await self._load(puzzle, params)
        return lookup.result_at(opened, place, puzzle, params)

    def recheck(self) -> None:
        """Look at the store before the next lookup, because a job is known to have changed it."""
        self._checked.expire()

    async def _load(self, puzzle: Puzzle, params: Params) -> tuple[Opened, int]:
        blocks = self._blocks
        opened, place = await to_thread.run_sync(lookup.open_around, self._database, puzzle, params)
        # If the cache was emptied during the read, this block may have been withdrawn since.
        if blocks is self._blocks and _size(opened) <= blocks.maxsize:
            block = opened.block._replace(payload=b"")
            blocks.add((puzzle.id, opened.members.first), opened._replace(block=block))
            self._newest = max(self._newest or block, block, key=attrgetter("verified_at"))
        return opened, place

    async def _check_generation(self) -> None:
        def read() -> int | None:
            with self._database.read() as connection:
                if (block := self._newest) is None:
                    return generation.current(connection)
                seen = block.puzzle, block.key, block.job_id, block.verified_at
                return generation.current_unless_restored(connection, *seen)

        current = await to_thread.run_sync(read)
        if current is None or current != self._generation:
            self._blocks = _Blocks(int(self._blocks.maxsize))
            self._generation, self._newest = current, None


def _size(opened: Opened) -> int:
    _, members, contents = opened
    batch = contents.batch
    arrays = [
        batch.numbers,
        batch.offsets,
        batch.picks,
        *([] if members.is_run else [members.table]),
    ]
    notes = len(batch.claims) + len(contents.solvers) + len(contents.solutions or ())
    objects = len(set(map(id, batch.claims.values()))) + len(contents.withheld)
    python_bytes = _BYTES_PER_BLOCK + _BYTES_PER_NOTE * notes + _BYTES_PER_OBJECT * objects
    return python_bytes + sum(array.nbytes for array in arrays)
