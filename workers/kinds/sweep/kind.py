"""The two kinds of sweep: solve what is not stored yet, and audit what is."""

import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from db import blocks
from db.block_format import block_around
from db.jobs import JobRow
from gridproof.errors import LimitExceeded
from gridproof.findings.findings import Findings
from gridproof.findings.sweep_report import Report
from gridproof.space import Portion, Position, Run
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request
from workers.kinds.sweep import planning, report
from workers.kinds.sweep.pipeline import Shard


class SweepRequest(Request):
    force: bool = False
    stored: bool = False
    """Cover exactly the blocks that are there, whatever their sizes."""
    block: int | None = None
    """Cover only the block that starts with this instance, of the one size in R and C."""


class _Sweep(Kind[SweepRequest]):
    request_model = SweepRequest

    def is_urgent(self, request: SweepRequest) -> bool:
        return request.block is not None

    def plan(self, order: Order[SweepRequest]) -> list[Portion]:
        return planning.plan(order.puzzle, _runs(order))

    def report(self, job: JobRow, findings: Findings, common: dict[str, Any]) -> Report:
        return report.of(findings, common)


class Solve(_Sweep):
    def run(self, attempt: Attempt[SweepRequest]) -> Outcome:
        swept = _shard(attempt).solve(attempt.request.force)

        def store(connection: Connection) -> None:
            blocks.put(connection, swept.new, attempt.claim.job_id)
            if swept.replaces_other_content:
                blocks.invalidate_caches(connection)

        return Outcome(swept.findings, store)


class Audit(_Sweep):
    def run(self, attempt: Attempt[SweepRequest]) -> Outcome:
        swept = _shard(attempt).audit()
        if swept.damaged:
            with attempt.database.write() as connection:
                blocks.withdraw(connection, swept.damaged)
            # By the time a report names the damage, no cache is serving those blocks any more.
            time.sleep(blocks.CACHE_TRUST_SECONDS)
        return Outcome(swept.findings)


def _runs(order: Order[SweepRequest]) -> Iterable[Run]:
    request, puzzle, max_steps = order.request, order.puzzle, order.settings.max_steps
    if request.stored:
        with order.database.read() as connection:
            return [block_around(puzzle, at) for at in blocks.positions(connection, puzzle.id)]
    domain = request.domain(puzzle, order.settings)
    if request.block is not None:
        return [block_around(puzzle, Position(domain.rows[0], domain.cols[0], request.block))]
    if domain.steps > max_steps:
        raise LimitExceeded(
            f"This job has {domain.steps:,} steps, past the limit of {max_steps:,} steps per job "
            "(GRIDPROOF_MAX_STEPS). Narrow R or C.",
            field="R",
        )
    return domain.runs()


def _shard(attempt: Attempt[SweepRequest]) -> Shard:
    runs = attempt.claim.runs
    with attempt.database.read() as connection:
        stored = blocks.covering(connection, attempt.puzzle.id, runs) if runs else []
    return Shard(attempt.puzzle, runs, stored, attempt.checkpoint)
