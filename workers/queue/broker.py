"""The Celery app, and publishing to it. A message is only a hint: it carries a shard's id."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterable, Iterator

from celery import Celery
from kombu import Connection, Queue

from db.connection.database import Database
from gridproof.errors import GridproofError
from gridproof.settings import redis_url
from gridproof.settings.model import Settings
from workers.kinds.queues import BUILTIN_QUEUE, installed_queues

TASK = "gridproof.run_shard"

_REDIS_OPTIONS = {
    # kombu sets no timeouts of its own, so a frozen Redis would hang a publisher for ever.
    "socket_timeout": 2,
    "socket_connect_timeout": 2,
    "socket_keepalive": True,
    # A consumer replaces a connection that has been silent for this long. The default is 25 s.
    "health_check_interval": 2,
    # Lost messages are sent again from SQL, so Redis need not track those that were taken.
    "ack_emulation": False,
}
_TRUST_ADVICE = (
    "To trust a private CA, end GRIDPROOF_BROKER_URL with ?ssl_ca_certs=/path/to/ca.pem. "
    "To check no certificate, end it with ?ssl_cert_reqs=none."
)


class BrokerUnavailable(GridproofError):
    code = "broker_unavailable"


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connection: Connection | None = None
        self._turn = threading.Lock()

    @functools.cached_property
    def app(self) -> Celery:
        """Its queues are private to this store, so that stores can share a broker."""
        with Database(self._settings) as database:
            return _celery_app(self._settings, prefix=f"{database.identity()}:")

    def publish(self, queue: str, shard_ids: Iterable[int]) -> None:
        with self._connected() as connection:
            producer = self.app.amqp.Producer(connection, auto_declare=False)
            for shard_id in shard_ids:
                # The nameless exchange needs no bindings, which a flushed Redis would have lost.
                route = {"exchange": "", "routing_key": queue, "queue": queue, "declare": []}
                self.app.send_task(TASK, (shard_id,), producer=producer, retry=False, **route)

    def ping(self) -> None:
        with self._connected() as connection:
            channel = connection.default_channel
            if self._settings.broker_url:
                # It takes a write to tell a replica, or a Redis that is out of memory.
                with channel.conn_or_acquire() as redis:
                    redis.set("ping", "", ex=10)
            else:
                channel.queue_declare(BUILTIN_QUEUE.name)

    def close(self) -> None:
        if self._connection is not None:
            with contextlib.suppress(Exception):
                self._connection.collect()
            self._connection = None

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Connection]:
        with self._turn:
            app = self.app
            try:
                if self._connection is None:
                    self._connection = app.connection_for_write().ensure_connection(max_retries=0)
                yield self._connection
            except Exception as error:  # Each transport has errors of its own.
                self.close()  # A new connection may reach the new primary.
                raise BrokerUnavailable(self._settings.redact(_explain(error))) from None


def _explain(error: Exception) -> str:
    cause = str(error).partition("\n")[0].rstrip(".")
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return f"The broker's certificate is not trusted: {cause}. {_TRUST_ADVICE}"
    if "read only replica" in cause:
        return "The broker is a read-only replica. GRIDPROOF_BROKER_URL must name the primary."
    return f"The broker is unreachable: {cause}."


def _celery_app(settings: Settings, prefix: str) -> Celery:
    # Another project's CELERY_BROKER_URL and the like would override everything below.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]

    app = Celery("gridproof", set_as_current=False, fixups=[])
    if settings.broker_url:
        app.conf.broker_url = redis_url.for_celery(settings.broker_url.get_secret_value())
        options: dict[str, object] = {**_REDIS_OPTIONS}
    else:
        app.conf.broker_transport = "workers.queue.embedded_broker:Transport"
        app.conf.broker_url = "localhost"  # It is unused, but kombu warns if there is no host.
        options = {"folder": settings.make_home() / "broker"}
    app.conf.update(
        broker_transport_options=options | {"global_keyprefix": prefix},
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_default_queue=BUILTIN_QUEUE.name,
        task_queues=[Queue(name, routing_key=name) for name in installed_queues()],
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_enable_prefetch_count_reduction=False,
    )
    return app
