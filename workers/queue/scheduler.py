"""The duties that keep jobs moving. Every API and supervisor runs them, with no leader."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from db.connection import sql
from db.connection.database import Database
from gridproof.catalogue import Catalogue
from gridproof.settings.model import Settings
from workers.queue import recovery, upkeep
from workers.queue.broker import Broker, BrokerUnavailable
from workers.queue.dispatch import Dispatcher
from workers.queue.duties import Duty
from workers.queue.submission import Submitter
from workers.queue.webhooks import Announcer

_TICK_SECONDS = 0.5
_LONGEST_TICK_SECONDS = 5


class Scheduler:
    def __init__(
        self, database: Database, settings: Settings, catalogue: Catalogue | None = None
    ) -> None:
        """An API passes its `catalogue`, and with it takes on the duties of a server."""
        #: Why the broker did not answer when it was last tried, or None if it did.
        self.broker_error: str | None = None
        self.announcer = Announcer(database, settings)
        self._database, self._settings = database, settings
        self._broker = Broker(settings)
        self._dispatcher = Dispatcher(database, self._broker, settings.lease_seconds)
        self._last_recovery: float | None = None
        self._grace_until = 0.0
        self._dispatching = Duty("dispatch", _TICK_SECONDS, self._dispatch)
        self._duties = [
            self._dispatching,
            Duty("recovery", _TICK_SECONDS, self._recover),
            Duty("broker", _TICK_SECONDS, self._ping),
            *(self._server_duties(catalogue) if catalogue else ()),
        ]

    def wake(self) -> None:
        """There is new work. The caller does not publish it, and so never waits for the broker."""
        self._dispatching.wake()

    @contextmanager
    def running(self) -> Iterator[None]:
        with closing(self._broker), ExitStack() as stack:
            for duty in self._duties:
                stack.enter_context(duty)
            yield

    def _server_duties(self, catalogue: Catalogue) -> Iterator[Duty]:
        database, submitter = self._database, Submitter(self._database, self._settings)
        yield Duty("versions", 1, lambda: recovery.restart_outdated(database, catalogue.loaded()))
        if self._settings.webhook_url:
            # The last turn lets a server that lives for one command announce that command's job.
            yield Duty("webhook", _TICK_SECONDS, self.announcer.deliver_due, last_turn=True)
        if period := self._settings.audit_every_seconds:
            audit = partial(upkeep.submit_audits, submitter, catalogue, period)
            yield Duty("audit", min(max(period / 4, 0.1), 10), audit)
        if days := self._settings.keep_jobs_days:
            yield Duty("pruning", 60, partial(upkeep.prune, database, days))

    def _dispatch(self) -> None:
        if self.broker_error is None:
            self._dispatcher.dispatch()

    def _recover(self) -> None:
        """After a suspend, an outage or a jump of the clock, every lease looks as if it ran out.

        So after a gap in its own turns, the scheduler first lets live workers renew theirs.
        """
        with self._database.read() as connection:
            now = sql.now(connection)
        if self._last_recovery is None:
            recovery.requeue_from_predecessors(self._database, self._settings)
        gap, self._last_recovery = now - (self._last_recovery or now), now
        if not 0 <= gap < _LONGEST_TICK_SECONDS:
            self._grace_until = time.monotonic() + self._settings.lease_seconds / 2
        if time.monotonic() >= self._grace_until:
            recovery.requeue_expired(self._database, self._settings)
            recovery.fail_jobs_without_plugin(self._database, self._settings)
        if recovery.requeue_unclaimed(self._database):
            self.wake()

    def _ping(self) -> None:
        try:
            self._broker.ping()
        except BrokerUnavailable as error:
            self.broker_error = str(error)
            raise
        self.broker_error = None
