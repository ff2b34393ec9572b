"""The thread that keeps jobs moving. Every API and every supervisor runs one."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from db import pruning
from db.database import Database
from gridproof.errors import GridproofError
from gridproof.settings import Settings
from workers.queue import recovery
from workers.queue.dispatch import dispatch
from workers.runtime.broker import Broker, BrokerUnavailable

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5


class Scheduler:
    def __init__(self, database: Database, settings: Settings) -> None:
        #: Why the broker did not answer when it was last tried, or None if it did.
        self.broker_error: str | None = None
        self._database, self._settings = database, settings
        self._broker = Broker(settings)
        self._woken = threading.Event()
        self._stopping = False
        self._due: dict[Callable[[], None], float] = {}
        self._errors: dict[Callable[[], None], str] = {}

    def wake(self) -> None:
        """There is new work. The caller does not publish it, and so never waits for the broker."""
        self._woken.set()

    @contextmanager
    def running(self) -> Iterator["Scheduler"]:
        thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._stopping = True
            self.wake()
            thread.join(timeout=5)

    def _run(self) -> None:
        duties = ((self._recover, 1), (self._dispatch, 0), (self._ping, 1), (self._prune, 60))
        while not self._stopping:
            self._woken.clear()
            for duty, every_seconds in duties:
                if time.monotonic() >= self._due.get(duty, 0):
                    self._perform(duty)
                    self._due[duty] = time.monotonic() + every_seconds
            self._woken.wait(_TICK_SECONDS)
        self._broker.close()

    def _perform(self, duty: Callable[[], None]) -> None:
        """Nothing may end this thread. An outage is logged when it begins, not on every tick."""
        try:
            duty()
        except Exception as error:
            if self._errors.get(duty) != str(error):
                log.warning("%s", error, exc_info=not isinstance(error, GridproofError))
            self._errors[duty] = str(error)
        else:
            self._errors.pop(duty, None)

    def _recover(self) -> None:
        recovery.recover_overdue(self._database, self._settings)
        recovery.fail_unservable(self._database, self._settings)

    def _dispatch(self) -> None:
        if self.broker_error is None:
            dispatch(self._database, self._broker, self._settings.lease_seconds)

    def _ping(self) -> None:
        try:
            self._broker.ping()
        except BrokerUnavailable as error:
            self.broker_error = str(error)
            raise
        self.broker_error = None

    def _prune(self) -> None:
        with self._database.write() as connection:
            pruning.prune(connection, self._settings.keep_jobs_days)
        self._broker.prune()
