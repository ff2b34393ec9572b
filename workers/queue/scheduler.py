"""The thread that keeps jobs moving. Every API and every supervisor runs one."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select

from db.connection.clock import NOW
from db.connection.database import Database
from db.queue import pruning
from gridproof.errors import GridproofError
from gridproof.settings import Settings
from workers.queue import recovery
from workers.queue.dispatch import Dispatcher
from workers.runtime import threads
from workers.runtime.broker import Broker, BrokerUnavailable

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_LONGEST_TICK_SECONDS = 5


@dataclass
class _Duty:
    perform: Callable[[], object]
    every_seconds: float
    due: float = 0
    error: str | None = None


class Scheduler:
    def __init__(self, database: Database, settings: Settings) -> None:
        #: Why the broker did not answer when it was last tried, or None if it did.
        self.broker_error: str | None = None
        self._database, self._settings = database, settings
        self._broker = Broker(settings)
        self._dispatcher = Dispatcher(database, self._broker, settings.lease_seconds)
        self._woken = threading.Event()
        self._stopping = False
        self._last_recovery: float | None = None
        self._grace_until = 0.0
        self._duties = [
            _Duty(self._recover, 1),
            _Duty(self._dispatch, 0),
            _Duty(self._ping, 1),
            _Duty(self._prune, 60),
        ]

    def every(self, seconds: float, perform: Callable[[], object]) -> None:
        """Add a duty. It shares the thread with dispatching, so it has to be quick."""
        self._duties.append(_Duty(perform, seconds))

    def wake(self) -> None:
        """There is new work. The caller does not publish it, and so never waits for the broker."""
        self._woken.set()

    @contextmanager
    def running(self) -> Iterator["Scheduler"]:
        thread = threads.start("scheduler", self._run)
        try:
            yield self
        finally:
            self._stopping = True
            self.wake()
            thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stopping:
            self._woken.clear()
            for duty in self._duties:
                if time.monotonic() >= duty.due:
                    _perform(duty)
            self._woken.wait(_TICK_SECONDS)
        self._broker.close()

    def _recover(self) -> None:
        """After a suspend, an outage or a jump of the clock, every lease looks as if it ran out.

        So after a gap in its own passes, the scheduler first lets live workers renew theirs.
        """
        with self._database.read() as connection:
            now = connection.execute(select(NOW)).scalar_one()
        gap, self._last_recovery = now - (self._last_recovery or now), now
        if not 0 <= gap < _LONGEST_TICK_SECONDS:
            self._grace_until = time.monotonic() + self._settings.lease_seconds / 2
        if time.monotonic() >= self._grace_until:
            recovery.recover_overdue(self._database, self._settings)
            recovery.fail_unservable(self._database, self._settings)

    def _dispatch(self) -> None:
        if self.broker_error is None:
            self._dispatcher.dispatch()

    def _ping(self) -> None:
        try:
            self._broker.ping()
        except BrokerUnavailable as error:
            self.broker_error = str(error)
            raise
        self.broker_error = None

    def _prune(self) -> None:
        with self._database.write(timeout=60) as connection:
            pruning.prune(connection, self._settings.keep_jobs_days)


def _perform(duty: _Duty) -> None:
    """One duty's failure must not stop the others. It is logged once, and not on every tick."""
    try:
        duty.perform()
        duty.error = None
    except Exception as error:
        if duty.error != str(error):
            log.warning("%s", error, exc_info=not isinstance(error, GridproofError))
        duty.error = str(error)
    duty.due = time.monotonic() + duty.every_seconds
