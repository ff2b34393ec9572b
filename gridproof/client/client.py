"""A typed client for a gridproof server."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import IO, Any, Literal, Self, TypeAlias
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter

from gridproof.client.labels import check_labels
from gridproof.client.resources import (
    AnyReport,
    Job,
    JobKind,
    JobState,
    Lookups,
    Page,
    Result,
    Store,
)
from gridproof.client.transport import Transport, is_transient, refusal
from gridproof.errors import ApiError, NotComputed
from gridproof.findings.findings import Outcome
from gridproof.verdict import Verdict

Side: TypeAlias = int | tuple[int, int] | None
Labels: TypeAlias = Mapping[str, str] | None

_POLL_SECONDS = 0.1


class Client:
    """Every call may safely be repeated, and is, while the server is unreachable or restarting.

    `timeout` bounds each request and `retry_seconds` the repeats. A refusal, or a server that
    stays away, raises `ApiError`. `R` and `C` are a number, inclusive bounds, or None for the
    standard domain.
    """

    def __init__(
        self, url: str, token: str | None = None, *, timeout: float = 60, retry_seconds: float = 10
    ) -> None:
        self._http = Transport(url, token, timeout, retry_seconds)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(
        self,
        puzzle: str,
        *,
        R: Side = None,
        C: Side = None,
        force: bool = False,
        damaged: bool = False,
        labels: Labels = None,
    ) -> Job:
        """Solve and verify what is missing or stale, or everything with `force`.

        With `damaged` and no range, solve exactly what audits have withdrawn.
        """
        body = _given(puzzle=puzzle, R=R, C=C, force=force, damaged=damaged, labels=_dict(labels))
        return self._create("/v1/jobs", json=body)

    def audit(self, puzzle: str, *, R: Side = None, C: Side = None, labels: Labels = None) -> Job:
        """Replay a range of the store. With no range, replay all that is stored."""
        body = _given(R=R, C=C, stored=R is None and C is None, labels=_dict(labels))
        return self._create("/v1/jobs", json={"puzzle": puzzle, "kind": "audit", **body})

    def grade(
        self,
        puzzle: str,
        file: IO[bytes],
        *,
        R: Side = None,
        C: Side = None,
        counted: bool = False,
        name_columns: Sequence[str] = (),
        encoding: str | None = None,
        sheet: str | None = None,
        filename: str | None = None,
        labels: Labels = None,
    ) -> Job:
        """Grade a seekable file of answers. With `R` or `C`, that whole range is required."""
        query = _sizes(R, C) | _given(
            counted=counted,
            name_column=list(name_columns),
            encoding=encoding,
            sheet=sheet,
            filename=filename,
            label=_pairs(labels),
        )
        return self._upload(_puzzle_path(puzzle, "gradings"), file, query)

    def judge(
        self,
        puzzle: str,
        file: IO[bytes],
        *,
        filename: str,
        R: Side = None,
        C: Side = None,
        case: str | None = None,
        keep_going: bool = False,
        quick: bool = False,
        batch: bool = False,
        counted: bool = False,
        time_limit: float | None = None,
        memory_limit: int | None = None,
        labels: Labels = None,
    ) -> Job:
        """Judge a seekable source file on the server. `filename` tells its language."""
        query = _sizes(R, C) | _given(
            filename=filename,
            case=case,
            keep_going=keep_going,
            quick=quick,
            batch=batch,
            counted=counted,
            time_limit=time_limit,
            memory_limit=memory_limit,
            label=_pairs(labels),
        )
        return self._upload(_puzzle_path(puzzle, "judgings"), file, query)

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._http.call("GET", _job_path(job_id)))

    def jobs(
        self,
        *,
        state: JobState | None = None,
        kind: JobKind | Literal["any"] | None = None,
        puzzle: str | None = None,
        labels: Labels = None,
        verdict: Outcome | None = None,
        submitted_by: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Job]:
        """Newest first. Judge jobs are listed only if `kind` is "judge" or "any".

        `since` and `until` bound the time of creation, and are in UTC unless they have a zone.
        """
        query = _given(
            state=state,
            kind=kind,
            puzzle=puzzle,
            label=_pairs(labels),
            verdict=verdict,
            submitted_by=submitted_by,
            since=since and since.isoformat(),
            until=until and until.isoformat(),
        )
        while True:
            page = Page[Job].model_validate_json(self._http.call("GET", "/v1/jobs", params=query))
            yield from page.items
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def store(self) -> Store:
        """How much is stored of each puzzle, and its last audit."""
        return Store.model_validate_json(self._http.call("GET", "/v1/store"))

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._http.call("POST", _job_path(job_id, "/cancel")))

    def retry(self, job_id: str) -> Job:
        return Job.model_validate_json(self._http.call("POST", _job_path(job_id, "/retry")))

    def wait(
        self,
        job_id: str,
        *,
        on_progress: Callable[[Job], object] | None = None,
        timeout: float | None = None,
    ) -> Job:
        """Return the job once it has finished, however it did. It outlasts any outage.

        After `timeout` seconds this raises TimeoutError, and the job goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        seen = False
        while time.monotonic() <= deadline or not seen:
            try:
                patience = 0 if seen else None
                job = Job.model_validate_json(self._http.call("GET", _job_path(job_id), patience))
            except ApiError as error:
                if not seen or not is_transient(error):
                    raise
            else:
                seen = True
                if on_progress:
                    on_progress(job)
                if job.finished:
                    return job
            time.sleep(_POLL_SECONDS)
        raise TimeoutError(f"Job {job_id} has not finished after {timeout:g} s.")

    def report(self, job_id: str) -> AnyReport:
        return TypeAdapter(AnyReport).validate_json(
            self._http.call("GET", _job_path(job_id, "/report"))
        )

    def results(self, job_id: str, excel: bool = False) -> Iterator[bytes]:
        """A grade job's verdict for each row: pieces of a CSV file, marked for Excel if asked."""
        path = _job_path(job_id, "/results")
        with self._http.stream("GET", path, params=_given(excel=excel)) as response:
            yield from response.iter_bytes()

    def answer(
        self, puzzle: str, *, on_progress: Callable[[Job], object] | None = None, **params: int
    ) -> Result:
        """The stored result, computed first if need be."""
        path = _puzzle_path(puzzle, "answer")
        if (stored := self.lookup(puzzle, [params])[0]) is not None:
            return stored
        with self._http.stream("POST", path, params=params) as response:
            body = response.read()
        if response.status_code == 202:
            job = self.wait(Job.model_validate_json(body).id, on_progress=on_progress)
            if job.state != "succeeded":
                message = f"Job {job.id} ended as {job.state}. {job.error or ''}".strip()
                raise ApiError(message, code=NotComputed.code)
            body = self._http.call("GET", path, params=params)
        return Result.model_validate_json(body)

    def lookup(self, puzzle: str, instances: Iterable[Mapping[str, int]]) -> list[Result | None]:
        """Stored results in one call, with None for each miss. This never computes."""
        body = {"instances": [dict(params) for params in instances]}
        found = self._http.call("POST", _puzzle_path(puzzle, "answers"), json=body)
        return [item.result for item in Lookups.model_validate_json(found).items]

    def check(self, puzzle: str, answer: Iterable[int] | str, **params: int) -> Verdict:
        body = {"params": params, "answer": answer if isinstance(answer, str) else list(answer)}
        found = self._http.call("POST", _puzzle_path(puzzle, "check"), json=body)
        return TypeAdapter(Verdict).validate_json(found)

    def export(
        self,
        puzzle: str,
        *,
        R: Side = None,
        C: Side = None,
        partial: bool = False,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> Iterator[bytes]:
        """Stored results as JSON Lines, in pieces of whole lines. A stream cut short raises.

        `on_progress` gets the number of lines so far and in all.
        """
        query = _sizes(R, C) | {"partial": partial}
        with self._http.stream("GET", _puzzle_path(puzzle, "export"), params=query) as response:
            done, total = 0, int(response.headers["X-Total-Count"])
            for lines in _whole_lines(response.iter_bytes()):
                last = lines[lines.rfind(b"\n", 0, -1) + 1 :]
                if last.startswith(b'{"type"'):
                    raise refusal(httpx.Response(500, content=last))
                done += lines.count(b"\n")
                yield lines
                if on_progress:
                    on_progress(done, total)
        if done < total:
            message = f"The export ended after {done:,} of {total:,} rows, as the store changed."
            raise ApiError(message, code="incomplete")

    def _upload(self, path: str, file: IO[bytes], query: dict[str, Any]) -> Job:
        body = _Upload(file)
        length = {"Content-Length": str(body.size)}  # lets the server refuse a large one at once
        return self._create(path, length, params=query, content=body)

    def _create(self, path: str, headers: dict[str, str] | None = None, **request: Any) -> Job:
        # With a key, a repeat makes no second job.
        headers = {"Idempotency-Key": str(uuid.uuid4()), **(headers or {})}
        return Job.model_validate_json(self._http.call("POST", path, headers=headers, **request))


class _Upload:
    """A body that starts from the top again whenever it is sent."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()
        self.size = file.seek(0, os.SEEK_END) - self._start

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._start)
        return iter(lambda: self._file.read(2**18), b"")


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    begun: list[bytes] = []
    for piece in pieces:
        if end := piece.rfind(b"\n") + 1:
            yield b"".join([*begun, piece[:end]])
            begun.clear()
        begun.append(piece[end:])


def _given(**fields: Any) -> dict[str, Any]:
    """Leave out what was not asked for, because an older server refuses names it does not know."""
    return {
        name: value
        for name, value in fields.items()
        if value is not None and value is not False and value not in ([], {})
    }


def _dict(labels: Labels) -> dict[str, str]:
    return dict(labels or {})


def _pairs(labels: Labels) -> list[str]:
    return [f"{key}={value}" for key, value in check_labels(labels or {}).items()]


def _sizes(R: Side, C: Side) -> dict[str, Any]:
    sides = {name: side for name, side in (("R", R), ("C", C)) if side is not None}
    return {
        n: side if isinstance(side, int) else f"{side[0]}-{side[1]}" for n, side in sides.items()
    }


def _job_path(job_id: str, action: str = "") -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}{action}"


def _puzzle_path(puzzle: str, action: str) -> str:
    return f"/v1/puzzles/{quote(puzzle, safe='')}/{action}"
