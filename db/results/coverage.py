"""How much is stored, without decoding any of it."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Label, case, func, select

from db.results.blocks import has_validator_of, is_inside
from db.schema import blocks
from gridproof.puzzle import Puzzle
from gridproof.space import Domain


class Stored(NamedTuple):
    """Numbers of instances, as `StoredPuzzle` describes them."""

    solved: int = 0
    impossible: int = 0
    failed: int = 0
    unproven: int = 0
    stale: int = 0
    damaged: int = 0

    @property
    def verified(self) -> int:
        return self.solved + self.impossible

    @property
    def checked(self) -> int:
        """Those on which today's validator has ruled, one way or the other."""
        return self.verified + self.failed - self.damaged + self.unproven


def by_size(
    connection: Connection, puzzle: Puzzle, within: Domain | None = None
) -> dict[tuple[int, int], Stored]:
    size, wanted = (blocks.c.r, blocks.c.c), blocks.c.puzzle == puzzle.id
    query = select(*size, *_sums(puzzle)).where(is_inside(within) if within else wanted)
    return {(R, C): Stored._make(sums) for R, C, *sums in connection.execute(query.group_by(*size))}


def in_domain(connection: Connection, domain: Domain) -> Stored:
    query = select(*_sums(domain.puzzle)).where(is_inside(domain))
    return Stored._make(connection.execute(query).one())


def of_puzzle(connection: Connection, puzzle: Puzzle) -> Stored:
    query = select(*_sums(puzzle)).where(blocks.c.puzzle == puzzle.id)
    return Stored._make(connection.execute(query).one())


def _sums(puzzle: Puzzle) -> list[Label[Any]]:
    b = blocks.c
    everything = b.solved + b.impossible + b.failed + b.unproven
    sound = has_validator_of(puzzle) & ~b.damaged
    current = sound & (b.solver_version == puzzle.solver_version)
    counts = {
        "solved": case((sound, b.solved)),
        "impossible": case((sound, b.impossible)),
        "failed": case((b.damaged, everything), (sound, b.failed)),
        "unproven": case((sound, b.unproven)),
        "stale": case((~current & ~b.damaged, everything)),
        "damaged": case((b.damaged, everything)),
    }
    return [func.coalesce(func.sum(count), 0).label(name) for name, count in counts.items()]
