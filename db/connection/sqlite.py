"""The store as a SQLite file."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, exc

from db.errors import StoreFull, StoreRefused, StoreTimeout, StoreUnavailable
from gridproof.errors import GridproofError, InvalidInput

_NEEDED_VERSION = (3, 35)  # It is the first with RETURNING.
_LOCK_SECONDS = 8
_RESERVE_BYTES = 2**20


class Sqlite:
    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise InvalidInput("GRIDPROOF_DATABASE_URL must name a file: workers have to share it.")
        if sqlite3.sqlite_version_info < _NEEDED_VERSION:
            raise StoreRefused(
                f"This Python has SQLite {sqlite3.sqlite_version}, and gridproof needs 3.35 or "
                "later. Use another Python, or name a PostgreSQL in GRIDPROOF_DATABASE_URL."
            )
        self.file = Path(url.database or "")
        self.name = str(self.file.absolute())
        self._reserve = Path(f"{self.file}.reserve")
        self._inode: int | None = None
        # The rollback journal stays: in WAL mode, SQLite before 3.51.3 can lose commits.
        self.engine = create_engine(
            url,
            connect_args={"timeout": _LOCK_SECONDS, "isolation_level": None},
            max_overflow=-1,  # Readers must not queue behind writers that wait for the lock.
            hide_parameters=True,  # They hold whole blocks and users' text.
        )
        event.listen(self.engine, "do_connect", self._create_private)
        event.listen(self.engine, "connect", self._configure)

    @contextmanager
    def connect(self, timeout: float | None) -> Iterator[Connection]:
        """A statement may run for any time, so `timeout` only limits the wait for a lock."""
        self._require_same_file()
        with self.engine.connect() as connection:
            if timeout is not None:
                connection.detach()  # The pool must not hand this timeout on.
                milliseconds = min(timeout * 1000, 2**31 - 1)
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {milliseconds:.0f}")
            yield connection

    def begin(self, connection: Connection, timeout: float | None) -> None:
        # SQLite ignores the busy timeout when a reader becomes a writer, so begin as one.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def location(self, connection: Connection) -> str:
        """What tells it from a copy. That is not its path, which may differ between containers."""
        return str(self._inode)

    def explain(self, error: exc.DBAPIError) -> GridproofError | None:
        """The error to raise in its place, or None if it is a mistake in our SQL."""
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF  # The rest only adds detail.
        message = f"The database is unavailable: {error.orig}"
        if code == sqlite3.SQLITE_FULL:
            self._reserve.unlink(missing_ok=True)
            return StoreFull()
        if code == sqlite3.SQLITE_BUSY:
            return StoreTimeout(message)
        # A bare DatabaseError is what a corrupt file raises.
        if isinstance(error, exc.OperationalError) or type(error) is exc.DatabaseError:
            return StoreRefused(message)
        return None

    def fill_reserve(self) -> None:
        """Keep a spare file, whose deletion makes room to record that the disk is full."""
        self._require_same_file()
        if self._reserve.exists():
            return
        try:
            self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # Zeros might take no room.
        except OSError as error:
            with suppress(OSError):
                self._reserve.unlink()
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StoreFull from None
            raise StoreUnavailable(f"Cannot write beside {self.file}: {error.strerror}.") from None

    def _create_private(self, *_: object) -> None:
        """Create the file before SQLite does, which would let everyone read it and its journals."""
        with suppress(OSError):  # If it cannot be made, SQLite says why.
            self.file.touch(0o600, exist_ok=False)

    def _configure(self, connection: sqlite3.Connection, _: object) -> None:
        self._inode = self._inode or self._inode_now()
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA page_size = 16384")  # Blocks waste less room in large pages.

    def _require_same_file(self) -> None:
        """Open connections would go on with a deleted file, and new ones would make another."""
        if self._inode and (found := self._inode_now()) != self._inode:
            what = "replaced" if found else "deleted or moved"
            raise StoreRefused(
                f"The database {self.file} was {what} while gridproof ran. Restart gridproof."
            )

    def _inode_now(self) -> int | None:
        try:
            return self.file.stat().st_ino
        except OSError:
            return None
