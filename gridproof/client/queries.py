"""The client's arguments as paths, queries and bodies."""

import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import IO, Any, Literal, TypeAlias, TypedDict, Unpack
from urllib.parse import quote

from gridproof.findings.findings import Outcome
from gridproof.schemas.labels import check_labels
from gridproof.schemas.resources import JobKind, JobState
from gridproof.schemas.selection import Selection

Side: TypeAlias = int | tuple[int, int] | None
Where: TypeAlias = Mapping[str, int | tuple[int, int]] | None
Labels: TypeAlias = Mapping[str, str] | None


class Chosen(TypedDict, total=False):
    """The fields of a `Selection`, as keyword arguments."""

    R: Side
    C: Side
    where: Where
    sample: int | None
    seed: int | None


class JobFilter(TypedDict, total=False):
    """`since` and `until` bound the time of creation, and are in UTC unless they have a zone."""

    state: JobState | None
    kind: JobKind | Literal["any"] | None
    puzzle: str | None
    labels: Labels
    verdict: Outcome | None
    submitted_by: str | None
    since: datetime | None
    until: datetime | None


def given(**fields: Any) -> dict[str, Any]:
    """Leave out what was not asked for, so that the server's defaults apply."""
    return {
        name: value
        for name, value in fields.items()
        if value is not None and value is not False and value not in ([], {})
    }


def label_pairs(labels: Labels) -> list[str]:
    return [f"{key}={value}" for key, value in check_labels(labels or {}).items()]


def as_fields(
    R: Side = None,
    C: Side = None,
    where: Where = None,
    sample: int | None = None,
    seed: int | None = None,
) -> dict[str, Any]:
    return given(R=R, C=C, where=dict(where or {}), sample=sample, seed=seed)


def as_query(**chosen: Unpack[Chosen]) -> dict[str, Any]:
    return Selection(**as_fields(**chosen)).as_query()


def job_query(filters: JobFilter) -> dict[str, Any]:
    """An empty or misspelt filter is sent as it is, so that the server refuses it."""
    query = {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in filters.items()
        if value is not None and name != "labels"
    }
    return query | given(label=label_pairs(filters.get("labels")))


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
