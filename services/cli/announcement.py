"""How a server tells other commands on its home where it listens."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_FILE = "server.url"


@contextmanager
def announced(home: Path, url: str) -> Iterator[None]:
    """The file counts only while it is locked, so one left behind by a crash misleads nobody.

    A second `up` on the same home runs too, but unannounced.
    """
    with (home / _FILE).open("a") as file:
        for _ in range(5):  # a command that is only looking holds the lock for an instant
            if _try_lock(file, fcntl.LOCK_EX):
                file.truncate(0)
                print(url, file=file, flush=True)
                break
            time.sleep(0.02)
        yield


def announced_url(home: Path) -> str | None:
    try:
        with (home / _FILE).open() as file:
            return None if _try_lock(file, fcntl.LOCK_SH) else file.read().strip() or None
    except OSError:
        return None


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
