"""The two kinds of sweep: solve what is not stored yet, and audit what is."""

import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from db import generation
from db.errors import Conflict
from db.queue import jobs
from db.queue.jobs import JobRow, Shard
from db.results import blocks, coverage
from db.results.block_format import Block
from db.results.layout import block_around, block_key, blocks_named, by_block, key_of, numbers_in
from db.schema import ShardState
from gridproof import registry
from gridproof.domain import Domain
from gridproof.errors import GridproofError, InvalidInput
from gridproof.findings.sweep_report import Report
from gridproof.puzzle import Puzzle
from gridproof.schemas.selection import Selection
from gridproof.space import Params, Portion, Position, Run
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request, runs_of, shards_for
from workers.kinds.sweep import planning
from workers.kinds.sweep.findings import SweepFindings
from workers.kinds.sweep.pipeline import Sweep


class NothingDamaged(Conflict):
    code = "nothing_damaged"


class SweepRequest(Request):
    force: bool = False
    stored: bool = False
    """Cover exactly the blocks that are there, instead of a range."""
    damaged: bool = False
    """Cover exactly the blocks that are known to be damaged."""
    instance: Params | None = None
    """Cover only this instance. A solve job covers its whole block."""

    # `prepare` works these out.
    block: int | None = None
    """The number at which that instance's block starts, in the one group within the bounds."""
    sampled: bool = False
    scope: str | None = None
    """For a range: in words, what is exhausted and what is only sampled."""


class _SweepKind(Kind[SweepRequest, SweepFindings]):
    request_model = SweepRequest
    findings_model = SweepFindings

    def prepare(self, order: Order[SweepRequest]) -> SweepRequest:
        request, puzzle = order.request, order.puzzle
        if request.stored or request.damaged:
            sampled = request.stored and Domain.standard(puzzle).sampled
            return request.model_copy(update={"sampled": sampled})
        if request.instance is not None:
            start = block_around(puzzle, puzzle.space.locate(request.instance)).start
            fields = Selection.fields_of(Domain.single(puzzle, request.instance))
            # On a grid, the size and the start name the block, which others may ask for too.
            fields |= {"block": start, "where": {} if fields["R"] else fields["where"]}
        else:
            domain = request.domain(puzzle, order.settings)
            fields = Selection.fields_of(domain)
            fields |= {"sampled": domain.sampled, "scope": domain.describe()}
        return request.model_copy(update=fields)

    def describe(self, job: JobRow) -> dict[str, Any]:
        return super().describe(job) | {"sampled": job.request.get("sampled", False)}

    def is_urgent(self, request: SweepRequest) -> bool:
        return request.block is not None

    def plan(self, order: Order[SweepRequest]) -> list[Shard]:
        request, puzzle = order.request, order.puzzle
        if request.block is not None:
            parts = dict(by_block(puzzle, [self._single(order, request.block)]))
            return shards_for(planning.plan(puzzle, parts))
        blocks.withdraw_misplaced(order.database)
        if request.stored or request.damaged:
            return _plan_by_keys(order)
        parts = planning.parts_within_limits(request.domain(puzzle, order.settings), order.settings)
        if not parts:
            raise InvalidInput(f"{puzzle.id} has no instance in this range.")
        return shards_for(planning.plan(puzzle, parts))

    def can_resume(self, connection: Connection, job: JobRow, puzzle: Puzzle) -> bool:
        """While the job was stopped, its blocks may have been withdrawn, withheld or deleted."""
        checked = coverage.served_by_key(connection, puzzle)
        done = by_block(puzzle, runs_of(connection, [job.id], ShardState.DONE))
        return all(block_key(block) in checked for block, _ in done)

    def report(self, job: JobRow, findings: SweepFindings, common: dict[str, Any]) -> Report:
        request = SweepRequest(**job.request)
        scope = request.scope or _scope_without_range(request, findings.expected)
        return findings.report(common | {"sampled": request.sampled, "scope": scope})

    def _single(self, order: Order[SweepRequest], start: int) -> Run:
        bounds = order.request.bounds(order.puzzle)
        return block_around(
            order.puzzle, Position(next(order.puzzle.space.runs(bounds)).group, start)
        )


class Solve(_SweepKind):
    def replaces_results(self, request: SweepRequest) -> bool:
        return request.force

    def shared_by(self, request: SweepRequest) -> dict[str, Any] | None:
        """Everyone who waits for an answer of one block shares one job."""
        fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"instance"})
        return fields if self.is_urgent(request) else None

    def run(self, attempt: Attempt[SweepRequest]) -> Outcome[SweepFindings]:
        request = attempt.request
        sweep = _sweep(attempt).solve(request.force, any_solver=self.is_urgent(request))
        if request.sampled:
            sweep.shrink(request.domain(attempt.puzzle, attempt.settings).where)

        def store(connection: Connection) -> None:
            blocks.put(connection, sweep.new, attempt.claim.job_id, sweep.replaced)
            if any(old.damaged for old in sweep.replaced):
                Audit().dismiss_settled(connection, attempt.puzzle.id)

        return Outcome(sweep.findings, store)

    def merge(
        self, order: Order[SweepRequest], findings: SweepFindings, more: SweepFindings
    ) -> None:
        """Planning could only estimate what the job stores, so the limit is held here too."""
        findings.merge(more)
        planning.require_at_most(order.settings, "max_store_bytes", findings.stored_bytes, "bytes")


class Audit(_SweepKind):
    def run(self, attempt: Attempt[SweepRequest]) -> Outcome[SweepFindings]:
        sweep = _sweep(attempt).audit()
        if not attempt.portion.runs:
            sweep.findings.rejected = sweep.findings.lost_blocks = attempt.portion.instances
        if sweep.damaged:
            with attempt.database.write() as connection:
                blocks.withdraw(connection, sweep.damaged)
            # By the time a report names the damage, no cache is serving those blocks any more.
            time.sleep(generation.CACHE_TRUST_SECONDS)

        def store(connection: Connection) -> None:
            blocks.put(connection, sweep.new, attempt.claim.job_id, sweep.replaced)

        return Outcome(sweep.findings, store)

    def since_then(
        self, connection: Connection, job: JobRow, findings: SweepFindings
    ) -> dict[str, Any]:
        if not findings.damaged:
            return {}
        if _has_any(findings, blocks.keys_of(connection, job.puzzle, only_damaged=True)):
            return {"damage": "remains"}
        stored = _by_prefix(dict.fromkeys(blocks.keys_of(connection, job.puzzle), 1))
        if not all(stored[damage.key] for damage in findings.damaged):
            return {"damage": "deleted"}
        with suppress(GridproofError):  # Without its plug-in, nothing counts as verified.
            served = _by_prefix(coverage.served_by_key(connection, registry.get(job.puzzle)))
            if all(served[damage.key] >= damage.instances for damage in findings.damaged):
                return {"damage": "mended"}
        return {}

    def dismiss_settled(self, connection: Connection, puzzle_id: str) -> None:
        """An audit is settled if it failed only for damage, and none of that remains."""
        remaining = blocks.keys_of(connection, puzzle_id, only_damaged=True)
        failed = {"kind": ["audit"], "verdict": ["failed"], "puzzle": [puzzle_id]}
        for job in jobs.newest(connection, needs_attention=True, **failed):  # type: ignore[arg-type]
            findings = SweepFindings.from_json(jobs.get(connection, job.id, findings=True).findings)
            only_damage = findings.rejected == sum(damage.instances for damage in findings.damaged)
            if only_damage and not _has_any(findings, remaining):
                jobs.dismiss(connection, job.id)

    def _single(self, order: Order[SweepRequest], start: int) -> Run:
        assert order.request.instance is not None
        return Run.single(order.puzzle.space.locate(order.request.instance))


def _plan_by_keys(order: Order[SweepRequest]) -> list[Shard]:
    """Plan for what is stored or damaged. What an edited plug-in has dropped is left out."""
    puzzle, database = order.puzzle, order.database
    with database.read() as connection:
        damaged = blocks.keys_of(connection, puzzle.id, only_damaged=True)
        stored = blocks.keys_of(connection, puzzle.id) if order.request.stored else []
    named = blocks_named(puzzle, damaged, order.settings.max_cells)
    lost = [key for key, block in zip(damaged, named, strict=True) if block is None]
    blocks.discard_damaged(database, puzzle.id, lost)
    named += blocks_named(puzzle, list(set(stored) - set(damaged)), max_cells=sys.maxsize)
    portions = planning.plan(puzzle, {block: [block] for block in sorted(filter(None, named))})
    if order.request.damaged and not portions:
        raise NothingDamaged(f"Nothing of {puzzle.id} is damaged any more.")
    if order.request.stored and lost:  # A shard without runs reports the discarded blocks.
        portions.append(Portion([], len(lost), 1))
    return shards_for(portions)


def _sweep(attempt: Attempt[SweepRequest]) -> Sweep:
    def load(keys: list[bytes]) -> dict[bytes, Block]:
        with attempt.database.read() as connection:
            return blocks.get_many(connection, attempt.puzzle.id, keys)

    sweep = Sweep(attempt.puzzle, attempt.portion.runs, load, attempt.checkpoint)
    if attempt.request.stored or attempt.request.damaged:
        for run in attempt.portion.runs:
            sweep.findings.cover(attempt.puzzle, run)
    return sweep


def _scope_without_range(request: SweepRequest, expected: int) -> str:
    instances = "1 instance" if expected == 1 else f"{expected:,} instances"
    if request.damaged:
        return f"Only what was damaged: {instances}."
    if request.sampled:
        return f"Only a sample: the {instances} that were stored, of too many to try."
    if request.stored:
        return f"All that was stored: {instances}."
    return "One instance." if expected == 1 else f"The {instances} of one block."


def _by_prefix(counts: dict[bytes, int]) -> Counter[bytes]:
    """Damage names a block or a whole group, so count each block under both."""
    totals = Counter(counts)
    for key, count in counts.items():
        totals[key_of(numbers_in(key)[:-1])] += count
    return totals


def _has_any(findings: SweepFindings, keys: Iterable[bytes]) -> bool:
    """Whether any of these blocks is among those that an audit found damaged."""
    blocks_by_prefix = _by_prefix(dict.fromkeys(keys, 1))
    return any(blocks_by_prefix[damage.key] for damage in findings.damaged)
