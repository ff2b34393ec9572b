"""Read the verified results of a range, in order."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select, tuple_

from db.connection.database import Database
from db.connection.strict import Strict
from db.results import block_format, lookup
from db.results.block_format import Block, Contents
from db.results.blocks import has_validator_of
from db.results.rows import Rows, answer_lengths, rows_of
from db.schema import blocks
from gridproof.engine.batch import Indices
from gridproof.space import Domain, Position, instance_at

_BLOCKS_PER_QUERY = 8
_POSITION = tuple_(blocks.c.r, blocks.c.c, blocks.c.start)


@dataclass
class RowReader:
    """It remembers only where it is, so a reader that has to wait holds no block in memory."""

    database: Database
    domain: Domain
    columns: Sequence[str]
    solvable: bool | None = None
    sample: Indices | None = None
    """Which rows to read, by their rank among all that match, in order."""
    position: Position | None = None
    """Where to go on."""
    passed: int = 0
    """How many matching rows lie behind."""
    decoded: int = 0
    """How many numbers that took, as a measure of the work done."""

    def read(self, max_rows: int = 2**62, max_numbers: int = 2**62) -> Generator[Rows, None, None]:
        """The limits are for each piece, which still has one row if its answer alone is longer.

        The caller may stop after any piece, and call this again later.
        """
        puzzle = self.domain.puzzle
        for block in self._blocks():
            lookup.servable(block, puzzle, instance_at(puzzle, block.r, block.c, block.start))
            is_begun = self.position is not None and self.position > block[1:4]
            if not is_begun and not len(self._drawn(self._count(block))):
                self.passed += self._count(block)
                continue
            contents = block_format.decode(block.payload)
            self.decoded += len(contents.batch.numbers)
            places, before = self._matching(block, contents), self.passed
            drawn = self._drawn(len(places))
            longest = answer_lengths(contents.batch).max(initial=1)
            step = max(1, min(max_rows, max_numbers // longest))
            for start in range(0, len(drawn), step):
                piece = drawn[start : start + step]
                self.passed = before + int(piece[-1]) + 1
                self.position = Position(block.r, block.c, block.start + int(places[piece[-1]]) + 1)
                yield rows_of(puzzle, block, contents, places[piece], self.columns)
            self.passed = before + len(places)

    def _blocks(self) -> Iterator[Block]:
        """A few at a time, with no connection held in between."""
        domain, b = self.domain, blocks.c
        query = (
            select(*(Strict(b[name]) for name in Block._fields))
            .where(b.puzzle == domain.puzzle.id, has_validator_of(domain.puzzle), ~b.damaged)
            # One lower bound only: given two, SQLite may seek to the first and scan from there.
            .where(b.r <= domain.rows[-1], b.c.between(domain.cols[0], domain.cols[-1]))
            .order_by(*_POSITION.clauses)
            .limit(_BLOCKS_PER_QUERY)
        )
        if self.solvable is not None:
            query = query.where((b.solved if self.solvable else b.impossible) > 0)
        after = (domain.rows[0], 0, 0)
        if self.position:
            R, C, start, _ = block_format.block_around(domain.puzzle, self.position)
            after = (R, C, start - 1)
        while True:
            with self.database.read() as connection:
                page = list(map(Block._make, connection.execute(query.where(after < _POSITION))))
            if not page:
                return
            yield from page
            after = page[-1][1:4]

    def _count(self, block: Block) -> int:
        counts = {True: block.solved, False: block.impossible}
        return sum(counts.values()) if self.solvable is None else counts[self.solvable]

    def _matching(self, block: Block, contents: Contents) -> Indices:
        """The places in the block of the matching rows that lie ahead."""
        matches = np.full(len(contents.batch), self.solvable is not False)
        matches[list(contents.batch.claims)] = self.solvable is not True
        matches[list(contents.withheld)] = False
        if self.position and self.position[:2] == (block.r, block.c):
            matches[: max(0, self.position.number - block.start)] = False
        return np.flatnonzero(matches)

    def _drawn(self, count: int) -> Indices:
        """Which of the next so many matching rows are wanted."""
        if self.sample is None:
            return np.arange(count)
        low, high = self.sample.searchsorted([self.passed, self.passed + count])
        return self.sample[low:high] - self.passed
