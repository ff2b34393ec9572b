"""The store on a PostgreSQL server, which may be behind a pooler, read-only, frozen or cut off.

Nothing here outlasts a transaction, neither a SET nor a prepared statement, because a pooler in
transaction mode gives the next transaction another session.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from psycopg import errors
from sqlalchemy import Connection, create_engine, exc, text

from db.connection import postgresql_url
from db.connection.postgresql_connections import (
    PING_SECONDS,
    STATEMENT_SECONDS,
    Connector,
    TimedConnection,
)
from db.errors import StoreFull, StoreRefused, StoreTimeout, StoreUnavailable
from gridproof.errors import GridproofError, InvalidInput

# At worst a caller waits for the pool, a ping and a statement in turn, which must stay under 10 s.
_POOL_SECONDS = 3

_DEFAULTS = {"connect_timeout": "2", "keepalives_idle": "5", "tcp_user_timeout": "10000"}

# libpq gives no SQLSTATE for a failed connection. In another language, these look like outages.
_REFUSAL = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|does not exist|no such database"
    r"|permission denied|not permitted to log in|does not support SSL|certificate|invalid .*value"
)


class Postgresql:
    def __init__(self, url: str, lease_seconds: float) -> None:
        self._lease_seconds = lease_seconds
        # With a client encoding, even a SQL_ASCII database returns text and not bytes.
        parameters = _DEFAULTS | postgresql_url.parameters(url) | {"client_encoding": "utf8"}
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=Connector(parameters).connect,
            pool_pre_ping=True,
            max_overflow=5,
            pool_timeout=_POOL_SECONDS,
            hide_parameters=True,  # they hold whole blocks and users' text
        )
        ping = self.engine.dialect.do_ping
        self.engine.dialect.do_ping = lambda driver: driver.is_lively() or ping(driver)  # type: ignore[method-assign, assignment]

    @contextmanager
    def connect(self, timeout: float | None) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            driver = cast(TimedConnection, connection.connection.driver_connection)
            driver.timeout = timeout or STATEMENT_SECONDS
            try:
                yield connection
            except exc.DBAPIError as error:
                if isinstance(error.orig, errors.ReadOnlySqlTransaction):
                    connection.invalidate()  # a new connection may reach the new primary
                raise
            finally:
                driver.timeout = PING_SECONDS  # the pool pings it before its next use

    def begin(self, connection: Connection, timeout: float | None) -> None:
        idle_seconds = math.inf if timeout == math.inf else self._lease_seconds
        limits = {
            # The server gives up first, so that no abandoned statement stays in a lock's queue.
            "lock_timeout": _milliseconds(0.8 * (timeout or STATEMENT_SECONDS)),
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
        """A standby has the system identifier of its primary, so a failover changes nothing."""
        name = connection.scalar(text("SELECT current_database()"))
        allowed = text("SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
        if connection.scalar(allowed):
            system = connection.scalar(text("SELECT system_identifier FROM pg_control_system()"))
            return f"{system} {name}"
        return str(name)

    def explain(self, error: exc.DBAPIError) -> GridproofError | None:
        cause = str(error.orig).partition("\n")[0]
        unavailable = f"The database is unavailable: {cause}"
        match error.orig:  # psycopg has a class for each SQLSTATE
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
        if refused and error.statement is None:  # while connecting
            return StoreRefused(unavailable)
        if isinstance(error, exc.OperationalError | exc.InterfaceError):
            return StoreUnavailable(unavailable)
        return None


def _milliseconds(seconds: float) -> int:
    """PostgreSQL takes 0 for no limit."""
    return 0 if math.isinf(seconds) else math.ceil(seconds * 1000)
