"""A job as users see it: with its rate, its ETA and, if it cannot move, the reason."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence

from anyio import to_thread
from sqlalchemy import Connection

from db import fleet, jobs
from db.database import Database
from db.fleet import WorkerRow
from db.jobs import JobRow
from db.schema import OPEN_JOB
from gridproof.client.resources import Job, Reason
from gridproof.findings.progress import eta_seconds
from workers.queue.names import queue_for
from workers.queue.scheduler import Scheduler

_POLL_SECONDS = 0.1


class JobViews:
    def __init__(self, database: Database, scheduler: Scheduler) -> None:
        self._database, self._scheduler = database, scheduler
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
        return [_view(row, self._obstacle(row, workers)) for row in rows]

    async def follow(self, job_id: str) -> AsyncGenerator[tuple[int, Job], None]:
        """The job and its revision, several times a second, until it has finished.

        All followers of a job share one query, and all queries share one connection.
        """
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            revision, job = await asyncio.shield(self._shared_poll(job_id))
            yield revision, job
            if job.finished:
                return

    def _shared_poll(self, job_id: str) -> "asyncio.Task[tuple[int, Job]]":
        now = time.monotonic()
        self._polls = {
            key: (began, task)
            for key, (began, task) in self._polls.items()
            if now - began < _POLL_SECONDS or not task.done()
        }
        if job_id not in self._polls:
            self._polls[job_id] = (now, asyncio.create_task(self._poll(job_id)))
        return self._polls[job_id][1]

    async def _poll(self, job_id: str) -> tuple[int, Job]:
        async with self._one_at_a_time:
            return await to_thread.run_sync(self.with_revision, job_id)

    def _obstacle(self, job: JobRow, workers: Sequence[WorkerRow]) -> Reason | None:
        if job.state not in OPEN_JOB:
            return None
        if self._scheduler.broker_error:
            return Reason(code="broker_unreachable", message=self._scheduler.broker_error)
        if not workers:
            message = "No workers are running. Start some with `gridproof worker`."
            return Reason(code="no_workers", message=message)
        states = {worker.state for worker in workers if queue_for(job.puzzle) in worker.queues}
        if not states:
            message = f"No running worker has the plug-in {job.puzzle}."
            return Reason(code="plugin_missing", message=message)
        if "ready" in states:
            return None
        if "compiling" in states:
            message = "Compiling the validators for this machine. This happens once."
            return Reason(code="compiling", message=message)
        return Reason(code="workers_starting", message="The workers are starting.")


def _view(job: JobRow, obstacle: Reason | None) -> Job:
    succeeded = job.state == "succeeded"
    progress = 1.0 if succeeded else job.cost_done / (job.cost or 1)
    measured = job.active_seconds > 0
    moving = job.state == "running" and obstacle is None
    return Job(
        id=job.id,
        kind=job.kind,
        puzzle=job.puzzle,
        R=job.request.get("R"),
        C=job.request.get("C"),
        force=job.request.get("force", False),
        state=job.state,
        verdict=job.verdict if succeeded else None,
        total=job.total,
        done=job.done,
        progress=round(progress, 4),
        rate=round(job.done / job.active_seconds, 1) if measured else None,
        eta_seconds=eta_seconds(job.active_seconds, job.cost_done, job.cost) if moving else None,
        waiting=obstacle,
        error=job.error,
        error_code=job.error_code,
        created_at=job.created_at,
        started_at=job.started_at,
        finished_at=job.finished_at,
    )
