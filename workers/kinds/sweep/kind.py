"""The two kinds of sweep: solve what is not stored yet, and audit what is."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from db.queue.jobs import JobRow, Shard
from db.results import blocks, coverage, upsert
from db.results.block_format import block_around
from db.schema import ShardState
from gridproof.findings.sweep_report import Report
from gridproof.findings.untyped import Findings
from gridproof.puzzle import Puzzle
from gridproof.space import Params, Portion, Position, Run, position_of
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request, runs_of, shards_for
from workers.kinds.sweep import limits, planning, report
from workers.kinds.sweep.pipeline import Sweep


class SweepRequest(Request):
    force: bool = False
    stored: bool = False
    """Cover exactly the blocks that are there, whatever their sizes."""
    damaged: bool = False
    """Cover exactly the blocks that audits have withdrawn."""
    block: int | None = None
    """Cover only the block that starts with this instance, of the one size in R and C."""
    instance: Params | None = None
    """The instance of that block that was asked for."""


class _SweepKind(Kind[SweepRequest]):
    request_model = SweepRequest

    def is_urgent(self, request: SweepRequest) -> bool:
        return request.block is not None

    def plan(self, order: Order[SweepRequest]) -> list[Shard]:
        return shards_for(planning.plan(order.puzzle, _runs(order)))

    def can_resume(self, connection: Connection, job: JobRow, puzzle: Puzzle) -> bool:
        """While the job was stopped, its blocks may have been withdrawn, withheld or deleted."""
        covered: Counter[tuple[int, int]] = Counter()
        for run in runs_of(connection, [job.id], ShardState.DONE):
            covered[run.R, run.C] += run.instances
        stored = coverage.by_size(connection, puzzle)
        return all(size in stored and stored[size].checked >= n for size, n in covered.items())

    def report(self, job: JobRow, findings: Findings, common: dict[str, Any]) -> Report:
        return report.of(findings, common)


class Solve(_SweepKind):
    def replaces_results(self, request: SweepRequest) -> bool:
        return request.force

    def shared_by(self, request: SweepRequest) -> dict[str, Any] | None:
        """Everyone who waits for an answer of one block shares one job."""
        fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"instance"})
        return fields if self.is_urgent(request) else None

    def run(self, attempt: Attempt[SweepRequest]) -> Outcome:
        request = attempt.request
        sweep = _sweep(attempt, attempt.portion.runs)
        sweep.solve(request.force, any_solver=self.is_urgent(request))
        return _outcome(attempt, sweep)

    def merge(self, order: Order[SweepRequest], findings: Findings, more: Findings) -> None:
        """Planning could only estimate what the job stores, so the limit is held here too."""
        findings.merge(more)
        limits.require_at_most(order.settings, "max_store_bytes", findings.totals["bytes"], "bytes")


class Audit(_SweepKind):
    def plan(self, order: Order[SweepRequest]) -> list[Shard]:
        if order.request.instance is None:
            return super().plan(order)
        R, C, number = position_of(order.puzzle, order.request.instance)
        return shards_for([Portion([Run(R, C, number, number + 1)], instances=1, cost=1)])

    def run(self, attempt: Attempt[SweepRequest]) -> Outcome:
        if attempt.request.instance is None:
            sweep = _sweep(attempt, attempt.portion.runs).audit()
        else:
            sweep = _sweep(attempt, list(_runs(attempt))).audit(only=attempt.portion.runs[0].start)
        if sweep.damaged:
            with attempt.database.write() as connection:
                blocks.withdraw(connection, sweep.damaged)
            # By the time a report names the damage, no cache is serving those blocks any more.
            time.sleep(blocks.CACHE_TRUST_SECONDS)
        return _outcome(attempt, sweep)


def _runs(order: Order[SweepRequest]) -> Iterable[Run]:
    request, puzzle = order.request, order.puzzle
    if request.stored or request.damaged:
        with order.database.read() as connection:
            positions = blocks.positions(connection, puzzle.id, only_damaged=request.damaged)
        runs = (block_around(puzzle, position) for position in positions)
        return [run for run in runs if run.instances > 0]  # a plug-in may have dropped some
    domain = request.domain(puzzle, order.settings)
    if request.block is not None:
        return [block_around(puzzle, Position(domain.rows[0], domain.cols[0], request.block))]
    limits.check(domain, order.settings)
    return domain.runs()


def _sweep(attempt: Attempt[SweepRequest], runs: list[Run]) -> Sweep:
    with attempt.database.read() as connection:
        stored = blocks.covering(connection, attempt.puzzle.id, runs) if runs else []
    return Sweep(attempt.puzzle, runs, stored, attempt.checkpoint)


def _outcome(attempt: Attempt[SweepRequest], sweep: Sweep) -> Outcome:
    def store(connection: Connection) -> None:
        upsert.put(connection, sweep.new, attempt.claim.job_id, sweep.replaced)

    return Outcome(sweep.findings, store)
