"""One attempt at one shard: claim it, run it, and account for whatever goes wrong."""

import errno
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from db import jobs, shards
from db.database import Database
from db.errors import LeaseLost, StoreFull, StoreUnavailable
from db.shards import Claim
from gridproof import registry
from gridproof.errors import GridproofError, PluginCrashed
from gridproof.settings import Settings
from workers.kinds.base import Attempt, Outcome
from workers.kinds.table import KINDS
from workers.queue.reporting import findings_of
from workers.runtime.heartbeat import Heartbeat, ShuttingDown

log = logging.getLogger(__name__)


def attempt(database: Database, settings: Settings, heartbeat: Heartbeat, shard_id: int) -> None:
    """Safe to repeat: a duplicate or outdated message claims nothing."""
    with database.write() as connection:
        claim = shards.claim(connection, shard_id, heartbeat.worker, settings.lease_seconds)
    if claim is None:
        return
    context = {"job": claim.job_id, "shard": claim.number, "attempt": claim.attempt}
    try:
        with heartbeat.holding(claim):
            _run_and_record(database, settings, heartbeat, claim, context)
    except LeaseLost as error:
        log.warning("Work discarded. %s", error, extra=context)


def run(
    database: Database, settings: Settings, claim: Claim, checkpoint: Callable[[], None]
) -> None:
    """Have the job's kind work through the shard, and commit the outcome."""
    began, kind = time.monotonic(), KINDS[claim.job.kind]
    request, puzzle = kind.request_model(**claim.job.request), registry.get(claim.job.puzzle)
    with ExitStack() as cleanup:
        work = Attempt(request, puzzle, database, settings, claim, checkpoint, cleanup)
        outcome = kind.run(work)
        outcome.findings.totals["milliseconds"] = round(1000 * (time.monotonic() - began))
        _commit(work, outcome)


def _commit(work: Attempt[Any], outcome: Outcome) -> None:
    claim = work.claim
    work.database.require_room()
    with work.database.write() as connection:
        if outcome.store:
            outcome.store(connection)
        shards.finish(connection, claim)
        job = jobs.get(connection, claim.job_id, findings=True)
        findings = findings_of(job)
        KINDS[job.kind].merge(work.request, findings, outcome.findings)
        if outcome.total is not None:
            jobs.set_progress(connection, job.id, total=outcome.total, done=0, cost_done=0)
        jobs.advance(
            connection,
            job.id,
            instances=outcome.total or claim.instances,
            cost=claim.cost,
            since=claim.started_at,
            findings=findings.to_json(),
            verdict=findings.verdict,
        )


def _run_and_record(
    database: Database,
    settings: Settings,
    heartbeat: Heartbeat,
    claim: Claim,
    context: dict[str, object],
) -> None:
    try:
        run(database, settings, claim, heartbeat.checkpoint)
    except LeaseLost:
        raise
    except (ShuttingDown, StoreUnavailable) as error:
        # No fault of the shard's. If this fails too, the lease runs out, to the same effect.
        log.warning("Handing the shard back. %s", error, extra=context)
        with database.write() as connection:
            shards.hand_back(connection, claim)
    except Exception as error:
        named = _named(error)
        unforeseen = type(named) is GridproofError
        cause = (
            settings.redact(str(named))[:2000].replace("\0", "").encode(errors="replace").decode()
        )
        log.error("Shard failed. %s", cause, extra=context, exc_info=unforeseen)
        # Bad input, a broken plug-in and a full disk do not mend between attempts.
        limit = settings.max_attempts if unforeseen or isinstance(error, PluginCrashed) else 1
        with database.write() as connection:
            shards.fail(connection, claim, named.code, cause, limit)
    else:
        log.info("Shard committed.", extra=context)


def _named(error: Exception) -> GridproofError:
    if isinstance(error, GridproofError):
        return error
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return StoreFull("The worker's disk is full. Make room, then retry the job.")
    return GridproofError(f"{type(error).__name__}: {error}")
