"""What the routes of one API process share."""

import asyncio
import time
from collections import Counter, defaultdict
from typing import Annotated, TypeAlias

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request

from db.connection.database import Database
from db.errors import StoreFull, StoreUnavailable
from db.queue import health
from gridproof import registry
from gridproof.plugins.catalogue import Catalogue
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from services.api.block_cache import BlockCache
from services.api.job_views import JobViews
from services.api.token_cache import TokenCache
from services.api.traffic import Traffic
from workers.queue import recovery
from workers.queue.scheduler import Scheduler
from workers.queue.submission import Submitter


class Context:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.submitter = Submitter(database, settings)
        self.scheduler = Scheduler(database, settings)
        self.cache = BlockCache(database, settings.cache_bytes)
        self.jobs = JobViews(database, self.scheduler, self.cache)
        self.tokens = TokenCache(database, settings)
        self.traffic = Traffic()
        self.catalogue = Catalogue()
        self.scheduler.every(2, self._carry_over_jobs)
        self._started_at = time.time()
        self.lookups: Counter[str] = Counter()
        #: Set when the server is shutting down, so that open streams end.
        self.closing = asyncio.Event()
        #: One thread per puzzle for validators, so that a slow one holds up no other request.
        self.checkers: defaultdict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(1))

    def can_write(self) -> bool:
        try:
            with self.database.write() as connection:
                health.try_writing(connection)
        except (StoreUnavailable, StoreFull):
            return False
        return True

    def _carry_over_jobs(self) -> None:
        recovery.carry_over(self.database, self.catalogue.loaded(), self._started_at)


async def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def find_puzzle(puzzle: Annotated[str, Path(examples=list(registry.BUILTIN))]) -> Puzzle:
    """A plug-in may have to be imported first, which the event loop must not wait for."""
    return registry.BUILTIN.get(puzzle) or await to_thread.run_sync(registry.get, puzzle)


Shared: TypeAlias = Annotated[Context, Depends(context_of)]
PathPuzzle: TypeAlias = Annotated[Puzzle, Depends(find_puzzle)]
