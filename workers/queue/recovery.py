"""Put back work that was lost. Each function is one pass, safe to run anywhere at any time."""

import contextlib
import logging
from collections.abc import Iterable

from db import fleet, jobs, shards
from db.database import Database
from db.errors import LeaseLost
from db.schema import OPEN_JOB, ShardState
from db.shards import Lease
from gridproof.settings import Settings
from workers.queue.names import BUILTIN_QUEUE, queue_for

log = logging.getLogger(__name__)


def recover_overdue(database: Database, settings: Settings) -> None:
    """Shards whose lease ran out, or whose message nobody claimed."""
    with database.read() as connection:
        overdue = {group.state for group in shards.open_counts(connection) if group.overdue}
        expired = shards.expired_leases(connection) if ShardState.RUNNING in overdue else []
    cause = "Its lease ran out: the worker died, froze or lost the database."
    _fail_attempts(database, settings, expired, cause)
    if ShardState.PUBLISHED in overdue:
        with database.write() as connection:
            shards.unpublish(connection, only_overdue=True)


def recover_from_death(database: Database, settings: Settings, worker: str, cause: str) -> None:
    """A supervisor saw its worker die, so there is no need to wait for the lease."""
    with database.write() as connection:
        fleet.remove(connection, worker)
        shards.unpublish(connection)  # it may have taken a message with it
        held = shards.leases_of(connection, worker)
    _fail_attempts(database, settings, held, cause)


def fail_unservable(database: Database, settings: Settings) -> None:
    """Jobs for a plug-in that none of the running workers has. With no workers, jobs just wait."""
    with database.read() as connection:
        if all(group.queue == BUILTIN_QUEUE for group in shards.open_counts(connection)):
            return
        served = {queue for worker in fleet.alive(connection) for queue in worker.queues}
        stalled = jobs.newest(connection, state=OPEN_JOB, idle_seconds=2 * settings.lease_seconds)
    for job in stalled:
        if served and queue_for(job.puzzle) not in served:
            with database.write() as connection:
                jobs.fail(
                    connection,
                    job.id,
                    "plugin_missing",
                    f"No running worker has the plug-in {job.puzzle}. Install it where the "
                    "workers run, restart them, and retry the job.",
                )


def _fail_attempts(
    database: Database, settings: Settings, leases: Iterable[Lease], cause: str
) -> None:
    for lease in leases:
        with contextlib.suppress(LeaseLost), database.write() as connection:
            shards.fail(connection, lease, "worker_lost", cause, settings.max_attempts)
            context = {"job": lease.job_id, "shard": lease.number, "attempt": lease.attempt}
            log.warning("Attempt lost. %s", cause, extra=context)
