"""The two kinds of sweep: solve what is not stored yet, and audit what is."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from db import generation
from db.errors import Conflict
from db.queue import jobs, shards
from db.queue.jobs import JobRow, Shard
from db.results import blocks, coverage, storing
from db.results.addressing import block_around
from db.results.listing import Reader
from db.schema import ShardState
from gridproof import registry
from gridproof.domain import SWEPT, Domain
from gridproof.engine.members import Members
from gridproof.engine.sweeping import engine_for
from gridproof.errors import GridproofError, InvalidInput
from gridproof.findings.sweep import Report, SweepFindings
from gridproof.puzzle import Puzzle
from gridproof.schemas.selection import Selection
from gridproof.space import Address, Params, boxes, sampling
from workers.kinds.base import Attempt, Kind, Order, Product, Request
from workers.kinds.sweep import pipeline, planning, turns
from workers.kinds.sweep.pipeline import Task, Turn

#: An API plans no larger job than this itself.
_QUICK_INSTANCES, _QUICK_BLOCKS = 10**8, 20_000
#: A job stops early once it has used this share of its bytes, and is heading far past them.
_TELLING_SHARE, _FAR_PAST = 0.05, 1.5


class NothingDamaged(Conflict):
    code = "nothing_damaged"


class SweepRequest(Request):
    force: bool = False
    stored: bool = False
    """Cover exactly the blocks that are there, instead of a range."""
    damaged: bool = False
    """Cover exactly the blocks that are known to be damaged."""
    instance: Params | None = None
    """Cover only this instance or, in a solve job of a built-in puzzle, its whole block."""

    # `accept` and `prepare` work these out.
    block: int | None = None
    """The number at which what is solved for that instance starts."""
    sampled: bool = False
    scope: str | None = None
    """For a range: in words, what is exhausted and what is only sampled."""
    summary: sampling.Summary | None = None

    @property
    def is_single(self) -> bool:
        return self.instance is not None or self.block is not None

    @property
    def has_range(self) -> bool:
        return not (self.stored or self.damaged or self.is_single)


class _SweepKind(Kind[SweepRequest, SweepFindings]):
    request_model = SweepRequest
    findings_model = SweepFindings

    def accept(self, order: Order[SweepRequest]) -> SweepRequest:
        request, puzzle = order.request, order.puzzle
        if request.has_range:
            planning.require_within_limits(domain := _domain(order), order.settings)
            fields = Selection.fields_of(domain) | {"sampled": domain.looks_sampled}
        elif request.is_single:
            instance = puzzle.space.instance_at(address := _address(order))
            fields = Selection.fields_of(Domain.single(puzzle, instance))
            fields["block"] = _solved_with(puzzle, address).first[-1]
            if engine_for(puzzle).is_compiled:  # Others may ask for the same block meanwhile.
                fields["where"] = {}
        else:
            with order.database.read() as connection:
                stored = coverage.of_puzzle(connection, puzzle)
            if request.damaged and not stored.damaged_blocks:
                raise NothingDamaged(f"Nothing of {puzzle.id} is damaged any more.")
            whole = replace(Domain.standard(puzzle), threshold=SWEPT)
            held = stored.served + stored.unreplayed + stored.failed + stored.unproven
            is_whole = whole.known_extent and whole.known_extent.instances <= held
            fields = {"sampled": request.stored and whole.looks_sampled and not is_whole}
        return request.model_copy(update=fields)

    def is_quick_to_plan(self, order: Order[SweepRequest]) -> bool:
        if order.request.has_range:
            domain = _domain(order)
            has_few_sizes = boxes.size(order.puzzle.space.sizes(domain.where)) <= _QUICK_BLOCKS
            return has_few_sizes and domain.is_quick and domain.instances <= _QUICK_INSTANCES
        if order.request.is_single:
            return True
        with order.database.read() as connection:
            return blocks.count(connection, order.puzzle.id) <= _QUICK_BLOCKS

    def prepare(self, order: Order[SweepRequest]) -> SweepRequest:
        if not order.request.has_range:
            return order.request
        domain = _domain(order)
        if not domain.instances:
            raise InvalidInput(f"{order.puzzle.id} has no instance in this range.")
        summary = domain.sample.summary if domain.sampled else None
        fields = {"sampled": domain.sampled, "scope": domain.describe(), "summary": summary}
        return order.request.model_copy(update=fields)

    def describe(self, job: JobRow) -> dict[str, Any]:
        return super().describe(job) | {"sampled": job.request.get("sampled", False)}

    def is_urgent(self, request: SweepRequest) -> bool:
        return request.is_single

    def plan(self, order: Order[SweepRequest]) -> list[Shard]:
        request, puzzle, database = order.request, order.puzzle, order.database
        if request.has_range:
            return planning.shards(planning.of_range(_domain(order), order.settings))
        if request.is_single:
            return planning.shards([planning.of_members(puzzle, self._single(order))])
        with database.read() as connection:
            damaged = dict(blocks.damaged(connection, puzzle.id))
        named = [members for members in damaged.values() if members]
        if request.stored:
            index = blocks.index(database.read, puzzle.id)
            named = [entry.members for entry in index if damaged.get(entry.key, True)]
        planned = planning.shards([planning.of_members(puzzle, members) for members in named])
        if lost := list(damaged.values()).count(None):
            planned = [*(planned if named else ()), Shard([], lost, 1)]
        return planned

    def run(self, attempt: Attempt[SweepRequest]) -> Product[SweepFindings]:
        request, shard = attempt.request, attempt.claim.shard
        if not shard.work:
            return turns.discard_lost(attempt)
        task = replace(
            turns.task_for(attempt, _domain(attempt).where if request.has_range else {}),
            only_stored=request.stored or request.damaged,
            force=request.force,
            any_solver=self.is_urgent(request),
        )
        turn = attempt.puzzle.apply(self._take_turn, task)
        findings = turn.findings
        if flagged := [block for block in turn.damaged if not block.damaged]:
            with attempt.database.write() as connection:
                blocks.withdraw(connection, flagged)
            # By the time a report names the damage, no cache is serving those blocks any more.
            time.sleep(generation.CACHE_TRUST_SECONDS)

        covered = findings.seen
        split = planning.divided(shard, covered, turn.left) if turn.left else None
        if task.only_stored:  # Such a job is about what it finds, which an edit may have thinned.
            findings.expected = covered - (split[0] if split else shard).instances
        findings.unreached = bool(request.summary and request.summary.shortfall)
        self._go_further(attempt, task, turn)
        return Product(findings, lambda to: self._store(to, attempt, task, turn), split=split)

    def can_resume(self, order: Order[SweepRequest], job: JobRow) -> bool:
        """While the job was stopped, its results may have been withdrawn, withheld or deleted."""
        with order.database.read() as connection:
            done = shards.work_of(connection, [job.id], ShardState.DONE)
            found = jobs.get(connection, job.id, findings=True).findings
        spans = sorted(span for work in done for span in planning.spans_of(work))
        domain = Domain(order.puzzle, _domain(order).where if order.request.has_range else {})
        served = Reader(order.database, domain).served_within(spans) if spans else 0
        return served >= (found["accepted"] if found else 0)

    def report(self, job: JobRow, findings: SweepFindings, common: dict[str, Any]) -> Report:
        request = SweepRequest(**job.request)
        scope = request.scope or _scope_without_range(request, findings.expected)
        own = {"sampled": request.sampled, "scope": scope, "sample": request.summary}
        return findings.report(common | own)

    _take_turn: Callable[[Puzzle, Task], Turn]

    def _single(self, order: Order[SweepRequest]) -> Members:
        return _solved_with(order.puzzle, _address(order))

    def _go_further(self, attempt: Attempt[SweepRequest], task: Task, turn: Turn) -> None:
        """What a kind does with a turn before it is committed."""

    def _store(
        self, connection: Connection, attempt: Attempt[SweepRequest], task: Task, turn: Turn
    ) -> None:
        storing.put(connection, turn.new, attempt.claim.job_id, task.stored)


class Solve(_SweepKind):
    _take_turn = staticmethod(pipeline.solve)

    def replaces_results(self, request: SweepRequest) -> bool:
        return request.force

    def shared_by(self, request: SweepRequest) -> dict[str, Any] | None:
        """Everyone who waits for an answer of one block shares one job."""
        fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"instance"})
        return fields if self.is_urgent(request) else None

    def merge(
        self, order: Order[SweepRequest], findings: SweepFindings, more: SweepFindings
    ) -> None:
        """Planning cannot know what a job will store, so the limit is held here."""
        findings.merge(more)
        used, limit = findings.stored_bytes, order.settings.max_store_bytes
        heading_for = used * findings.expected // max(1, findings.seen)
        if used > _TELLING_SHARE * limit and heading_for > _FAR_PAST * limit:
            used = heading_for
        planning.require_at_most(order.settings, "max_store_bytes", used, "bytes to store")

    def _go_further(self, attempt: Attempt[SweepRequest], task: Task, turn: Turn) -> None:
        if attempt.request.sampled:
            turns.shrink(attempt, task.where, turn.findings)

    def _store(
        self, connection: Connection, attempt: Attempt[SweepRequest], task: Task, turn: Turn
    ) -> None:
        if attempt.request.damaged and not turn.left:  # What it could not mend names no instance.
            whole = [b.key for b in turn.damaged if (m := b.instances()) and m.span in task.spans]
            storing.discard_damaged(connection, attempt.puzzle.id, whole)
        super()._store(connection, attempt, task, turn)
        if turn.damaged:
            Audit().dismiss_settled(connection, attempt.puzzle.id)


class Audit(_SweepKind):
    _take_turn = staticmethod(pipeline.audit)

    def since_then(
        self, connection: Connection, job: JobRow, findings: SweepFindings
    ) -> dict[str, Any]:
        if not findings.damaged:
            return {}
        if _remains(findings, blocks.damaged(connection, job.puzzle)):
            return {"damage": "remains"}
        return {"damage": _fate(connection, job.puzzle, findings)}

    def dismiss_settled(self, connection: Connection, puzzle_id: str) -> None:
        """An audit is settled if it failed only for damage, and none of that remains."""
        remaining = blocks.damaged(connection, puzzle_id)
        failed = {"kind": ["audit"], "verdict": ["failed"], "puzzle": [puzzle_id]}
        for job in jobs.newest(connection, needs_attention=True, **failed):  # type: ignore[arg-type]
            findings = SweepFindings.from_json(jobs.get(connection, job.id, findings=True).findings)
            only_damage = findings.rejected == sum(damage.instances for damage in findings.damaged)
            if only_damage and not _remains(findings, remaining):
                jobs.dismiss(connection, job.id)

    def _single(self, order: Order[SweepRequest]) -> Members:
        return Members.of([_address(order)])


def _domain(order: Order[SweepRequest]) -> Domain:
    domain = order.request.domain(order.puzzle, order.settings)
    return replace(domain, threshold=SWEPT)


def _address(order: Order[SweepRequest]) -> Address:
    """Of a job for a single answer. Its size and its block say as much as its instance does."""
    request, space = order.request, order.puzzle.space
    if request.instance:
        return space.locate(space.check(request.instance, sys.maxsize))
    assert request.R and request.C and request.block is not None  # noqa: PT018
    return request.R[0], request.C[0], request.block


def _solved_with(puzzle: Puzzle, address: Address) -> Members:
    if engine_for(puzzle).is_compiled:
        return Members.of_run(block_around(puzzle.space, address))
    return Members.of([address])


def _scope_without_range(request: SweepRequest, expected: int) -> str:
    instances = "1 instance" if expected == 1 else f"{expected:,} instances"
    if request.has_range:
        return "A worker has yet to count the range, or to draw its sample."
    if request.damaged:
        return f"Only what was damaged: {instances}."
    if request.sampled:
        return f"Only a sample: the {instances} that were stored, of too many to try."
    if request.stored:
        return f"All that was stored: {instances}."
    return "One instance." if expected == 1 else f"The {instances} of one block."


def _remains(findings: SweepFindings, damaged: Sequence[tuple[bytes, Members | None]]) -> bool:
    """Whether any of these damaged blocks lies where an audit found damage."""
    spans = [members.span for _, members in damaged if members]
    return any(storing.overlapping(spans, damage.span) for damage in findings.damaged)


def _fate(connection: Connection, puzzle_id: str, findings: SweepFindings) -> str | None:
    """What has become of damage that is gone. It is mended only if all of it is served now."""
    spans = sorted(damage.span for damage in findings.damaged)
    hull = spans[0][0], spans[-1][1]
    entries = blocks.index(lambda: nullcontext(connection), puzzle_id, hull)
    there = [entry for entry in entries if storing.overlapping(spans, entry.members.span)]
    held = (e.members.within(s) for e in there for s in storing.overlapping(spans, e.members.span))
    if sum(map(len, held)) < sum(damage.instances for damage in findings.damaged):
        return "deleted"
    with suppress(GridproofError):  # Without its plug-in, nothing counts as verified.
        puzzle = registry.get(puzzle_id)
        if all(coverage.of_sound(puzzle, *e.described).served == len(e.members) for e in there):
            return "mended"
    return None
