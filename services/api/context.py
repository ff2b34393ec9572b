"""What the routes of one API process share, and the dependencies by which they get it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial
from typing import Annotated, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request
from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import jobs
from db.queue.jobs import JobRow
from gridproof import registry
from gridproof.catalogue import Catalogue
from gridproof.puzzle import Puzzle
from gridproof.schemas.resources import Job
from gridproof.settings.model import Settings
from services.api.auth import Authenticator, Caller, Forbidden
from services.api.cache import BlockCache
from services.api.metrics import Metrics
from services.api.refreshed import Refreshed
from workers.queue import status
from workers.queue.scheduler import Scheduler
from workers.queue.submission import Submitter

Returned = TypeVar("Returned")

_POLL_SECONDS = 0.1
_QUICK_POLL_SECONDS = 0.02


class Context:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.submitter = Submitter(database, settings)
        self.catalogue = Catalogue()
        self.scheduler = Scheduler(database, settings, self.catalogue)
        self.auth = Authenticator(database, settings)
        self.cache = BlockCache(database, settings.cache_bytes)
        self.jobs = JobViews(database, self.scheduler, self.cache)
        self.metrics = Metrics(database, settings, self.scheduler, self.catalogue)
        #: Set when the server is shutting down, so that open streams end.
        self.closing = asyncio.Event()
        #: One thread per puzzle for validators, so that a slow one holds up no other request.
        self.checkers: defaultdict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(1))
        #: The same for planning jobs, which can also run a plug-in's code.
        self.planners: defaultdict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(2))
        #: For each costly route, the requests that it may serve at a time.
        self.slots: dict[tuple[str, bool], asyncio.Semaphore] = {}
        self._plugin_locks = WeakValueDictionary[str, asyncio.Lock]()

    async def ask(self, name: str, function: Callable[..., Returned], *given: object) -> Returned:
        """Call a function that is quick, unless it runs a plug-in's code and that hangs.

        Such a plug-in must hold up neither the event loop nor more than one thread.
        """
        if name in registry.BUILTIN:
            return function(*given)
        async with self._plugin_locks.setdefault(name, asyncio.Lock()):
            return await to_thread.run_sync(function, *given)


class JobViews:
    """Reads jobs as users see them."""

    def __init__(self, database: Database, scheduler: Scheduler, cache: BlockCache) -> None:
        self._database, self._scheduler, self._cache = database, scheduler, cache
        self._polls: WeakValueDictionary[str, Refreshed[tuple[int, Job]]] = WeakValueDictionary()
        self._polling_thread = CapacityLimiter(1)

    def get(self, job_id: str) -> Job:
        return self.with_revision(job_id)[1]

    def with_revision(self, job_id: str) -> tuple[int, Job]:
        with self._database.read() as connection:
            row = jobs.get(connection, job_id)
            return row.revision, self.of(connection, [row])[0]

    def of(self, connection: Connection, rows: Sequence[JobRow]) -> list[Job]:
        if any(time.time() - (row.finished_at or 0) < 1 for row in rows):
            self._cache.recheck()  # Whoever sees that a job has ended must see what it stored.
        return status.views(connection, rows, self._scheduler.broker_error)

    async def follow(self, job_id: str) -> AsyncGenerator[tuple[int, Job], None]:
        """The job's revision and the job, several times a second, until it has finished.

        All followers of a job share one query, and all such queries share one connection.
        """
        read = partial(to_thread.run_sync, self.with_revision, job_id, limiter=self._polling_thread)
        poll, pause = self._polls.setdefault(job_id, Refreshed(read)), _QUICK_POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            revision, job = await poll.get(max_age=_QUICK_POLL_SECONDS)
            yield revision, job
            if job.finished:
                return
            ends_soon = job.eta_seconds is not None and job.eta_seconds < 0.2
            pause = _QUICK_POLL_SECONDS if ends_soon else _POLL_SECONDS


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


AppContext: TypeAlias = Annotated[Context, Depends(_context)]
CurrentCaller: TypeAlias = Annotated[Caller, Depends(_caller)]
PuzzleName: TypeAlias = Annotated[str, Path(examples=list(registry.BUILTIN))]
JobId: TypeAlias = Annotated[str, Path(alias="id")]


async def _puzzle(context: AppContext, puzzle: PuzzleName) -> Puzzle:
    return await context.ask(puzzle, registry.get, puzzle)


def _own_job(context: AppContext, caller: CurrentCaller, job_id: JobId) -> JobRow:
    with context.database.read() as connection:
        job = jobs.get(connection, job_id)
    if not caller.owns(job):
        raise Forbidden(f"Only its submitter or an admin may change job {job.id}.")
    return job


def _visible_job(context: AppContext, caller: CurrentCaller, job_id: JobId) -> JobRow:
    with context.database.read() as connection:
        job = jobs.get(connection, job_id, findings=True)
    if not caller.can_view(job):
        message = f"Only its submitter or an admin may see what job {job.id} holds."
        raise Forbidden(f"{message} {caller.advice}".strip())
    return job


PathPuzzle: TypeAlias = Annotated[Puzzle, Depends(_puzzle)]
#: The job in the path, if the caller may change it.
OwnJob: TypeAlias = Annotated[JobRow, Depends(_own_job)]
#: The job in the path with its findings, if the caller may see what it holds.
VisibleJob: TypeAlias = Annotated[JobRow, Depends(_visible_job)]
