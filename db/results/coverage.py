"""How much is stored and in what state, without reading any payload."""

from operator import add
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from db.results import blocks
from db.results.block_format import COUNTS, FORMAT
from db.results.blocks import IS_SOUND, VERSIONS
from db.schema import blocks as table
from gridproof.engine.members import Members
from gridproof.puzzle import Puzzle


class Stored(NamedTuple):
    """Numbers of instances, as `StoredPuzzle` describes them."""

    solved: int = 0
    impossible: int = 0
    asserted: int = 0
    failed: int = 0
    unproven: int = 0
    stale: int = 0
    unreplayed: int = 0
    """Of the stale: withheld until today's validator has replayed them."""
    damaged: int = 0
    damaged_blocks: int = 0
    """A block with a damaged key counts here, although it names no instance."""

    @property
    def served(self) -> int:
        return self.solved + self.impossible + self.asserted

    def plus(self, other: "Stored") -> "Stored":
        return Stored._make(map(add, self, other))


def of_puzzle(connection: Connection, puzzle: Puzzle) -> Stored:
    sums = select(*VERSIONS, *(func.sum(table.c[name]) for name in COUNTS)).group_by(*VERSIONS)
    total = Stored()
    for row in connection.execute(sums.where(table.c.puzzle == puzzle.id, IS_SOUND)):
        total = total.plus(of_sound(puzzle, *row))
    for _, members in blocks.damaged(connection, puzzle.id):
        total = total.plus(of_damaged(members))
    return total


def of_damaged(members: Members | None) -> Stored:
    instances = len(members or ())
    return Stored(failed=instances, damaged=instances, damaged_blocks=1)


def of_sound(
    puzzle: Puzzle, block_format: int, validator: int, solver: int, *counts: int
) -> Stored:
    if block_format not in range(FORMAT + 1) or validator != puzzle.validator_version:
        return Stored(stale=sum(counts), unreplayed=sum(counts))
    solved, impossible, asserted, failed, unproven = counts
    stale = 0 if solver == puzzle.solver_version else sum(counts)
    return Stored(solved, impossible, asserted, failed, unproven, stale)
