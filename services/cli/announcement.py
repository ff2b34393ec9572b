"""How a server tells other commands on its home where it listens, and how to get in."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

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


@contextmanager
def sign_in_link(home: Path, url: str, key: str) -> Iterator[str]:
    """Keep the key of a server without a token where only its user can read it."""
    path, link = _link_file(home, url), f"{url}/#token={key}"
    path.unlink(missing_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        print(link, file=file)
    try:
        yield link
    finally:
        path.unlink(missing_ok=True)


def with_own_key(home: Path, url: str) -> tuple[str, str | None]:
    """The address to call and its key, if `url` names a server of this home that has no token."""
    with suppress(OSError, ValueError):
        own_url, key = _link_file(home, url).read_text().strip().split("/#token=")
        if url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == own_url:
            return own_url, key
    return url, None


def _link_file(home: Path, url: str) -> Path:
    return home / f"sign-in-{urlsplit(url).port}.url"


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
