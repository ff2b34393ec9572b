"""How much is stored and in what state, without reading any payload."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from db.connection.database import Database
from db.connection.sql import NOW, Strict
from db.results.block_format import COUNTS, FORMAT
from db.results.blocks import IS_SOUND
from db.results.layout import blocks_named, key_of, numbers_in
from db.schema import blocks, jobs
from gridproof.puzzle import Puzzle
from gridproof.space import Bounds, Group, Run

_ROWS_PER_QUERY = 500
_VERSIONS = [Strict(blocks.c[name]) for name in ("format", "validator_version", "solver_version")]
_COUNTS = [blocks.c[name] for name in COUNTS]


@dataclass(slots=True)
class Stored:
    """Numbers of instances, as `StoredPuzzle` describes them."""

    solved: int = 0
    impossible: int = 0
    asserted: int = 0
    failed: int = 0
    unproven: int = 0
    stale: int = 0
    damaged: int = 0
    has_damage: bool = False

    @property
    def served(self) -> int:
        return self.solved + self.impossible + self.asserted

    def status(self, last_audit: str | None) -> str | None:
        """An audit may have covered only a part, so its verdict never hides what is known."""
        return "failed" if self.failed or self.has_damage else last_audit

    def add(self, other: "Stored") -> None:
        self.solved += other.solved
        self.impossible += other.impossible
        self.asserted += other.asserted
        self.failed += other.failed
        self.unproven += other.unproven
        self.stale += other.stale

    def add_damage(self, instances: int) -> None:
        self.failed += instances
        self.damaged += instances
        self.has_damage = True


class Summary(NamedTuple):
    """A block in which no damage is known."""

    key: bytes
    run: Run
    stored: Stored
    payload_bytes: int


class LastAudit(NamedTuple):
    age_seconds: float
    verdict: str
    """Or `error`, if the job could not run to its end."""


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
        total.add(_stored(puzzle, *row))
    for block in _damaged_blocks(connection, puzzle, max_cells):
        total.add_damage(block.instances if block else 0)
    return total


def by_group(
    database: Database, puzzle: Puzzle, max_cells: int, first_parameter: Bounds | None = None
) -> dict[Group, Stored]:
    """It may have groups outside the bounds too."""
    groups: dict[Group, Stored] = defaultdict(Stored)
    for summary in scan(database, puzzle, first_parameter):
        groups[summary.run.group].add(summary.stored)
    with database.read() as connection:
        for block in filter(None, _damaged_blocks(connection, puzzle, max_cells)):
            groups[block.group].add_damage(block.instances)
    return dict(groups)


def served_by_key(connection: Connection, puzzle: Puzzle) -> dict[bytes, int]:
    """How many results are served of each sound block that today's validator has replayed."""
    b = blocks.c
    query = select(b.key, b.solved + b.impossible + b.asserted).where(IS_SOUND)
    query = query.filter_by(
        puzzle=puzzle.id, format=FORMAT, validator_version=puzzle.validator_version
    )
    return dict(connection.execute(query).all())


def last_audit(connection: Connection, puzzle_id: str) -> LastAudit | None:
    """An audit of a single answer, which is urgent, says little about the store."""
    query = (
        select(NOW - jobs.c.finished_at, jobs.c.state, jobs.c.verdict)
        .where(jobs.c.kind == "audit", jobs.c.puzzle == puzzle_id, ~jobs.c.urgent)
        .where(jobs.c.state.in_(("succeeded", "failed")))
        .order_by(jobs.c.finished_at.desc())
    )
    if (row := connection.execute(query.limit(1)).first()) is None:
        return None
    age, state, verdict = row
    return LastAudit(max(0, age), verdict if state == "succeeded" else "error")


def _damaged_blocks(connection: Connection, puzzle: Puzzle, max_cells: int) -> list[Run | None]:
    """Their own counts cannot be trusted, so the puzzle says how many instances each has."""
    trusted_key = case((blocks.c.key == blocks.c.key_copy, Strict(blocks.c.key)))
    keys = connection.scalars(select(trusted_key).where(blocks.c.puzzle == puzzle.id, ~IS_SOUND))
    return blocks_named(puzzle, [key or b"" for key in keys], max_cells)


def _stored(puzzle: Puzzle, block_format: int, validator: int, solver: int, *counts: int) -> Stored:
    if (block_format, validator) != (FORMAT, puzzle.validator_version):
        return Stored(stale=sum(counts))
    solved, impossible, asserted, failed, unproven = counts
    stale = 0 if solver == puzzle.solver_version else sum(counts)
    return Stored(solved, impossible, asserted, failed, unproven, stale)
