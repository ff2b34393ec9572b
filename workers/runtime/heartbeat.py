"""Keep a worker's row in `workers` fresh, and renew the lease on the shard that it holds."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from db import fleet, shards
from db.database import Database
from db.errors import LeaseLost, StoreFull, StoreUnavailable
from db.shards import Lease
from gridproof.errors import GridproofError
from workers.queue.names import installed_queues

log = logging.getLogger(__name__)


class ShuttingDown(GridproofError):
    """The worker was asked to stop, and its shard is taking too long."""


class Heartbeat:
    def __init__(self, database: Database, worker: str, lease_seconds: float) -> None:
        self.worker = worker
        self.stop_by = float("inf")
        self._database, self._seconds = database, lease_seconds
        self._state = "starting"
        self._held: Lease | None = None
        self._lost: Lease | None = None
        self._beating = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()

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

    def checkpoint(self) -> None:
        """Called between pieces of work. Raises if there is no point in going on."""
        if self._lost is self._held:
            raise LeaseLost("The shard was cancelled or given to another attempt.")
        if time.monotonic() > self.stop_by:
            raise ShuttingDown("The worker is stopping.")

    def sign_off(self) -> None:
        """Remove the worker's row. The lock is kept, so that no later beat brings it back."""
        self._beating.acquire()
        with self._database.write() as connection:
            fleet.remove(connection, self.worker)
            shards.unpublish(connection)  # this process may take a prefetched message with it

    def _keep_beating(self) -> None:
        while True:
            self._beat()
            time.sleep(self._seconds / 5)

    def _beat(self) -> None:
        held = self._held
        try:
            with self._beating, self._database.write() as connection:
                queues = installed_queues()
                fleet.check_in(connection, self.worker, self._state, queues, self._seconds)
                try:
                    if held:
                        shards.renew(connection, held, self._seconds)
                except LeaseLost:
                    self._lost = held
        except (StoreUnavailable, StoreFull) as error:
            log.warning("No heartbeat. %s", error)
