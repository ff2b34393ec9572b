"""A typed client for a gridproof server."""

import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import IO, Any, Literal, Self, TypeVar, Unpack, cast

from gridproof.client import queries, streams
from gridproof.client.queries import Chosen, JobFilter, Labels, as_query, job_path, puzzle_path
from gridproof.client.sign_in import with_own_key
from gridproof.client.transport import Transport, Verify
from gridproof.errors import ApiError, LimitExceeded, NotComputed
from gridproof.puzzle import Impossible
from gridproof.schemas import resources
from gridproof.schemas.puzzles import PuzzleInfo, Puzzles
from gridproof.schemas.queue import ChangedJobs, QueueStatus, Workers
from gridproof.schemas.resources import AnyReport, Job, Page, Result, ResultPage, ResultSummary
from gridproof.schemas.store import Store
from gridproof.verdict import Verdict

AnyPage = TypeVar("AnyPage", bound=Page[Any])

_USUAL_MAX_BATCH = 1000


class Listing(Iterator[ResultSummary]):
    """The results of all pages.

    `verified` instances in the range have one, and `unverified` have none. That is None if they
    are too many to count.
    """

    def __init__(self, pages: Iterator[ResultPage]) -> None:
        first = next(pages)
        self.verified, self.unverified = first.verified, first.unverified
        self._items = chain.from_iterable(page.items for page in chain([first], pages))

    def __next__(self) -> ResultSummary:
        return next(self._items)


class Client:
    """Every call may safely be repeated, and is, while the server is unreachable or restarting.

    `timeout` bounds each request and `retry_seconds` the repeats. A refusal, or a server that
    stays away, raises `ApiError`. `verify` is a file of certificate authorities, an
    `ssl.SSLContext`, or False. Without a `token`, it uses the key of your own server, if `url`
    names one.

    `where` gives a number or inclusive bounds for any parameter, and the others have their standard
    range. `R` and `C` are short for that. `sample` and `seed` choose a sample of the range.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        timeout: float = 60,
        retry_seconds: float = 10,
        verify: Verify = True,
    ) -> None:
        if token is None:
            url, token = with_own_key(url)
        self._http = Transport(url, token, timeout, retry_seconds, verify)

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
        force: bool = False,
        damaged: bool = False,
        labels: Labels = None,
        **chosen: Unpack[Chosen],
    ) -> Job:
        """Solve and verify what is missing or stale, or everything with `force`.

        With `damaged` and no range, solve exactly what is known to be damaged.
        """
        body = queries.as_body(labels, puzzle=puzzle, force=force, damaged=damaged, **chosen)
        return self._create("/v1/jobs", json=body)

    def audit(self, puzzle: str, *, labels: Labels = None, **chosen: Unpack[Chosen]) -> Job:
        """Replay a range of the store. With no range, replay all that is stored."""
        stored = all(value is False or value in (None, {}) for value in chosen.values())
        body = queries.as_body(labels, puzzle=puzzle, kind="audit", stored=stored, **chosen)
        return self._create("/v1/jobs", json=body)

    def grade(
        self,
        puzzle: str,
        file: IO[bytes],
        *,
        name_columns: Sequence[str] = (),
        columns: Mapping[str, str] | None = None,
        **options: Unpack[queries.GradingOptions],
    ) -> Job:
        """Grade a seekable file of answers. With a range, all of it is required."""
        roles = [f"{role}={heading}" for role, heading in (columns or {}).items()]
        query = as_query(name_column=list(name_columns), column=roles, **options)
        return self._upload(puzzle_path(puzzle, "/gradings"), file, query)

    def judge(
        self,
        puzzle: str,
        file: IO[bytes],
        *,
        filename: str,
        **options: Unpack[queries.JudgingOptions],
    ) -> Job:
        """Judge a seekable source file on the server. `filename` tells its language."""
        query = as_query(filename=filename, **options)
        return self._upload(puzzle_path(puzzle, "/judgings"), file, query)

    def job(self, job_id: str) -> Job:
        return self._http.fetch(Job, "GET", job_path(job_id))

    def jobs(self, **filters: Unpack[JobFilter]) -> Iterator[Job]:
        """Newest first."""
        for page in self._pages(Page[Job], "/v1/jobs", as_query(**filters)):
            yield from page.items

    def puzzles(self) -> Puzzles:
        """The server's puzzles, and the plug-ins that it cannot use."""
        return self._http.fetch(Puzzles, "GET", "/v1/puzzles")

    def puzzle(self, puzzle: str) -> PuzzleInfo:
        return self._http.fetch(PuzzleInfo, "GET", puzzle_path(puzzle))

    def store(self) -> Store:
        """How much is stored of each puzzle, and its last audit."""
        return self._http.fetch(Store, "GET", "/v1/store")

    def cancel(self, job_id: str) -> Job:
        return self._http.fetch(Job, "POST", job_path(job_id, "/cancel"))

    def retry(self, job_id: str) -> Job:
        return self._http.fetch(Job, "POST", job_path(job_id, "/retry"))

    def cancel_all(self, **filters: Unpack[JobFilter]) -> ChangedJobs:
        """Cancel every open job that matches and that this token may change."""
        return self._http.fetch(ChangedJobs, "POST", "/v1/jobs/cancel", params=as_query(**filters))

    def retry_all(self, **filters: Unpack[JobFilter]) -> ChangedJobs:
        """Retry every failed or cancelled job that matches and that this token may change."""
        return self._http.fetch(ChangedJobs, "POST", "/v1/jobs/retry", params=as_query(**filters))

    def dismiss(self, job_id: str) -> Job:
        """Say that a finished job needs no more attention."""
        return self._http.fetch(Job, "POST", job_path(job_id, "/dismiss"))

    def delete(self, job_id: str) -> None:
        """Delete a finished job, with its upload and its report."""
        self._http.call("DELETE", job_path(job_id))

    def workers(self) -> Workers:
        """The live workers, and the state of the queue."""
        return self._http.fetch(Workers, "GET", "/v1/workers")

    def pause(self) -> QueueStatus:
        """Let running shards finish, and start no others until `resume`."""
        return self._http.fetch(QueueStatus, "POST", "/v1/queue/pause")

    def resume(self) -> QueueStatus:
        return self._http.fetch(QueueStatus, "POST", "/v1/queue/resume")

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
        with closing(streams.follow(self._http, job_id, deadline)) as updates:
            for job in updates:
                if on_progress:
                    on_progress(job)
                if job.finished:
                    return job
        raise TimeoutError(f"Job {job_id} has not finished after {timeout:g} s.")

    def report(self, job_id: str) -> AnyReport:
        return self._http.fetch(
            cast(type[AnyReport], AnyReport), "GET", job_path(job_id, "/report")
        )

    def results(self, job_id: str, excel: bool = False) -> Iterator[bytes]:
        """A grade job's verdict for each row: pieces of a CSV file, marked for Excel if asked."""
        return self._download(job_path(job_id, "/results"), excel=excel)

    def marks(self, job_id: str, excel: bool = False) -> Iterator[bytes]:
        """A grade job's mark for each student: pieces of a CSV file, marked for Excel if asked."""
        return self._download(job_path(job_id, "/marks"), excel=excel)

    def answer(
        self, puzzle: str, *, on_progress: Callable[[Job], object] | None = None, **params: int
    ) -> Result:
        """The stored result, computed first if need be."""
        path = puzzle_path(puzzle, "/answer")
        try:  # A token that may only read still gets what is stored.
            return self._http.fetch(Result, "GET", path, params=params)
        except ApiError as error:
            if error.code != NotComputed.code:
                raise
        # With no idempotency key, all who ask for this instance share one job.
        body = {"puzzle": puzzle, "instance": {name: int(value) for name, value in params.items()}}
        job = self._http.fetch(Job, "POST", "/v1/jobs", json=body)
        job = self.wait(job.id, on_progress=on_progress)
        if job.state != "succeeded":
            message = f"Job {job.id} ended as {job.state}. {job.error or ''}".strip()
            raise ApiError(message, code=NotComputed.code)
        return self._http.fetch(Result, "GET", path, params=params)

    def lookup(self, puzzle: str, instances: Iterable[Mapping[str, int]]) -> list[Result | None]:
        """Stored results, with None for each miss, in as many calls as the server's limits need.

        This never computes.
        """
        path, wanted = puzzle_path(puzzle, "/answers"), list(map(dict, instances))
        found: list[Result | None] = []
        for start in range(0, len(wanted) or 1, _USUAL_MAX_BATCH):
            found += self._look_up(path, wanted[start : start + _USUAL_MAX_BATCH], start)
        return found

    def stored(
        self, puzzle: str, *, solvable: bool | None = None, **bounds: Unpack[queries.RangeOptions]
    ) -> Listing:
        """The verified results in a range, in order and without their answers."""
        query = as_query(solvable=solvable, limit=1000, **bounds)
        return Listing(self._pages(ResultPage, puzzle_path(puzzle, "/results"), query))

    def check(
        self, puzzle: str, answer: Iterable[int] | str | Impossible | None, **params: int
    ) -> Verdict:
        """Replay an answer on the server. Any `Result.answer` may be given as it is."""
        if isinstance(answer, Impossible):
            answer = None if self.puzzle(puzzle).text else []
        listed = answer if answer is None or isinstance(answer, str) else list(answer)
        body = {"params": params, "answer": listed}
        return self._http.fetch(Verdict, "POST", puzzle_path(puzzle, "/check"), json=body)

    def export(
        self,
        puzzle: str,
        *,
        solvable: bool | None = None,
        format: Literal["jsonl", "csv"] = "jsonl",
        partial: bool = False,
        columns: Sequence[str] | None = None,
        answer: bool = True,
        on_columns: Callable[[dict[str, Any]], object] | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        **chosen: Unpack[Chosen],
    ) -> Iterator[bytes]:
        """Stored results in pieces of whole lines. A stream that is cut short raises.

        `columns` chooses the fields, and `answer=False` leaves that one out. `sample` draws so many
        rows, the same for the same `seed`. `on_columns` gets the type of each column before the
        first piece, and `on_progress` gets the rows so far and in all.
        """
        query = as_query(solvable=solvable, format=format, partial=partial, answer=answer, **chosen)
        if columns is not None:
            query["columns"] = ",".join(columns)
        with self._http.stream("GET", puzzle_path(puzzle, "/export"), params=query) as response:
            if on_columns:
                on_columns(dict(c.split("=") for c in response.headers["X-Columns"].split(",")))
            yield from streams.export_lines(response, on_progress)

    def _look_up(self, path: str, part: list[dict[str, int]], start: int) -> list[Result | None]:
        """A part that the server finds too large, in instances, cells or bytes, is halved."""
        try:
            found = self._http.fetch(resources.Lookups, "POST", path, json={"instances": part})
            return [item.result for item in found.items]
        except ApiError as error:
            too_many = (error.code, error.field) == (LimitExceeded.code, "instances")
            if len(part) < 2 or not (too_many or error.status == 413):
                # Name the instance at fault by its place in the caller's list.
                place = r"(?<=^Item )\d+(?= of instances)"
                error.args = (re.sub(place, lambda n: str(start + int(n[0])), str(error)),)
                raise
        half = len(part) // 2
        first = self._look_up(path, part[:half], start)
        return first + self._look_up(path, part[half:], start + half)

    def _pages(self, model: type[AnyPage], path: str, query: dict[str, Any]) -> Iterator[AnyPage]:
        page = self._http.fetch(model, "GET", path, params=query)
        yield page
        while page.next_cursor is not None:
            page = self._http.fetch(model, "GET", path, params=query | {"cursor": page.next_cursor})
            yield page

    def _download(self, path: str, **query: Any) -> Iterator[bytes]:
        with self._http.stream("GET", path, params=query) as response:
            yield from response.iter_bytes()

    def _upload(self, path: str, file: IO[bytes], query: dict[str, Any]) -> Job:
        body = queries.FileBody(file)
        length = {"Content-Length": str(body.size)}  # The server can refuse a large one at once.
        return self._create(path, length, params=query, content=body)

    def _create(self, path: str, headers: dict[str, str] | None = None, **request: Any) -> Job:
        # With a key, a repeat makes no second job.
        headers = {"Idempotency-Key": str(uuid.uuid4()), **(headers or {})}
        return self._http.fetch(Job, "POST", path, headers=headers, **request)
