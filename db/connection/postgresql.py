"""The store on a PostgreSQL server, which may be behind a pooler, read-only, frozen or cut off.

Nothing here outlasts a transaction, neither a SET nor a prepared statement, because a pooler in
transaction mode gives the next transaction another session.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, event, exc, text

from db.errors import StoreFull, StoreRefused, StoreTimeout, StoreUnavailable
from gridproof.errors import GridproofError, InvalidInput

Result = TypeVar("Result")

# At worst a caller waits for the pool, a ping and a statement in turn, which must stay under 10 s.
_POOL_SECONDS = 3
_PING_SECONDS = 1.5
_STATEMENT_SECONDS = 5

_DEFAULTS = {"connect_timeout": "2", "keepalives_idle": "5", "tcp_user_timeout": "10000"}

# A failed connection has no SQLSTATE, only a text. One that is not in English counts as an outage.
_REFUSAL = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|does not exist|no such database"
    r"|permission denied|not permitted to log in|does not support SSL|certificate|invalid .*value"
)


class Postgresql:
    def __init__(self, url: str, lease_seconds: float) -> None:
        self._lease_seconds = lease_seconds
        # With a client encoding, even a SQL_ASCII database returns text and not bytes.
        self._parameters = _DEFAULTS | _parse(url) | {"client_encoding": "utf8"}
        shown = [key for key in ("host", "port", "dbname") if key in self._parameters]
        self.name = " ".join(["PostgreSQL", *(f"{key}={self._parameters[key]}" for key in shown)])
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._open,
            max_overflow=5,
            pool_pre_ping=True,
            pool_timeout=_POOL_SECONDS,
            hide_parameters=True,  # They hold whole blocks and users' text.
        )
        event.listen(self.engine, "checkin", _expect_a_ping)

    @contextmanager
    def connect(self, timeout: float | None) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            driver = cast(_TimedConnection, connection.connection.driver_connection)
            driver.timeout = timeout or _STATEMENT_SECONDS
            try:
                yield connection
            except exc.DBAPIError as error:
                if isinstance(error.orig, errors.ReadOnlySqlTransaction):
                    connection.invalidate()  # A new connection may reach the new primary.
                raise

    def begin(self, connection: Connection, timeout: float | None) -> None:
        idle_seconds = math.inf if timeout == math.inf else self._lease_seconds
        limits = {
            # The server gives up first, so that no abandoned statement stays in a lock's queue.
            "lock_timeout": _milliseconds(0.8 * (timeout or _STATEMENT_SECONDS)),
            # A process frozen inside a transaction must not keep its locks past its lease.
            "idle_in_transaction_session_timeout": _milliseconds(idle_seconds),
            # Nor must one that is cut off halfway through sending a statement.
            "tcp_keepalives_idle": 5,
            "tcp_keepalives_interval": 1,
        }
        # Guarded updates rely on this level: they must see what others have just committed.
        statements = ["BEGIN ISOLATION LEVEL READ COMMITTED"]
        statements += [f"SET LOCAL {name} = {value}" for name, value in limits.items()]
        connection.exec_driver_sql("; ".join(statements))

    def location(self, connection: Connection) -> str:
        """What tells it from a copy. A standby has its primary's, so a failover changes nothing."""
        name = connection.scalar(text("SELECT current_database()"))
        allowed = text("SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
        if connection.scalar(allowed):
            system = connection.scalar(text("SELECT system_identifier FROM pg_control_system()"))
            return f"{system} {name}"
        return str(name)

    def explain(self, error: exc.DBAPIError) -> GridproofError | None:
        cause = str(error.orig).partition("\n")[0]
        unavailable = f"The database is unavailable: {cause}"
        match error.orig:
            case errors.DiskFull():
                return StoreFull()
            case errors.ReadOnlySqlTransaction():
                return StoreUnavailable("The database is read-only for now, as during a failover.")
            case errors.LockNotAvailable() | errors.ConnectionTimeout():
                return StoreTimeout(unavailable)
            case errors.InsufficientPrivilege() | errors.InvalidSchemaName():
                return StoreRefused(f"The database's user lacks a privilege or a schema: {cause}.")
            case errors.UndefinedTable() | errors.DataCorrupted() | errors.IndexCorrupted():
                return StoreRefused(unavailable)
            case errors.UntranslatableCharacter():
                return InvalidInput(f"The database's encoding cannot hold this text: {cause}.")
        if error.connection_invalidated:
            return StoreUnavailable(unavailable)
        refused = isinstance(error, exc.ProgrammingError) or _REFUSAL.search(cause)
        if refused and error.statement is None:  # It failed to connect.
            return StoreRefused(unavailable)
        if isinstance(error, exc.OperationalError | exc.InterfaceError):
            return StoreUnavailable(unavailable)
        return None

    def _open(self) -> "_TimedConnection":
        """Prefer a host that accepts writes, but take any other, since lookups need none."""
        options: dict[str, Any] = {"autocommit": True, "prepare_threshold": None}
        options |= self._parameters
        if "," in options.get("host", "") and "target_session_attrs" not in options:
            try:
                return _TimedConnection.connect(**options, target_session_attrs="read-write")
            except psycopg.OperationalError as error:
                if "session is read-only" not in str(error):
                    raise
        return _TimedConnection.connect(**options)


class _TimedConnection(psycopg.Connection[Any]):
    """Gives up on a server that has gone silent.

    A frozen server cannot enforce `statement_timeout`, and its kernel still answers keepalives.
    """

    timeout: float = _STATEMENT_SECONDS

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._timed(gen), *arguments, **options)

    def _timed(self, exchange: PQGen[Result]) -> PQGen[Result]:
        """psycopg resumes an exchange whenever its socket is ready, and ten times a second."""
        try:
            wanted, last_heard = next(exchange), time.monotonic()
            while True:
                if ready := (yield wanted):
                    last_heard = time.monotonic()
                elif time.monotonic() - last_heard > self.timeout:
                    self.pgconn.finish()
                    raise errors.ConnectionTimeout(f"no answer within {self.timeout:g} s")
                wanted = exchange.send(ready)
        except StopIteration as done:
            return cast(Result, done.value)


def _expect_a_ping(driver: _TimedConnection | None, _: object) -> None:
    if driver:
        driver.timeout = _PING_SECONDS


def _parse(url: str) -> dict[str, Any]:
    """libpq's own message is dropped, because any part of a mistyped URL may be the password."""
    mistyped = InvalidInput(
        "A database's URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE, "
        "with options that libpq knows. In the password, write @ as %40, / as %2F and % as %25."
    )
    try:
        parameters: dict[str, Any] = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise mistyped from None
    # An unescaped password spills into these, and would be sent to a name server.
    host, port, name = (parameters.get(key, "") for key in ("host", "port", "dbname"))
    if "@" in host + name or port.strip("0123456789,"):
        raise mistyped
    return parameters


def _milliseconds(seconds: float) -> int:
    """PostgreSQL takes 0 for no limit."""
    return 0 if math.isinf(seconds) else math.ceil(seconds * 1000)
