"""One attempt at one shard: claim it, run it, and account for whatever goes wrong."""

import errno
import logging

from db import shards
from db.database import Database
from db.errors import LeaseLost, StoreFull, StoreUnavailable
from db.shards import Claim
from gridproof import registry
from gridproof.errors import GridproofError, PluginCrashed
from gridproof.settings import Settings
from workers.kinds.sweep import kind as sweep_task
from workers.runtime.heartbeat import Heartbeat, Leaving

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


def _run_and_record(
    database: Database,
    settings: Settings,
    heartbeat: Heartbeat,
    claim: Claim,
    context: dict[str, object],
) -> None:
    try:
        puzzle = registry.get(claim.job.puzzle)
        if claim.job.kind == "grade":
            from workers.kinds.grade import kind as grade_task  # deferred: most workers never grade

            grade_task.run(database, puzzle, claim, heartbeat.checkpoint, settings)
        else:
            sweep_task.run(database, puzzle, claim, heartbeat.checkpoint)
    except LeaseLost:
        raise
    except (Leaving, StoreUnavailable) as error:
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
