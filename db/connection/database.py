"""Connections and transactions, the same on SQLite and PostgreSQL."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlalchemy import URL, Connection, exc, make_url, text

from db.connection.sqlite import Sqlite
from db.errors import StoreFull, StoreTimeout, StoreUnavailable
from gridproof.settings.model import Settings

if TYPE_CHECKING:
    from db.connection.postgresql import Postgresql

_SLOW_SECONDS = 1
_BREAKER_SECONDS = 2


class Database:
    """Connections are in autocommit mode, and only `write` opens a transaction.

    A statement that gets no answer raises `StoreUnavailable` soon enough for a request to end
    within 10 s. For one that may rightly take longer, pass a `timeout` in seconds, or `math.inf`.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._backend = _backend(settings)
        self.file: Path | None = self._backend.file if isinstance(self._backend, Sqlite) else None
        self.name = self._backend.name
        self._reads, self._writes = _Breaker(), _Breaker()

    def read(self, timeout: float | None = None) -> AbstractContextManager[Connection]:
        return self._connected(timeout, self._reads)

    @contextmanager
    def write(self, timeout: float | None = None) -> Iterator[Connection]:
        """One transaction. SQLite has a single writer, so compute before entering."""
        self._writes.check()
        with self._connected(timeout, self._writes) as connection:
            self._backend.begin(connection, timeout)
            yield connection
            connection.commit()  # On an error, closing the connection rolls back.

    def can_write(self) -> bool:
        """A database that is read-only refuses even an update of no rows."""
        try:
            with self.write() as connection:
                connection.exec_driver_sql("UPDATE store SET generation = 0 WHERE 1 = 0")
        except (StoreUnavailable, StoreFull):
            return False
        return True

    def identity(self) -> str:
        """A short name that tells this store from any other, and from a copy of itself."""
        with self.read() as connection:
            drawn = connection.scalar(text("SELECT identity FROM store"))
            location = self._backend.location(connection)
        return hashlib.sha256(f"{drawn} {location}".encode()).hexdigest()[:12]

    def require_room(self) -> None:
        """Before adding data, set aside the space that recording a full disk would take."""
        if isinstance(self._backend, Sqlite):
            self._backend.fill_reserve()

    def close(self) -> None:
        self._backend.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _connected(self, timeout: float | None, breaker: "_Breaker") -> Iterator[Connection]:
        self._reads.check()
        began = time.monotonic()
        try:
            with self._backend.connect(timeout) as connection:
                yield connection
        except exc.TimeoutError:
            busy = StoreTimeout("All connections to the database are busy.")
            raise self._reads.trip(busy) from None
        except exc.DBAPIError as error:
            if (failure := self._backend.explain(error)) is None:
                raise
            failure.args = (self._settings.redact(str(failure)),)
            was_slow = isinstance(failure, StoreTimeout) or time.monotonic() - began > _SLOW_SECONDS
            if was_slow and isinstance(failure, StoreUnavailable):
                breaker.trip(failure)
            raise failure from None


class _Breaker:
    """A circuit breaker: for a moment after one caller has waited in vain, the others fail at once.

    Requests queue for a few dozen threads. If each waited for a timeout of its own, the last in
    the queue would wait for the sum of them.
    """

    def __init__(self) -> None:
        self._open_until, self._cause = -math.inf, ""

    def check(self) -> None:
        if time.monotonic() < self._open_until:
            raise StoreUnavailable(self._cause)

    def trip(self, error: StoreUnavailable) -> StoreUnavailable:
        self._cause, self._open_until = str(error), time.monotonic() + _BREAKER_SECONDS
        return error


def _backend(settings: Settings) -> "Sqlite | Postgresql":
    url = settings.database_url.get_secret_value() if settings.database_url else None
    if url is None:
        return Sqlite(URL.create("sqlite", database=str(settings.make_home() / "gridproof.db")))
    if url.startswith("sqlite"):
        return Sqlite(make_url(url))

    # This is deferred, because psycopg takes a tenth of a second to import.
    from db.connection.postgresql import Postgresql

    return Postgresql(url, settings.lease_seconds)
