"""What a worker does around a turn: read the blocks that it needs, and shrink what it found."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from db.results import blocks, storing
from gridproof.engine.members import Members
from gridproof.engine.sweeping import engine_for
from gridproof.errors import PluginError
from gridproof.findings.findings import rank_of
from gridproof.findings.reports import Failure
from gridproof.findings.sweep import SweepFindings
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Params, Where, sampling
from gridproof.verdict import UNPROVEN
from workers.kinds.base import Attempt, Product
from workers.kinds.sweep import planning
from workers.kinds.sweep.pipeline import Task
from workers.kinds.sweep.recording import failure
from workers.kinds.sweep.verification import Replay

#: A range that is thin among the stored results may reach through far more than a turn can hold.
_TURN_BYTES, _BYTES_PER_BLOCK = 2**24, 2**12


def task_for(attempt: Attempt[Any], where: Where) -> Task:
    puzzle, spans = attempt.puzzle, planning.spans_of(attempt.claim.shard.work)
    keys, barriers, until, size = list[bytes](), list[Address](), None, 0
    for entry in blocks.index(attempt.database.read, puzzle.id, (spans[0][0], spans[-1][1])):
        if size > _TURN_BYTES and not engine_for(puzzle).is_compiled:
            until = entry.members.first
            break
        if storing.overlapping(spans, entry.members.span):
            keys.append(entry.key)
            size += entry.payload_bytes + _BYTES_PER_BLOCK
        else:
            barriers.append(entry.members.first)
    with attempt.database.read() as connection:
        found = blocks.get_many(connection, puzzle.id, keys)
    return Task(spans, where, [found[key] for key in keys if key in found], barriers, until)


def discard_lost(attempt: Attempt[Any]) -> Product[SweepFindings]:
    """A shard without spans reports the damaged blocks that name no instance, and removes them."""
    puzzle_id, lost = attempt.puzzle.id, attempt.claim.shard.instances

    def store(connection: Connection) -> None:
        keys = [key for key, members in blocks.damaged(connection, puzzle_id) if not members]
        storing.discard_damaged(connection, puzzle_id, keys)

    return Product(SweepFindings(rejected=lost, lost_blocks=lost), store if lost else None)


def shrink(attempt: Attempt[Any], where: Where, findings: SweepFindings) -> None:
    """List a small instance that fails, found by starting from the smallest in the findings."""
    puzzle, found = attempt.puzzle, list[Failure]()

    def fails(params: Params) -> bool:
        attempt.checkpoint()
        with suppress(PluginError):  # A crash outside the sample must not end the job.
            if failed := puzzle.apply(_failure_on, params):
                found[:] = [failed]
                return True
        return False

    failed = (f.params for f in findings.failures.entries if f.code != UNPROVEN)
    if smallest := next(failed, None):
        sampling.shrink(puzzle.space, where, smallest, fails)
    for smaller in found:
        findings.shrunk.add(rank_of(puzzle, smaller.params), smaller)


def _failure_on(puzzle: Puzzle, params: Params) -> Failure | None:
    replay = Replay.of_solver(puzzle, Members.of([puzzle.space.locate(params)]))
    if (verdict := replay.rejections.get(0)) and verdict.code != UNPROVEN:
        return failure(puzzle, params, verdict, replay.contents)
    return None
