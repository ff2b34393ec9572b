"""The key of a server that has no token, kept in its home where only its owner can read it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from gridproof.settings.light import setting


@contextmanager
def sign_in_file(url: str, key: str) -> Iterator[Path]:
    """The file holds a link that signs a browser in."""
    path = _file_for(url)
    path.unlink(missing_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        print(f"{url}/#token={key}", file=file)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def with_own_key(url: str) -> tuple[str, str | None]:
    """The address to call and its key, if `url` names a server of this home that has no token."""
    with suppress(OSError, ValueError):
        own_url, key = _file_for(url).read_text().strip().split("/#token=")
        if url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == own_url:
            return own_url, key
    return url, None


def _file_for(url: str) -> Path:
    home = setting("home", platformdirs.user_data_path("gridproof"))
    return home / f"sign-in-{urlsplit(url).port}.url"
