"""Put back work that was lost. Each function is one pass, safe to run anywhere at any time."""

import contextlib
import logging
import socket
from collections.abc import Iterable

import psutil

from db.connection import sql
from db.connection.database import Database
from db.errors import LeaseLost
from db.queue import fleet, jobs, shards
from db.queue.shards import Lease
from db.schema import OPEN_JOB
from gridproof import registry
from gridproof.puzzle import Puzzle
from gridproof.settings.model import Settings
from workers.queue.submission import start_over

log = logging.getLogger(__name__)

#: An API that has a waiting job's versions says so every second.
_VERSIONS_GONE_SECONDS = 4


def requeue_expired(database: Database, settings: Settings) -> None:
    with database.read() as connection:
        expired = shards.expired_leases(connection)
    cause = "Its lease ran out: the worker died, froze or lost the database."
    _fail_attempts(database, settings, expired, cause, only_expired=True)


def requeue_unclaimed(database: Database) -> bool:
    """Give up on messages that nobody has claimed in time. Return whether there were any."""
    with database.read() as connection:  # An idle process should take no lock.
        if not shards.any_unclaimed(connection):
            return False
    with database.write() as connection:
        shards.unpublish(connection, only_unclaimed=True)
    return True


def requeue_from_dead(database: Database, settings: Settings, worker: str, cause: str) -> None:
    """The worker is known to be dead, so there is no need to wait for its lease."""
    with database.write() as connection:
        fleet.remove(connection, worker)
        shards.unpublish(connection)  # It may have taken a message with it.
        held = shards.leases_of(connection, worker)
    _fail_attempts(database, settings, held, cause, only_expired=False)


def requeue_from_predecessors(database: Database, settings: Settings) -> None:
    """A process that starts looks for workers of its machine that died with their supervisor.

    If two machines share a name, this may end a live worker's attempt, which is then repeated.
    """
    with database.read() as connection:
        workers = fleet.alive(connection)
    for worker in workers:
        if worker.host == socket.gethostname() and _has_ended(worker):
            requeue_from_dead(database, settings, worker.id, "Its worker died with its supervisor.")


def fail_jobs_without_plugin(database: Database, settings: Settings) -> None:
    """Fail jobs for a plug-in that no running worker has. With no workers, jobs just wait."""
    with database.read() as connection:
        stalled = jobs.stalled(connection, seconds=2 * settings.lease_seconds)
        workers = fleet.alive(connection) if stalled else []
    served = {*registry.BUILTIN, *(puzzle for worker in workers for puzzle in worker.versions)}
    for job in stalled:
        if workers and job.puzzle not in served:
            with database.write() as connection:
                jobs.fail(
                    connection,
                    job.id,
                    "plugin_missing",
                    f"No running worker has the plug-in {job.puzzle}. Put it on the workers' "
                    "GRIDPROOF_PUZZLE_PATH, or install it and restart them. Then retry the job.",
                )


def restart_outdated(database: Database, puzzles: Iterable[Puzzle]) -> None:
    """Start jobs over under this API's `puzzles`, if no worker or API has their versions any more.

    That happens after an upgrade or a rollback, and when a plug-in's file is edited.
    """
    own = {puzzle.id: puzzle for puzzle in puzzles}
    with database.read() as connection:
        open_jobs = jobs.newest(connection, state=OPEN_JOB, puzzle=list(own))
        fleet_versions = [w.versions for w in fleet.alive(connection)] if open_jobs else []
        now = sql.now(connection)
    for job in open_jobs:
        puzzle = own[job.puzzle]
        if any(fleet.suits(versions, job) for versions in fleet_versions):
            continue
        if jobs.has_versions(job, puzzle):  # Its workers may be the next to be upgraded.
            with database.write() as connection:
                jobs.note_versions_seen(connection, job.id)
        elif abs(now - job.versions_seen_at) > _VERSIONS_GONE_SECONDS and any(
            versions.get(puzzle.id) == jobs.versions_of(puzzle) for versions in fleet_versions
        ):
            with database.write() as connection:
                job = jobs.get(connection, job.id, lock=True)  # Another API may have been first.
                if job.state in OPEN_JOB and not jobs.has_versions(job, puzzle):
                    log.info("Starting over under the present versions.", extra={"job": job.id})
                    start_over(connection, job, puzzle)


def _has_ended(worker: fleet.WorkerRow) -> bool:
    """A container that restarts gives the same process ids to new processes."""
    try:
        process = psutil.Process(worker.pid)
        return process.status() == psutil.STATUS_ZOMBIE or process.create_time() > worker.renewed_at
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _fail_attempts(
    database: Database, settings: Settings, leases: Iterable[Lease], cause: str, only_expired: bool
) -> None:
    for lease in leases:
        with contextlib.suppress(LeaseLost), database.write() as connection:
            if only_expired:
                shards.require_expired(connection, lease)
            shards.fail(connection, lease, "worker_lost", cause, settings.max_attempts)
            log.warning("Attempt lost. %s", cause, extra=lease.context)
