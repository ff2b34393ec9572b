"""Read the results that are served in a range, in order. `results` and `export` both use this."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from db.connection.database import Database
from db.results import block_format, blocks, coverage, lookup
from db.results.block_format import Block, Contents
from db.results.coverage import Summary
from gridproof.domain import Domain
from gridproof.engine.batch import Indices
from gridproof.space import Run

Item = TypeVar("Item")

_BYTES_PER_QUERY, _BYTES_PER_RESULT = 2**19, 2**11


class Census(NamedTuple):
    served: int
    """Results within the bounds."""
    matching: int
    """Those of them that pass the filter on `solvable`."""
    instances: int | None
    """All within the bounds, stored or not. None if they are too many to count."""


class Piece(NamedTuple):
    """Some results of one block."""

    block: Block
    contents: Contents
    places: Indices
    params: dict[str, list[int]]
    """For each parameter, its value at each of the places."""


class _Wanted(NamedTuple):
    summary: Summary
    passed: int
    drawn: Indices
    """Which of the block's matching results to read."""

    def size(self) -> int:
        """Results count too, because a caller that stops early wastes what was fetched ahead."""
        return self.summary.payload_bytes + _BYTES_PER_RESULT * len(self.drawn)


@dataclass
class Reader:
    """It remembers only where it is, so a reader that has to wait holds no block in memory."""

    database: Database
    domain: Domain
    solvable: bool | None = None
    sample: Indices | None = None
    """Which results to read, by their rank among all that match, in order."""
    key: bytes = b""
    place: int = 0
    """It goes on at this place in the block with that key."""
    passed: int = 0
    """How many matching results lie before that block."""
    decoded: int = 0
    """How many numbers it has decoded, as a measure of the work done."""

    def census(self, summaries: Iterable[Summary] | None = None) -> Census:
        """A caller that scans these blocks anyway may pass them in, along with any others."""
        served = matching = 0
        for summary, parts in self._within_bounds(summaries or self._scan()):
            count = self._count(summary, parts, None)
            served += count
            matching += (
                count if self.solvable is None else self._count(summary, parts, self.solvable)
            )
        # Several jobs together may have stored a range that is too large for one.
        extent = replace(self.domain, max_groups=max(self.domain.max_groups, served)).extent
        return Census(served, matching, extent.instances if extent else None)

    def past_64_bits(self) -> set[str]:
        """The parameters of which some result within the bounds has so large a value."""
        space, names = self.domain.puzzle.space, set()
        for summary, _ in self._within_bounds(self._scan()):
            for name, axis in zip(space.names, space.axes(summary.run)[0], strict=True):
                if max(abs(axis[0]), abs(axis[-1])) >= 2**63:
                    names.add(name)
        return names

    def read(self, max_rows: int = 2**62, max_numbers: int = 2**62) -> Generator[Piece, None, None]:
        """The limits are for each piece, which still has one result if its answer alone is longer.

        The caller may stop after any piece, and call this again later.
        """
        for (summary, passed, drawn), block in self._loaded():
            contents = self._decoded(summary, block)
            assert block
            self.decoded += len(contents.batch.numbers)
            if summary.key != self.key:
                self.key, self.place, self.passed = summary.key, 0, passed
            parts = self.domain.overlap(summary.run)
            places = _matching(summary.run, contents, parts, self.solvable)
            places = places[drawn[drawn < len(places)]]
            places = places[places >= self.place]
            columns = self.domain.puzzle.space.columns(summary.run)
            longest = contents.batch.lengths.max(initial=1) * contents.batch.width
            step = max(1, min(max_rows, max_numbers // longest))
            for start in range(0, len(places), step):
                chosen = places[start : start + step]
                listed, self.place = chosen.tolist(), int(chosen[-1]) + 1
                params = {name: [values[n] for n in listed] for name, values in columns.items()}
                yield Piece(block, contents, chosen, params)

    def _scan(self, start: bytes = b"") -> Iterator[Summary]:
        puzzle = self.domain.puzzle
        bounds = self.domain.where.get(puzzle.space.names[0])
        return coverage.scan(self.database, puzzle, bounds, start)

    def _within_bounds(self, summaries: Iterable[Summary]) -> Iterator[tuple[Summary, list[Run]]]:
        for summary in summaries:
            if summary.stored.served and (parts := self.domain.overlap(summary.run)):
                yield summary, parts

    def _wanted(self) -> Iterator[_Wanted]:
        passed = self.passed
        for summary, parts in self._within_bounds(self._scan(self.key)):
            count = self._count(summary, parts, self.solvable)
            if self.sample is None:
                drawn = np.arange(count)
            else:
                low, high = self.sample.searchsorted([passed, passed + count])
                drawn = self.sample[low:high] - passed
            if len(drawn):
                yield _Wanted(summary, passed, drawn)
            passed += count

    def _loaded(self) -> Iterator[tuple[_Wanted, Block | None]]:
        """Small blocks are fetched many at a time, since a query costs far more than a row."""
        for some in grouped(self._wanted(), _Wanted.size, _BYTES_PER_QUERY):
            keys = [wanted.summary.key for wanted in some]
            with self.database.read() as connection:
                found = blocks.get_many(connection, self.domain.puzzle.id, keys)
            yield from zip(some, map(found.get, keys), strict=True)

    def _count(self, summary: Summary, parts: list[Run], solvable: bool | None) -> int:
        """How many results in these parts of a block match. Its counts usually tell."""
        stored, run = summary.stored, summary.run
        served, solved = stored.served, stored.solved
        in_block = {None: served, True: solved, False: served - solved}[solvable]
        if parts == [run] or in_block == 0:
            return in_block
        if in_block == run.instances:
            return sum(part.instances for part in parts)
        with self.database.read() as connection:
            block = blocks.get(connection, self.domain.puzzle.id, summary.key)
        return len(_matching(run, self._decoded(summary, block), parts, solvable))

    def _decoded(self, summary: Summary, block: Block | None) -> Contents:
        puzzle = self.domain.puzzle
        first = puzzle.space.instance(summary.run.group, summary.run.start)
        return block_format.decode(lookup.servable(block, puzzle, first).payload)


def grouped(
    items: Iterable[Item], size_of: Callable[[Item], int], enough: int
) -> Iterator[list[Item]]:
    """Consecutive items, in lists that each end once their sizes add up to `enough`."""
    group, size = [], 0
    for item in items:
        group.append(item)
        if (size := size + size_of(item)) >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group


def _matching(block: Run, contents: Contents, parts: list[Run], solvable: bool | None) -> Indices:
    """The places of the results that are served, lie in `parts`, and pass the filter."""
    matches = np.full(len(contents.batch), solvable is not False)
    matches[list(contents.batch.claims)] = solvable is not True
    matches[list(contents.withheld)] = False
    inside = np.zeros_like(matches)
    for part in parts:
        inside[part.start - block.start : part.stop - block.start] = True
    return np.flatnonzero(matches & inside)
