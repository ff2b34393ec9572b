"""The Celery app, and publishing to it. A message is only a hint: it carries a shard's id."""

import contextlib
import os
import sqlite3
import threading
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from celery import Celery
from filelock import FileLock
from kombu import Connection, Queue
from sqlalchemy import URL

from gridproof.errors import GridproofError
from gridproof.settings import Settings
from workers.queue.names import BUILTIN_QUEUE, installed_queues

TASK = "gridproof.run_shard"

# kombu sets no timeouts of its own, so a frozen Redis would hang a publisher for ever.
_REDIS_OPTIONS = {"socket_timeout": 2, "socket_connect_timeout": 2, "socket_keepalive": True}


class BrokerUnavailable(GridproofError):
    code = "broker_unavailable"


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = None if settings.broker_url else settings.make_home() / "broker.db"
        self._connection: Connection | None = None
        self._turn = threading.Lock()
        self.app = _celery_app(settings, self._file)

    def publish(self, queue: str, shard_ids: Iterable[int]) -> None:
        with self._connected() as connection:
            producer = self.app.amqp.Producer(connection, auto_declare=False)
            for shard_id in shard_ids:
                # The nameless exchange needs no bindings, which a flushed Redis would have lost.
                route = {"exchange": "", "routing_key": queue, "queue": queue, "declare": []}
                self.app.send_task(TASK, (shard_id,), producer=producer, retry=False, **route)

    def ping(self) -> None:
        with self._connected() as connection:
            connection.default_channel.queue_declare(BUILTIN_QUEUE)

    def prune(self) -> None:
        """kombu's SQL transport never deletes the messages that it has delivered."""
        if self._file:
            with self._connected(), contextlib.closing(sqlite3.connect(self._file)) as file, file:
                file.execute("DELETE FROM kombu_message WHERE NOT visible")

    def close(self) -> None:
        if self._connection is not None:
            with contextlib.suppress(Exception):
                self._connection.collect()
            self._connection = None

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Connection]:
        with self._turn:
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except Exception as error:  # each transport has errors of its own
                self.close()
                cause = self._settings.redact(str(error).partition("\n")[0])
                raise BrokerUnavailable(f"The broker is unreachable: {cause}") from None

    def _connect(self) -> Connection:
        connection = self.app.connection_for_write().ensure_connection(max_retries=0)
        if self._file:
            # The SQL transport races when two processes first create its tables or a queue.
            with FileLock(f"{self._file}.lock"):
                for queue in installed_queues():
                    connection.default_channel.queue_declare(queue)
        return connection


def _celery_app(settings: Settings, file: Path | None) -> Celery:
    # Another project's CELERY_BROKER_URL and the like would override everything below.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]

    options: dict[str, Any]
    if settings.broker_url:
        url, options = settings.broker_url.get_secret_value(), _REDIS_OPTIONS
    else:
        from kombu.transport.sqlalchemy import Transport

        # The default is one poll a second. As an option it would reach create_engine, and raise.
        Transport.polling_interval = 0.05
        warnings.filterwarnings("ignore", "The ``noload`` loader strategy")  # in kombu's models
        url = f"sqla+{URL.create('sqlite', database=str(file)).render_as_string()}"
        options = {"connect_args": {"timeout": 10}}

    app = Celery("gridproof", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=url,
        broker_transport_options=options,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_default_queue=BUILTIN_QUEUE,
        task_queues=[Queue(name, routing_key=name) for name in installed_queues()],
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_enable_prefetch_count_reduction=False,
    )
    return app
