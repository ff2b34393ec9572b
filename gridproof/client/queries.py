"""The client's arguments as paths, queries and bodies."""

import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import IO, Any, Literal, TypeAlias, TypedDict
from urllib.parse import quote

from gridproof.findings.findings import Outcome
from gridproof.schemas.labels import check_labels
from gridproof.schemas.resources import JobKind, JobState
from gridproof.schemas.selection import Selection

Side: TypeAlias = int | tuple[int, int] | None
SidesByName: TypeAlias = Mapping[str, int | tuple[int, int]] | None
Labels: TypeAlias = Mapping[str, str] | None


class RangeOptions(TypedDict, total=False):
    R: Side
    C: Side
    where: SidesByName


class Chosen(RangeOptions, total=False):
    sample: int | None
    seed: int | None
    all: bool


class GradingOptions(Chosen, total=False):
    counted: bool
    unnamed: Literal["above", "apart"] | None
    encoding: str | None
    sheet: str | None
    filename: str | None
    labels: Labels


class JudgingOptions(Chosen, total=False):
    main: str | None
    case: str | None
    keep_going: bool
    quick: bool
    batch: bool
    counted: bool
    time_limit: float | None
    memory_limit: int | None
    labels: Labels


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


def as_body(labels: Labels, where: SidesByName = None, **fields: Any) -> dict[str, Any]:
    return {"labels": dict(labels or {}), "where": dict(where or {}), **fields}


def as_query(
    R: Side = None, C: Side = None, where: SidesByName = None, labels: Labels = None, **others: Any
) -> dict[str, Any]:
    """None is left out, so that the server's default applies. The server refuses a wrong name."""
    query = Selection.model_validate({"R": R, "C": C, "where": where or {}}).as_query()
    query["label"] = [f"{key}={value}" for key, value in check_labels(labels or {}).items()]
    others["all"] = others.get("all") or None  # Only the routes that make jobs know it.
    return query | {name: value for name, value in others.items() if value is not None}


def job_path(job_id: str, action: str = "") -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}{action}"


def puzzle_path(puzzle: str, action: str = "") -> str:
    return f"/v1/puzzles/{quote(puzzle, safe='')}{action}"


class FileBody:
    """A body that starts from the top again whenever it is sent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        self.size = file.seek(0, os.SEEK_END) - self._start

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        return iter(lambda: self._file.read(2**18), b"")
