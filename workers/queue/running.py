"""Have a job's kind work through a claimed shard, and commit what came of it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from db.connection.database import Database
from db.queue import jobs, shards
from db.queue.shards import Claim
from db.schema import ShardState
from gridproof import registry
from gridproof.errors import Interrupted
from gridproof.plugins.process import interruptible
from gridproof.settings.model import Settings
from workers.kinds.base import UNPLANNED, Attempt, Order, Product
from workers.kinds.table import KINDS
from workers.queue.status import findings_of
from workers.queue.submission import planned


def run(
    database: Database, settings: Settings, claim: Claim, checkpoint: Callable[[], None]
) -> None:
    began, kind = time.monotonic(), KINDS[claim.job.kind]
    request, puzzle = kind.request_model(**claim.job.request), registry.get(claim.job.puzzle)
    if not jobs.has_versions(claim.job, puzzle):  # They are known only once a plug-in has loaded.
        raise Interrupted(f"This worker has other versions of {puzzle.id} than the job needs.")
    if claim.shard.work == UNPLANNED.work:
        _plan(Order(request, puzzle, database, settings), claim, checkpoint)
        return
    if claim.job.state == "queued":
        with database.write() as connection:
            shards.start_job(connection, claim)
    with ExitStack() as cleanup:
        attempt = Attempt(request, puzzle, database, settings, claim, checkpoint, cleanup)
        product = kind.run(attempt)
        product.findings.worker_milliseconds = round(1000 * (time.monotonic() - began))
        _commit(attempt, product)


def _plan(order: Order[Any], claim: Claim, checkpoint: Callable[[], None]) -> None:
    """The request is accepted again, since the puzzle may have changed after it was submitted."""
    kind = KINDS[claim.job.kind]
    with interruptible(checkpoint):
        plan = planned(kind, replace(order, request=kind.accept(order)))
    order.database.require_room()
    with order.database.write() as connection:
        jobs.replace_plan(connection, shards.finish(connection, claim), order.puzzle, plan)


def _commit(attempt: Attempt[Any], product: Product[Any]) -> None:
    claim, done = attempt.claim, attempt.claim.shard
    attempt.database.require_room()
    with attempt.database.write() as connection:
        if product.store:
            product.store(connection)
        job = shards.finish(connection, claim)
        if product.split:
            done, *rest = product.split
            shards.divide(connection, claim, done, rest, skip=product.skip_later)
        if product.skip_later:
            jobs.close_shards(connection, claim.job_id, ShardState.SKIPPED, after=claim.number)

        findings = findings_of(job)
        KINDS[job.kind].merge(attempt, findings, product.findings)
        if product.total is not None:
            jobs.set_progress(connection, job.id, total=product.total, done=0, cost_done=0)
            done = done._replace(instances=product.total)
        found = {"findings": findings.to_json(), "verdict": findings.verdict}
        jobs.advance(connection, job.id, done, since=claim.started_at, **found)
