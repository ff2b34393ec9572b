"""The client's arguments as paths, queries and bodies."""

import os
from collections.abc import Iterator, Mapping
from typing import IO, Any, TypeAlias
from urllib.parse import quote

from gridproof.schemas.labels import check_labels
from gridproof.schemas.selection import Selection

Side: TypeAlias = int | tuple[int, int] | None
Where: TypeAlias = Mapping[str, int | tuple[int, int]] | None
Labels: TypeAlias = Mapping[str, str] | None


def given(**fields: Any) -> dict[str, Any]:
    """Leave out what was not asked for, so that the server's defaults apply."""
    return {
        name: value
        for name, value in fields.items()
        if value is not None and value is not False and value not in ([], {})
    }


def label_pairs(labels: Labels) -> list[str]:
    return [f"{key}={value}" for key, value in check_labels(labels or {}).items()]


def selected(
    R: Side = None, C: Side = None, where: Where = None, **sample: int | None
) -> dict[str, Any]:
    return Selection(R=R, C=C, where=where or {}, **sample).as_query()  # type: ignore[arg-type]


def job_path(job_id: str, action: str = "") -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}{action}"


def puzzle_path(puzzle: str, action: str) -> str:
    return f"/v1/puzzles/{quote(puzzle, safe='')}/{action}"


class Upload:
    """A body that starts from the top again whenever it is sent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        self.size = file.seek(0, os.SEEK_END) - self._start

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        return iter(lambda: self._file.read(2**18), b"")
