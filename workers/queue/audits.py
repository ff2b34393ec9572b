"""Audit what is stored once in every period, however many processes run.

Periods are counted from 1970 on the database's clock. Every process submits the audit of the
present period, and its idempotency key lets only the first make a job.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress

from sqlalchemy import exists, select

from db.connection.clock import NOW
from db.errors import IdempotencyConflict
from db.queue import jobs
from db.queue.jobs import JobOptions
from db.schema import OPEN_JOB, blocks
from gridproof.errors import NotComputed
from gridproof.puzzle import Puzzle
from workers.queue.repeating import repeating
from workers.queue.submission import Submitter

# The Idempotency-Key of a request cannot hold a tab, so no request can take one of these keys.
_KEY = "periodic audit\t"
_LABELS = {"periodic": "true"}
_LONGEST_POLL_SECONDS = 10


def auditing(
    submitter: Submitter, puzzles: Callable[[], Iterable[Puzzle]]
) -> AbstractContextManager[None]:
    if (period := submitter.settings.audit_every_seconds) is None:
        return nullcontext()
    seconds = min(max(period / 4, 0.1), _LONGEST_POLL_SECONDS)
    return repeating("audit", seconds, lambda: submit_due(submitter, puzzles(), period))


def submit_due(submitter: Submitter, puzzles: Iterable[Puzzle], period: float) -> None:
    """A puzzle is left out if nothing of it is stored, or if its last audit has not ended."""
    with submitter.database.read() as connection:
        now = connection.execute(select(NOW)).scalar_one()
        unfinished = jobs.newest(connection, kind=["audit"], state=OPEN_JOB)
        stored = [
            puzzle
            for puzzle in puzzles
            if connection.scalar(select(exists().where(blocks.c.puzzle == puzzle.id)))
        ]
    if not stored:
        raise NotComputed("Nothing is stored, so no audit can pass.")
    busy = {job.puzzle for job in unfinished if (job.idempotency_key or "").startswith(_KEY)}
    for puzzle in stored:
        if puzzle.id not in busy:
            options = JobOptions(f"{_KEY}{puzzle.id} {now // period * period:.3f}", _LABELS)
            with suppress(IdempotencyConflict):  # another release has made it, in its own words
                submitter.submit("audit", puzzle, {"stored": True}, options)
