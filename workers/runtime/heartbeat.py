"""Keep a worker's row in `workers` fresh, and renew the lease on the shard that it holds."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from db.connection.database import Database
from db.errors import LeaseLost, StoreFull, StoreUnavailable
from db.queue import fleet, jobs, shards
from db.queue.shards import Lease
from gridproof import registry
from gridproof.catalogue import Catalogue
from gridproof.errors import GridproofError, Interrupted
from workers.queue.duties import Duty

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(
        self, database: Database, worker: str, queues: Callable[[], list[str]], lease_seconds: float
    ) -> None:
        self.worker = worker
        self.is_failing = False
        #: Those of each puzzle as of the last beat, or None for a plug-in that had not loaded.
        self.versions: dict[str, dict[str, int] | None] = {}
        #: When a worker that is shutting down gives up on its shard.
        self.stop_by = float("inf")
        self._database, self._queues, self._seconds = database, queues, lease_seconds
        self._catalogue = Catalogue()
        self._state = "starting"
        self._held: Lease | None = None
        self._lost: Lease | None = None
        self._to_hand_back: dict[Lease, GridproofError] = {}
        self._beating = threading.Lock()

    def start(self) -> None:
        Duty("heartbeat", self._seconds / 5, self._beat).start()

    def announce(self, state: str) -> None:
        self._state = state
        self._beat()

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[None]:
        self._held = lease
        try:
            yield
        finally:
            self._held = None

    def hand_back(self, lease: Lease, cause: GridproofError) -> None:
        """Give a shard up now or, if the database is down, with the first beat after that."""
        self._to_hand_back[Lease(lease.job_id, lease.shard_id, lease.number, lease.attempt)] = cause
        self._beat()

    def checkpoint(self) -> None:
        """Raise if there is no point in going on with the shard."""
        if self._lost is self._held:
            raise LeaseLost("The shard was cancelled or given to another attempt.")
        if time.monotonic() > self.stop_by:
            raise Interrupted("The worker is stopping.")

    def sign_off(self) -> None:
        """Remove the worker's row. The lock is kept, so that no later beat brings it back."""
        self._beating.acquire()
        with self._database.write() as connection:
            fleet.remove(connection, self.worker)
            shards.unpublish(connection)  # This process may take a prefetched message with it.

    def _beat(self) -> None:
        try:
            with self._beating:
                self._renew()
                for lease, cause in list(self._to_hand_back.items()):
                    with suppress(LeaseLost), self._database.write() as connection:
                        shards.hand_back(connection, lease, cause.code, str(cause))
                    del self._to_hand_back[lease]
            self.is_failing = False
        except (StoreUnavailable, StoreFull) as error:
            log.warning("No heartbeat. %s", error)
            self.is_failing = True

    def _renew(self) -> None:
        held = self._held
        loaded = {puzzle.id: jobs.versions_of(puzzle) for puzzle in self._catalogue.loaded()}
        self.versions = {puzzle_id: loaded.get(puzzle_id) for puzzle_id in registry.ids()}
        status = {"state": self._state, "queues": self._queues(), "versions": self.versions}
        with self._database.write() as connection:
            fleet.check_in(connection, self.worker, self._seconds, **status)
            try:
                if held:
                    shards.renew(connection, held, self._seconds)
            except LeaseLost:
                self._lost = held
