"""What a server does for its store unasked: replays, periodic audits, and deleting old jobs."""

import logging
from contextlib import suppress

from sqlalchemy import ColumnElement, Executable, exists, select

from db.connection import sql
from db.connection.database import Database
from db.errors import IdempotencyConflict
from db.queue import fleet, jobs, webhooks
from db.queue.jobs import JobOptions
from db.schema import OPEN_JOB, blocks
from gridproof.catalogue import Catalogue
from gridproof.errors import NotComputed, PluginError
from gridproof.puzzle import Puzzle
from workers.queue.submission import Submitter

log = logging.getLogger(__name__)

_REPLAY, _PERIODIC = {"replay": "true"}, {"periodic": "true"}


class Replayer:
    """Brings stored results back after their validator has changed, by starting an audit."""

    def __init__(self, submitter: Submitter, catalogue: Catalogue) -> None:
        self._submitter, self._catalogue = submitter, catalogue
        #: Looking at all blocks is slow, so it is done once for each edit, and after a rollout.
        self._settled: dict[str, Puzzle] = {}

    def submit_due(self) -> None:
        with self._submitter.database.read() as connection:
            workers, open_jobs = fleet.alive(connection), jobs.newest(connection, state=OPEN_JOB)
        for puzzle in self._catalogue.loaded():
            in_use = [versions for w in workers if (versions := w.versions.get(puzzle.id))]
            wanted = [jobs.versions_of(job) for job in open_jobs if job.puzzle == puzzle.id]
            # A replay would take the blocks away from whoever still has the old validator.
            if not in_use or any(v != jobs.versions_of(puzzle) for v in in_use + wanted):
                self._settled.pop(puzzle.id, None)
            elif self._settled.get(puzzle.id) is not puzzle:
                self._replay_if_stale(puzzle)
                self._settled[puzzle.id] = puzzle

    def _replay_if_stale(self, puzzle: Puzzle) -> None:
        """What the last replay covered is not tried again, even if it failed or was cancelled."""
        stale = ~blocks.c.damaged & (blocks.c.validator_version != puzzle.validator_version)
        with self._submitter.database.read() as connection:
            last = jobs.newest(connection, puzzle=[puzzle.id], labels=_REPLAY, limit=1)
            if last and last[0].validator_version == puzzle.validator_version:
                stale &= blocks.c.verified_at > last[0].versions_seen_at
            if not connection.scalar(_any_block(puzzle, stale)):
                return
        # Every API comes to the same key, so only the first makes a job.
        key = f"replay\t{puzzle.id} after {last[0].id if last else 'none'}"
        try:
            self._submitter.submit("audit", puzzle, {"stored": True}, JobOptions(key, _REPLAY))
        except PluginError as error:  # It would fail again, until the next edit.
            log.warning("The stored results of %s cannot be replayed. %s", puzzle.id, error)


def submit_audits(submitter: Submitter, catalogue: Catalogue, period: float) -> None:
    """Audit each puzzle of which something is stored, once in a period and never twice at a time.

    Periods are counted from 1970 on the database's clock. Every process submits the audit of the
    present period, and its idempotency key lets only the first make a job.
    """
    puzzles = catalogue.available()
    with submitter.database.read() as connection:
        now = sql.now(connection)
        unfinished = jobs.newest(connection, state=OPEN_JOB, labels=_PERIODIC)
        stored = [puzzle for puzzle in puzzles if connection.scalar(_any_block(puzzle))]
    if not stored:
        raise NotComputed("Nothing is stored, so no audit can pass.")
    busy = {job.puzzle for job in unfinished if job.submitted_by is None}
    for puzzle in stored:
        if puzzle.id not in busy:
            # A request's Idempotency-Key cannot hold a tab, so none can take this key.
            key = f"periodic audit\t{puzzle.id} {now // period * period:.3f}"
            with suppress(IdempotencyConflict):  # Another release made it, with other fields.
                submitter.submit("audit", puzzle, {"stored": True}, JobOptions(key, _PERIODIC))


def prune(database: Database, keep_days: float) -> None:
    with database.write(timeout=60) as connection:
        deleted = jobs.prune(connection, keep_days)
        webhooks.prune(connection, keep_days)
    for job_id in deleted:
        message = "Deleted a job that finished over %g days ago (GRIDPROOF_KEEP_JOBS_DAYS)."
        log.info(message, keep_days, extra={"job": job_id})


def _any_block(puzzle: Puzzle, *conditions: ColumnElement[bool]) -> Executable:
    return select(exists().where(blocks.c.puzzle == puzzle.id, *conditions))
