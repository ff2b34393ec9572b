"""Cut the instances of a shard into pieces, each of which is solved and stored as one block."""

import bisect
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from db.results.block_format import Block
from db.results.contents import Contents
from gridproof.engine.members import Members, Places
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Run, Span
from gridproof.verdict import Verdict

#: Stands in a piece for an instance that has no stored result. It is never stored itself.
MISSING = Verdict.reject("missing", "It has not been computed.")


class Shelved:
    """A block as a sweep has read it."""

    def __init__(self, puzzle: Puzzle, block: Block, members: Members) -> None:
        self._puzzle, self.block, self.members = puzzle, block, members
        self.is_intact = block.is_intact()

    @cached_property
    def contents(self) -> Contents:
        return self.block.contents()

    @property
    def is_usable(self) -> bool:
        """Whether its results can be put to today's validator."""
        if not (self.is_intact and self.members.belong_to(self._puzzle.space)):
            return False
        numberings = None, self._puzzle.space.numbering(self.members.first)
        is_as_wide = self.contents.batch.width == self._puzzle.numbers_per_move
        return is_as_wide and self.contents.numbering in numberings


class Piece(NamedTuple):
    members: Members
    """What the block will hold: the wanted instances, and the stored ones that lie among them."""
    wanted: Places
    stored: Sequence[Shelved]

    def stored_results(self) -> Contents | None:
        """With a place for each member, or None if nothing usable is stored."""
        members, usable = self.members, [each for each in self.stored if each.is_usable]
        parts = [(each, p) for each in usable if (p := each.members.within(members.span))]
        if not parts:
            return None
        joined = Contents.joined([each.contents.take(places) for each, places in parts])
        if len(joined.batch) == len(members):
            return joined
        held = (address for each, places in parts for address in each.members.take(places))
        place_of = {address: place for place, address in enumerate(held)}
        sources = np.array([place_of.get(address, len(place_of)) for address in members])
        return Contents.joined([joined, joined.gaps([MISSING])]).take(sources)


class Shelf:
    """The stored blocks that a shard's spans reach into, in order."""

    def __init__(
        self, puzzle: Puzzle, blocks: Sequence[Block], barriers: Sequence[Address]
    ) -> None:
        """A barrier is where some other block begins, which no piece may reach across."""
        self._space, self._barriers = puzzle.space, barriers
        named = ((block, block.instances()) for block in blocks)
        self.stored = [Shelved(puzzle, block, members) for block, members in named if members]

    def whole_block(self, block: Run, parts: Sequence[Run]) -> Piece:
        """A built-in puzzle's block is solved whole, however little of it is wanted."""
        wanted: Places = range(block.instances)
        if parts != [block]:
            wanted = np.concatenate([np.arange(p.start, p.stop) for p in parts]) - block.start
        members = Members.of_run(block)
        return Piece(members, wanted, self._reaching_into(members.span))

    def first_piece(self, wanted: Sequence[Address], most: int) -> Piece:
        """A piece of at most so many instances, which begins with the first wanted one."""
        first, space = wanted[0], self._space
        end = bisect.bisect(wanted, False, key=lambda a: not space.may_share_a_block(first, a))
        if (after := bisect.bisect(self._barriers, first)) < len(self._barriers):
            end = min(end, bisect.bisect_left(wanted, self._barriers[after]))
        wanted = wanted[:end]

        held: list[Address] = []
        for each in self._reaching_into((first, wanted[-1])):
            if len(held) < most and (places := each.members.within((first, wanted[-1]))[:most]):
                if each.is_usable:
                    held += each.members.take(places)
                elif not each.is_intact:  # The new block takes its place, and so has to mend it.
                    held += filter(space.holds, each.members.take(places))
        chosen: Places = range(len(wanted))
        if held and held != wanted:
            is_wanted = set(wanted).__contains__
            wanted = sorted({*wanted, *held})[:most]
            chosen = np.flatnonzero(list(map(is_wanted, wanted)))
        members = Members.of(wanted)
        return Piece(members, chosen, self._reaching_into(members.span))

    def _reaching_into(self, span: Span) -> Sequence[Shelved]:
        start = bisect.bisect_left(self.stored, span[0], key=lambda each: each.members.last)
        stop = bisect.bisect_right(self.stored, span[1], key=lambda each: each.members.first)
        return self.stored[start:stop]
