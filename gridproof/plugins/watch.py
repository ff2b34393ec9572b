"""Tell whether files have changed, without reading them."""

import os
from collections.abc import Iterable
from pathlib import Path


class Watch:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._stamps = {str(path): _stamp(str(path)) for path in paths}
        #: When the last of them changed, in seconds since 1970.
        self.changed_at = max((stamp[0] for stamp in self._stamps.values() if stamp), default=0)

    def is_unchanged(self) -> bool:
        return all(_stamp(path) == stamp for path, stamp in self._stamps.items())


def _stamp(path: str) -> tuple[float, int, int] | None:
    """Unlike the time of modification, the time of change cannot be set back by a copy."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Every lookup comes here, and a Path is slower.)
    except OSError:
        return None
    return status.st_ctime, status.st_size, status.st_ino
