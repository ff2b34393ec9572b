"""A worker process: one solo Celery worker, started by a supervisor.

It shuts down when it gets SIGTERM, or when its stdin closes because the supervisor is gone.
"""

import contextlib
import gc
import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

from celery.worker.consumer import Consumer
from kombu import Connection

from db.errors import StoreFull, StoreUnavailable
from db.migrate import open_database
from db.queue import shards
from db.schema import ShardState
from gridproof import registry
from gridproof.engine import kernels
from gridproof.errors import GridproofError
from gridproof.settings.model import Settings
from workers.kinds.queues import installed_queues
from workers.queue.broker import TASK, Broker, BrokerUnavailable
from workers.queue.dispatch import Dispatcher
from workers.queue.duties import Duty
from workers.runtime import execution, logs
from workers.runtime.heartbeat import Heartbeat

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 4
_YIELD_SECONDS = 0.25
# If each worker listed all the others after each shard, the load would grow as their square.
_FLEET_SECONDS = 2
_OUTAGES = (StoreUnavailable, StoreFull, BrokerUnavailable)


class _ReconnectingConsumer(Consumer):  # type: ignore[misc]
    def ensure_connected(self, conn: Connection) -> Connection:
        """Try every second, for ever. Celery backs off to 30 s, which would outlast the outage."""
        return conn.ensure_connection(interval_start=1, interval_step=0, interval_max=1)

    def on_connection_error_after_connected(self, exc: Exception) -> None:
        """A Redis replica accepts each connection and refuses its first command, so pause."""
        super().on_connection_error_after_connected(exc)
        time.sleep(1)


class Worker:
    def __init__(self, name: str, settings: Settings, judges: bool, stop: threading.Event) -> None:
        self._settings, self._stop = settings, stop
        self._database = open_database(settings)
        self._broker = Broker(settings)
        self._dispatcher = Dispatcher(
            self._database, self._broker, settings.lease_seconds, _FLEET_SECONDS
        )
        self._judges, self._queues = judges, installed_queues(sandbox=judges)
        self._consumer: Consumer | None = None
        self._heartbeat = Heartbeat(self._database, name, self._subscribe, settings.lease_seconds)
        self._busy = threading.Lock()
        #: Since when shards have been waiting for this worker while no message arrived.
        self._expecting_since = time.monotonic()

    def run(self) -> None:
        self._heartbeat.start()
        threading.Thread(target=self._shut_down_when_asked, name="drain", daemon=True).start()
        # The last built-in puzzle takes longest to compile, so its kernels are begun first.
        kernels.load([*reversed(registry.BUILTIN.values())], self._on_compile)

        app = self._broker.app
        app.set_default()  # Celery's own default would run a celeryconfig.py in the user's folder.
        app.task(name=TASK, typing=False)(self._on_message)
        app.finalize()
        app.select_queues(self._queues)
        # The pool is solo, because killing an idle child can deadlock a prefork pool.
        controller = app.WorkController(
            hostname=self._heartbeat.worker,
            pool_cls="solo",
            consumer_cls=_ReconnectingConsumer,
            # In Celery's event loop, a worker can miss the loss of Redis and never consume again.
            use_eventloop=False,
            concurrency=1,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
            ready_callback=self._on_ready,
        )
        gc.freeze()  # What is loaded by now stays, and need not be scanned again.
        controller.start()

    def _on_compile(self, puzzle_id: str) -> None:
        log.info("Compiling the kernels for %s. This happens once.", puzzle_id)
        self._heartbeat.announce("compiling")

    def _subscribe(self) -> list[str]:
        """Listen to the queues of plug-ins that have been added, and return all queues."""
        for name in installed_queues(sandbox=self._judges):
            if self._consumer and name not in self._queues:
                self._consumer.call_soon(self._consumer.add_task_queue, name)
                self._queues.append(name)
        return self._queues

    def _on_ready(self, consumer: Consumer) -> None:
        log.info("Worker ready.")
        self._consumer = consumer
        self._heartbeat.announce("ready")
        self._expecting_since = time.monotonic()
        Duty("watchdog", self._settings.lease_seconds / 10, self._restart_if_not_consuming).start()
        self._publish_next()

    def _on_message(self, shard_id: int) -> None:
        suited = True
        with self._busy:
            try:
                if not self._stop.is_set():
                    suited = execution.attempt(
                        self._database, self._settings, self._heartbeat, shard_id
                    )
            except _OUTAGES as error:
                log.warning("%s", error)
            self._expecting_since = time.monotonic()
        self._publish_next()
        if not suited:  # The next message is left to a worker with the job's versions.
            time.sleep(_YIELD_SECONDS)

    def _publish_next(self) -> None:
        """Topping up the queue here spares the dispatchers from polling quickly."""
        with contextlib.suppress(*_OUTAGES):
            self._dispatcher.dispatch()

    def _restart_if_not_consuming(self) -> None:
        """Celery can stop consuming yet look healthy. The sign is that shards wait in vain."""
        if not self._should_get_a_message():
            self._expecting_since = time.monotonic()
        elif time.monotonic() - self._expecting_since > self._settings.lease_seconds:
            log.warning("Shards are waiting but no message arrives. Restarting this worker.")
            self._stop.set()

    def _should_get_a_message(self) -> bool:
        """In an outage, shards stay published through no fault of this worker's."""
        if self._busy.locked() or self._heartbeat.is_failing:
            return False
        with contextlib.suppress(*_OUTAGES):
            with self._database.read() as connection:
                groups = shards.open_counts(connection)
            if any(g.state == ShardState.PUBLISHED and g.queue in self._queues for g in groups):
                self._broker.ping()
                return True
        return False

    def _shut_down_when_asked(self) -> NoReturn:
        """Celery's own shutdown waits for the broker, which may be the thing that is stuck."""
        self._stop.wait()
        signal.alarm(2 * _DRAIN_SECONDS)  # This ends the process, whatever else hangs.
        self._heartbeat.stop_by = time.monotonic() + _DRAIN_SECONDS
        self._busy.acquire()
        with contextlib.suppress(*_OUTAGES):
            self._heartbeat.sign_off()
        log.info("Worker stopped.")
        os._exit(0)


def main(name: str, *flags: str) -> NoReturn:
    stop = threading.Event()

    def stop_with_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=stop_with_supervisor, name="orphan", daemon=True).start()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    settings = Settings.load(quiet=True)
    logs.configure(settings, worker=name)
    try:
        Worker(name, settings, "--judge" in flags, stop).run()
    except Exception as error:
        log.error("Worker failed. %s", error, exc_info=not isinstance(error, GridproofError))
    os._exit(1)
