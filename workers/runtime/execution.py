"""One attempt at one shard: claim it, run it, and account for whatever goes wrong."""

import errno
import logging
from contextlib import suppress

from db.connection.database import Database
from db.errors import LeaseLost, StoreFull, StoreUnavailable
from db.queue import fleet, shards
from db.queue.shards import Claim
from gridproof.errors import GridproofError, Interrupted, PluginCrashed
from gridproof.settings.model import Settings
from workers.queue import running
from workers.runtime.heartbeat import Heartbeat

log = logging.getLogger(__name__)


def attempt(database: Database, settings: Settings, heartbeat: Heartbeat, shard_id: int) -> bool:
    """Safe to repeat, since a duplicate or outdated message claims nothing.

    Return False if the shard needs other versions than this worker's, and is pending again.
    """
    with database.write() as connection:
        claim = shards.claim(connection, shard_id, heartbeat.worker, settings.lease_seconds)
        if claim and not fleet.suits(heartbeat.versions, claim.job):
            shards.decline(connection, claim)
            return False
    if claim:
        try:
            with heartbeat.holding(claim):
                _run_and_record(database, settings, heartbeat, claim)
        except LeaseLost as error:
            log.warning("Work discarded. %s", error, extra=claim.context)
            with suppress(LeaseLost), database.write() as connection:
                shards.uncount_failure(connection, claim)
    return True


def _run_and_record(
    database: Database, settings: Settings, heartbeat: Heartbeat, claim: Claim
) -> None:
    try:
        running.run(database, settings, claim, heartbeat.checkpoint)
    except LeaseLost:
        raise
    except (Interrupted, StoreUnavailable) as error:
        log.warning("Handing the shard back. %s", error, extra=claim.context)
        heartbeat.hand_back(claim, error)
    except Exception as error:
        named = _named(error)
        unforeseen = type(named) is GridproofError
        cause = (
            settings.redact(str(named))[:2000].replace("\0", "").encode(errors="replace").decode()
        )
        log.error("Shard failed. %s", cause, extra=claim.context, exc_info=unforeseen)
        # Bad input, a broken plug-in and a full disk do not mend between attempts.
        limit = settings.max_attempts if unforeseen or isinstance(error, PluginCrashed) else 1
        with database.write() as connection:
            shards.fail(connection, claim, named.code, cause, limit)
    else:
        log.info("Shard committed.", extra=claim.context)


def _named(error: Exception) -> GridproofError:
    if isinstance(error, GridproofError):
        return error
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return StoreFull("The worker's disk is full. Make room, then retry the job.")
    return GridproofError(f"{type(error).__name__}: {error}")
