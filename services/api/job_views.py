"""Read jobs as users see them, and follow one until it ends."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence

from anyio import to_thread
from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import fleet, jobs
from db.queue.jobs import JobRow
from db.schema import OPEN_JOB
from gridproof.schemas.resources import Job
from services.api.block_cache import BlockCache
from workers.queue import status
from workers.queue.scheduler import Scheduler

_POLL_SECONDS = 0.1
_QUICK_POLL_SECONDS = 0.02


class JobViews:
    def __init__(self, database: Database, scheduler: Scheduler, cache: BlockCache) -> None:
        self._database, self._scheduler, self._cache = database, scheduler, cache
        self._polls: dict[str, tuple[float, asyncio.Task[tuple[int, Job]]]] = {}
        self._one_at_a_time = asyncio.Lock()

    def get(self, job_id: str) -> Job:
        return self.with_revision(job_id)[1]

    def with_revision(self, job_id: str) -> tuple[int, Job]:
        with self._database.read() as connection:
            row = jobs.get(connection, job_id)
            return row.revision, self.of(connection, [row])[0]

    def of(self, connection: Connection, rows: Sequence[JobRow]) -> list[Job]:
        workers = fleet.alive(connection) if any(row.state in OPEN_JOB for row in rows) else []
        if any(time.time() - (row.finished_at or 0) < 1 for row in rows):
            self._cache.recheck()  # whoever sees that a job has ended then sees what it stored
        broker_error = self._scheduler.broker_error
        return [status.view(row, status.obstacle(row, workers, broker_error)) for row in rows]

    async def follow(self, job_id: str) -> AsyncGenerator[tuple[int, Job], None]:
        """The job and its revision, several times a second, until it has finished.

        All followers of a job share one query, and all queries share one connection.
        """
        pause = _QUICK_POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            revision, job = await asyncio.shield(self._shared_poll(job_id))
            yield revision, job
            if job.finished:
                return
            ends_soon = job.eta_seconds is not None and job.eta_seconds < 0.2
            pause = _QUICK_POLL_SECONDS if ends_soon else _POLL_SECONDS

    def _shared_poll(self, job_id: str) -> "asyncio.Task[tuple[int, Job]]":
        now = time.monotonic()
        self._polls = {
            key: (began, task)
            for key, (began, task) in self._polls.items()
            if now - began < _QUICK_POLL_SECONDS or not task.done()
        }
        if job_id not in self._polls:
            self._polls[job_id] = (now, asyncio.create_task(self._poll(job_id)))
        return self._polls[job_id][1]

    async def _poll(self, job_id: str) -> tuple[int, Job]:
        async with self._one_at_a_time:
            return await to_thread.run_sync(self.with_revision, job_id)
