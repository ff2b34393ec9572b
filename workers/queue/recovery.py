"""Put back work that was lost. Each function is one pass, safe to run anywhere at any time."""

import contextlib
import logging
from collections.abc import Iterable

from db.connection.database import Database
from db.errors import LeaseLost
from db.queue import fleet, jobs, shards
from db.queue.shards import Lease
from db.schema import OPEN_JOB, ShardState
from gridproof import registry
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings

log = logging.getLogger(__name__)


def recover_overdue(database: Database, settings: Settings) -> None:
    """Requeue shards whose lease ran out, or whose message nobody claimed."""
    with database.read() as connection:
        overdue = shards.overdue(connection)
    cause = "Its lease ran out: the worker died, froze or lost the database."
    _fail_attempts(database, settings, overdue[ShardState.RUNNING], cause, only_overdue=True)
    if overdue[ShardState.PUBLISHED]:
        with database.write() as connection:
            shards.unpublish(connection, only_overdue=True)


def recover_from_death(database: Database, settings: Settings, worker: str, cause: str) -> None:
    """A supervisor saw its worker die, so there is no need to wait for the lease."""
    with database.write() as connection:
        fleet.remove(connection, worker)
        shards.unpublish(connection)  # it may have taken a message with it
        held = shards.leases_of(connection, worker)
    _fail_attempts(database, settings, held, cause, only_overdue=False)


def fail_unservable(database: Database, settings: Settings) -> None:
    """Fail jobs for a plug-in that no running worker has. With no workers, jobs just wait."""
    with database.read() as connection:
        stalled = jobs.newest(connection, state=OPEN_JOB, idle_seconds=2 * settings.lease_seconds)
        workers = fleet.alive(connection) if stalled else []
    served = {*registry.BUILTIN, *(puzzle for worker in workers for puzzle in worker.versions)}
    for job in stalled:
        if workers and job.puzzle not in served:
            with database.write() as connection:
                jobs.fail(
                    connection,
                    job.id,
                    "plugin_missing",
                    f"No running worker has the plug-in {job.puzzle}. Install it where the "
                    "workers run, restart them, and retry the job.",
                )


def carry_over(database: Database, puzzles: Iterable[Puzzle], started_at: float) -> None:
    """Give an API's versions to the open jobs from before its start that only those can finish.

    After an upgrade or a rollback, no worker is left with the versions that such a job asked for.
    """
    own = {puzzle.id: puzzle for puzzle in puzzles}
    with database.read() as connection:
        earlier = jobs.newest(connection, state=OPEN_JOB, puzzle=list(own), until=started_at)
        outdated = [job for job in earlier if not jobs.has_versions(job, own[job.puzzle])]
        announced = [worker.versions for worker in fleet.alive(connection)] if outdated else []
    for job in outdated:
        puzzle = own[job.puzzle]
        upgraded = any(known.get(puzzle.id) == jobs.versions_of(puzzle) for known in announced)
        if upgraded and not any(fleet.suits(known, job) for known in announced):
            with database.write() as connection:
                if not jobs.has_versions(jobs.get(connection, job.id, lock=True), puzzle):
                    jobs.start_over(connection, job.id, puzzle)
                    log.info("Starting over with other versions.", extra={"job": job.id})


def _fail_attempts(
    database: Database, settings: Settings, leases: Iterable[Lease], cause: str, only_overdue: bool
) -> None:
    for lease in leases:
        with contextlib.suppress(LeaseLost), database.write() as connection:
            if only_overdue:
                shards.require_overdue(connection, lease)
            shards.fail(connection, lease, "worker_lost", cause, settings.max_attempts)
            log.warning("Attempt lost. %s", cause, extra=lease.context)
