"""The broker for one machine: a kombu transport that keeps each message in a file of its own.

It takes no locks, so a frozen process holds up nobody. kombu's own transport for files can read a
message that is half written, and its SQL transport stops for good when its file is damaged.
"""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty

from kombu.transport import virtual


class Channel(virtual.Channel):  # type: ignore[misc]
    """Its methods with an underscore are those that kombu asks a transport to define."""

    folder: Path
    global_keyprefix: str
    from_transport_options = ("folder", "global_keyprefix")

    def _put(self, queue: str, message: object, **_: object) -> None:
        self.folder.mkdir(0o700, exist_ok=True)
        sender = threading.get_native_id()
        draft = self.folder / f"draft-{sender}"
        draft.write_text(json.dumps(message))
        draft.rename(self.folder / f"{time.time_ns()}-{sender}-{self.global_keyprefix}{queue}")

    def _get(self, queue: str, timeout: float | None = None) -> object:
        """A message belongs to whoever deletes it. A damaged one is lost, and so is sent again."""
        for file in self.messages(queue):
            with suppress(FileNotFoundError, ValueError):
                body = file.read_bytes()
                file.unlink()
                return json.loads(body)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self.messages(queue))

    def messages(self, queue: str) -> list[Path]:
        """The oldest comes first."""
        self.folder.mkdir(0o700, exist_ok=True)
        ending = self.global_keyprefix + queue
        return sorted(file for file in self.folder.iterdir() if file.name.endswith(ending))


class Transport(virtual.Transport):  # type: ignore[misc]
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = 0.05
    connection_errors = (*virtual.Transport.connection_errors, OSError)
