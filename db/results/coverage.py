"""How much is stored and in what state, without reading any payload."""

from collections.abc import Iterator
from operator import add
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from db.connection.database import Database
from db.connection.sql import Strict
from db.results.block_format import COUNTS, FORMAT
from db.results.blocks import IS_SOUND
from db.results.layout import blocks_named, key_of, numbers_in
from db.schema import blocks
from gridproof.puzzle import Puzzle
from gridproof.space import Bounds, Run

_ROWS_PER_QUERY = 500
_VERSIONS = [Strict(blocks.c[name]) for name in ("format", "validator_version", "solver_version")]
_COUNTS = [blocks.c[name] for name in COUNTS]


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

    def status(self, last_audit: str | None) -> str | None:
        """An audit may have covered only a part, so its verdict never hides what is known."""
        return "failed" if self.failed or self.damaged_blocks else last_audit

    def plus(self, other: "Stored") -> "Stored":
        return Stored._make(map(add, self, other))


class Summary(NamedTuple):
    """A block in which no damage is known."""

    key: bytes
    run: Run
    stored: Stored
    payload_bytes: int


def scan(
    database: Database, puzzle: Puzzle, first_parameter: Bounds | None = None, start: bytes = b""
) -> Iterator[Summary]:
    """The sound blocks in order, from the key `start` on. No connection is held between pages."""
    query = (
        select(blocks.c.key, func.length(blocks.c.payload), *_VERSIONS, *_COUNTS)
        .where(blocks.c.puzzle == puzzle.id, IS_SOUND)
        .order_by(blocks.c.key)
        .limit(_ROWS_PER_QUERY)
    )
    if first_parameter:  # Every key begins with its value.
        start = max(start, key_of([first_parameter[0]]))
        query = query.where(blocks.c.key < key_of([first_parameter[1] + 1]))
    while True:
        with database.read() as connection:
            page = connection.execute(query.where(blocks.c.key >= start)).all()
        for key, payload_bytes, *described in page:
            if numbers := numbers_in(key):
                stop = numbers[-1] + sum(described[len(_VERSIONS) :])
                run = Run(numbers[:-1], numbers[-1], stop)
                yield Summary(key, run, _stored(puzzle, *described), payload_bytes)
        if len(page) < _ROWS_PER_QUERY:
            return
        start = page[-1].key + b"\0"


def of_puzzle(connection: Connection, puzzle: Puzzle, max_cells: int) -> Stored:
    sums = select(*_VERSIONS, *map(func.sum, _COUNTS)).group_by(*_VERSIONS)
    total = Stored()
    for row in connection.execute(sums.where(blocks.c.puzzle == puzzle.id, IS_SOUND)):
        total = total.plus(_stored(puzzle, *row))
    for _, damage in damaged(connection, puzzle, max_cells):
        total = total.plus(damage)
    return total


def damaged(
    connection: Connection, puzzle: Puzzle, max_cells: int
) -> Iterator[tuple[Run | None, Stored]]:
    """Each damaged block. Its own counts cannot be trusted, so the puzzle gives its instances."""
    trusted_key = case((blocks.c.key == blocks.c.key_copy, Strict(blocks.c.key)))
    keys = connection.scalars(select(trusted_key).where(blocks.c.puzzle == puzzle.id, ~IS_SOUND))
    for run in blocks_named(puzzle, [key or b"" for key in keys], max_cells):
        instances = run.instances if run else 0
        yield run, Stored(failed=instances, damaged=instances, damaged_blocks=1)


def served_by_key(connection: Connection, puzzle: Puzzle) -> dict[bytes, int]:
    """How many results are served of each sound block that today's validator has replayed."""
    b = blocks.c
    query = select(b.key, b.solved + b.impossible + b.asserted).where(IS_SOUND)
    query = query.filter_by(
        puzzle=puzzle.id, format=FORMAT, validator_version=puzzle.validator_version
    )
    return dict(connection.execute(query).all())


def _stored(puzzle: Puzzle, block_format: int, validator: int, solver: int, *counts: int) -> Stored:
    if (block_format, validator) != (FORMAT, puzzle.validator_version):
        return Stored(stale=sum(counts), unreplayed=sum(counts))
    solved, impossible, asserted, failed, unproven = counts
    stale = 0 if solver == puzzle.solver_version else sum(counts)
    return Stored(solved, impossible, asserted, failed, unproven, stale)
