"""Read the results that are served in a range, in order. `results` and `export` both use this."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from db.connection.database import Database
from db.errors import DamagedBlock
from db.results import blocks, coverage
from db.results.block_format import Block
from db.results.blocks import IndexEntry
from db.results.contents import Contents
from db.results.coverage import Stored
from db.results.storing import overlapping
from gridproof.domain import Domain
from gridproof.engine.batch import Indices
from gridproof.engine.members import Places, as_array, following
from gridproof.space import Address, Span
from gridproof.space.values import BEYOND

Item = TypeVar("Item")

_BYTES_PER_QUERY, _BYTES_PER_RESULT = 2**19, 2**11


class Census(NamedTuple):
    served: int
    """Results within the bounds."""
    matching: int
    """Those of them that pass the filter on `solvable`."""


class Excerpt(NamedTuple):
    """Some results of one block."""

    block: Block
    contents: Contents
    places: Indices
    params: dict[str, list[int]]
    """For each parameter, its value at each of the places."""


class _Found(NamedTuple):
    """A block that serves results, and the places of its instances within the bounds."""

    entry: IndexEntry
    stored: Stored
    inside: Places


class _Wanted(NamedTuple):
    found: _Found
    passed: int
    drawn: Indices
    """Which of the block's matching results to read."""

    def size(self) -> int:
        """Results count too, because a caller that stops early wastes what was fetched ahead."""
        return self.found.entry.payload_bytes + _BYTES_PER_RESULT * len(self.drawn)


@dataclass
class Reader:
    """It remembers only where it is, so a reader that has to wait holds no block in memory.

    A block that it finds damaged is recorded as such, and left out.
    """

    database: Database
    domain: Domain
    solvable: bool | None = None
    sample: Indices | None = None
    """Which results to read, by their rank among all that match, in order."""
    start: Address = ()
    """It goes on at this address."""
    passed: int = 0
    """How many matching results lie before that."""
    decoded: int = 0
    """How many numbers it has decoded, as a measure of the work done."""

    def census(self, entries: Iterable[IndexEntry] | None = None) -> Census:
        """A caller that scans these blocks anyway may pass them in, along with any others."""
        served = matching = 0
        for found in self._found(entries or self._index()):
            served += (count := self._count(found, None))
            matching += count if self.solvable is None else self._count(found, self.solvable)
        return Census(served, matching)

    def served_within(self, spans: Sequence[Span]) -> int:
        """How many results within the bounds are served in some spans, which are in order."""
        served, hull = 0, (spans[0][0], spans[-1][1])
        for found in self._found(blocks.index(self.database.read, self.domain.puzzle.id, hull)):
            members, inside = found.entry.members, as_array(found.inside)
            parts = map(members.within, overlapping(spans, members.span))
            wanted = np.intersect1d(inside, [place for part in parts for place in part])
            served += self._count(found._replace(inside=wanted.astype(np.int64)), None)
        return served

    def past_64_bits(self) -> set[str]:
        """The parameters of which some result within the bounds has so large a value."""
        names: set[str] = set()
        for entry, _, inside in self._found(self._index()):
            bounds = entry.members.take(inside).bounds(self.domain.puzzle.space).items()
            names |= {name for name, ends in bounds if max(map(abs, ends)) >= 2**63}
        return names

    def finds_damage(self) -> bool:
        """Check every block that `read` would need. If it finds any damage, count again."""
        return [block for _, block in self._loaded() if block is None] != []

    def read(
        self, max_rows: int = 2**62, max_numbers: int = 2**62
    ) -> Generator[Excerpt, None, None]:
        """The limits are for each excerpt. One answer that is longer gets an excerpt alone.

        The caller may stop after any excerpt, and call this again later.
        """
        for (found, passed, drawn), block in self._loaded():
            if block is None:
                continue
            contents, members = block.contents(), found.entry.members
            self.decoded += len(contents.batch.numbers)
            places = _matching(contents, found.inside, self.solvable)[drawn]
            longest = contents.batch.lengths.max(initial=1) * contents.batch.width
            step = max(1, min(max_rows, max_numbers // longest))
            for start in range(0, len(places), step):
                chosen = places[start : start + step]
                self.start = following(members[chosen[-1]])
                self.passed = passed + int(drawn[start + len(chosen) - 1]) + 1
                params = members.take(chosen).parameters(self.domain.puzzle.space)
                yield Excerpt(block, contents, chosen, params)

    def _index(self, start: Address = ()) -> Iterator[IndexEntry]:
        puzzle = self.domain.puzzle
        # Every address begins with the first parameter.
        low, high = self.domain.where.get(puzzle.space.names[0], (-BEYOND, BEYOND))
        span = max(start, (low,)), (high, BEYOND)
        return blocks.index(self.database.read, puzzle.id, span)

    def _found(self, entries: Iterable[IndexEntry], start: Address = ()) -> Iterator[_Found]:
        puzzle = self.domain.puzzle
        for entry in entries:
            if not (
                entry.is_sound and (stored := coverage.of_sound(puzzle, *entry.described)).served
            ):
                continue
            try:
                inside = entry.members.matching(puzzle.space, self.domain.where)
                if skipped := entry.members.count_before(start):
                    inside = as_array(inside)[as_array(inside) >= skipped]
            except DamagedBlock:
                self._fetch([entry])
                continue
            if len(inside):
                yield _Found(entry, stored, inside)

    def _wanted(self) -> Iterator[_Wanted]:
        passed = self.passed
        for found in self._found(self._index(self.start), self.start):
            count = self._count(found, self.solvable)
            if self.sample is None:
                drawn = np.arange(count)
            else:
                low, high = self.sample.searchsorted([passed, passed + count])
                drawn = self.sample[low:high] - passed
            if len(drawn):
                yield _Wanted(found, passed, drawn)
            passed += count

    def _loaded(self) -> Iterator[tuple[_Wanted, Block | None]]:
        """Small blocks are fetched many at a time, since a query costs far more than a row."""
        for some in grouped(self._wanted(), _Wanted.size, _BYTES_PER_QUERY):
            yield from zip(some, self._fetch([wanted.found.entry for wanted in some]), strict=True)

    def _fetch(self, entries: list[IndexEntry]) -> list[Block | None]:
        """None for a block that is damaged, or has been replaced since it was listed."""
        with self.database.read() as connection:
            found = blocks.get_many(connection, self.domain.puzzle.id, [e.key for e in entries])
        intact = {b.checksum: b for b in found.values() if blocks.passes_check(self.database, b)}
        return [intact.get(entry.checksum) for entry in entries]

    def _count(self, found: _Found, solvable: bool | None) -> int:
        """How many results at these places of a block match. Its counts usually tell."""
        entry, stored, inside = found
        served, solved = stored.served, stored.solved
        in_block = {None: served, True: solved, False: served - solved}[solvable]
        if len(inside) == len(entry.members) or in_block == 0:
            return in_block
        if in_block == len(entry.members):
            return len(inside)
        (block,) = self._fetch([entry])
        return len(_matching(block.contents(), inside, solvable)) if block else 0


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


def _matching(contents: Contents, inside: Places, solvable: bool | None) -> Indices:
    """Of these places, those whose results are served and pass the filter."""
    matches = np.full(len(contents.batch), solvable is not False)
    matches[list(contents.batch.claims)] = solvable is not True
    matches[list(contents.withheld)] = False
    places = as_array(inside)
    return places.compress(matches[places])
