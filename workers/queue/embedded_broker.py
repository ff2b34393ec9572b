"""The broker for one machine: a kombu transport that keeps its messages in a SQLite file.

kombu's own SQL transport polls through an ORM under a write lock, never deletes a message, and
stops for good when its file is damaged. Messages are only hints, which are sent again when they
are lost, so this one starts a new file instead.
"""

import json
import logging
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual

from db.connection.sqlite import create_private

log = logging.getLogger(__name__)

_LOCK_SECONDS = 3
_SETUP = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = MEMORY;
    CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT, queue, body);
"""


class MessageFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def put(self, queue: str, body: str) -> None:
        self._execute("INSERT INTO messages (queue, body) VALUES (?, ?)", (queue, body))

    def take(self, queues: Sequence[str]) -> tuple[str, str] | None:
        """The queue and body of the oldest message. Looking takes no write lock."""
        marks = ", ".join("?" * len(queues))
        oldest = f"SELECT * FROM messages WHERE queue IN ({marks}) ORDER BY id LIMIT 1"
        while rows := self._execute(oldest, queues)[0]:
            number, queue, body = rows[0]
            if self._execute("DELETE FROM messages WHERE id = ?", (number,))[1]:
                return queue, body
        return None

    def count(self, queue: str) -> int:
        rows, _ = self._execute("SELECT count(*) FROM messages WHERE queue = ?", (queue,))
        return int(rows[0][0])

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _execute(self, statement: str, values: Sequence[object]) -> tuple[list[Any], int]:
        """The rows found, and the number of rows changed."""
        try:
            cursor = self._connected().execute(statement, values)
            return cursor.fetchall(), cursor.rowcount
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise
            # It is damaged, or locked by a frozen process. Another process may have acted first.
            if self._inode and self._inode == self._inode_now():
                log.warning("Replacing %s, which holds only hints: %s.", self._path, error)
                self._path.unlink(missing_ok=True)
            self.close()
        cursor = self._connected().execute(statement, values)
        return cursor.fetchall(), cursor.rowcount

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None or self._inode != self._inode_now():
            self.close()
            create_private(self._path)
            self._connection = sqlite3.connect(
                self._path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._inode = self._inode_now()
            self._connection.executescript(_SETUP)
        return self._connection

    def _inode_now(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None


class Channel(virtual.Channel):  # type: ignore[misc]
    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self._file = MessageFile(connection.client.transport_options["file"])
        self._prefix = connection.client.transport_options["global_keyprefix"]

    def _put(self, queue: str, message: object, **_: object) -> None:
        self._file.put(self._prefix + queue, json.dumps(message))

    def _get_many(self, queues: Sequence[str], timeout: float | None = None) -> None:
        if not (found := self._file.take([self._prefix + queue for queue in queues])):
            raise Empty
        try:
            message = json.loads(found[1])
        except (TypeError, ValueError):
            raise Empty from None  # a damaged hint is a lost one
        self.connection._deliver(message, found[0].removeprefix(self._prefix))

    def _size(self, queue: str) -> int:
        return self._file.count(self._prefix + queue)

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._file.close()


class Transport(virtual.Transport):  # type: ignore[misc]
    Channel = Channel
    driver_type = driver_name = "sqlite"
    polling_interval = 0.05
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.Error, OSError)
