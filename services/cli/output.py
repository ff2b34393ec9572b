"""Write a file so that it never looks whole unless it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from gridproof.errors import InvalidInput


@contextmanager
def atomic_write(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """Write beside `path`, and rename only at the end. What was at `path` stays until then.

    A file that is replaced keeps its permissions. A new one that is `private` is its owner's alone.
    """
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with _create(path, path, 0o600) as file:
            yield file
        return
    target = path.resolve()
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    kept = target.stat().st_mode & 0o777 if target.exists() else None
    try:
        with _create(partial, path, 0o600 if private or kept else 0o666) as file:
            if kept:
                partial.chmod(kept)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _create(path: Path, shown_as: Path, mode: int) -> IO[bytes]:
    try:
        return open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError as error:
        raise InvalidInput(f"Cannot write {shown_as}: {error.strerror}.") from None
