"""Bring stored results back after their validator has changed, by having an audit replay them."""

import logging

from sqlalchemy import exists, select

from db.queue import fleet, jobs
from db.queue.jobs import JobOptions
from db.schema import OPEN_JOB, blocks
from gridproof.catalogue import Catalogue
from gridproof.errors import PluginError
from gridproof.puzzle import Puzzle
from workers.queue.submission import Submitter

log = logging.getLogger(__name__)

_LABELS = {"replay": "true"}


class Replayer:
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
            last = jobs.newest(connection, puzzle=[puzzle.id], labels=_LABELS, limit=1)
            if last and last[0].validator_version == puzzle.validator_version:
                stale &= blocks.c.verified_at > last[0].versions_seen_at
            if not connection.scalar(select(exists().where(blocks.c.puzzle == puzzle.id, stale))):
                return
        # Every API comes to the same key, so only the first makes a job.
        key = f"replay\t{puzzle.id} after {last[0].id if last else 'none'}"
        try:
            self._submitter.submit("audit", puzzle, {"stored": True}, JobOptions(key, _LABELS))
        except PluginError as error:  # It would fail again, until the next edit.
            log.warning("The stored results of %s cannot be replayed. %s", puzzle.id, error)
