"""The two replies that arrive line by line: a job's events, and an export."""

import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

import httpx

from gridproof.client.queries import job_path
from gridproof.client.transport import Transport, bad_response, is_transient, parse, refusal
from gridproof.errors import ApiError
from gridproof.schemas.resources import Job

_PAUSE_SECONDS = 0.1
_SILENCE_SECONDS = 20  # This is longer than any server's pause between keep-alives.
_SHORTEST_TIMEOUT = 0.5


def follow(http: Transport, job_id: str, deadline: float) -> Generator[Job, None, None]:
    """Yield the job at every sign of life from the server, until `deadline` on the monotonic clock.

    Whenever the event stream breaks, this asks for the job and then listens again. No outage ends
    it once the server has answered. Until then, the address may be wrong.
    """
    patient_until = time.monotonic() + http.retry_seconds
    while True:
        timeout = min(http.timeout, max(deadline - time.monotonic(), _SHORTEST_TIMEOUT))
        try:
            job = http.fetch(Job, "GET", job_path(job_id), patience=0, timeout=timeout)
        except ApiError as error:
            if not is_transient(error) or time.monotonic() > patient_until:
                raise
        else:
            patient_until = float("inf")
            yield job
            with suppress(ApiError):  # If it matters, the next request meets it too.
                yield from _events(http, job, deadline)
        if time.monotonic() >= deadline:
            return
        time.sleep(_PAUSE_SECONDS)


def _events(http: Transport, job: Job, deadline: float) -> Iterator[Job]:
    """A stream's timeout cannot be changed, so it is left when a read could pass the deadline."""
    timeout = min(_SILENCE_SECONDS, (deadline - time.monotonic()) / 2)
    if timeout < _SHORTEST_TIMEOUT:
        return
    with http.stream("GET", job_path(job.id, "/events"), 0, timeout=timeout) as response:
        for lines in _whole_lines(response):
            for event in re.findall(rb"^data:(.*)|^:", lines, re.MULTILINE):
                job = parse(Job, event) if event else job  # A comment is only a keep-alive.
                yield job
            if time.monotonic() + timeout > deadline:
                return


def export_lines(
    response: httpx.Response, on_progress: Callable[[int, int], object] | None
) -> Iterator[bytes]:
    if not (total := response.headers.get("X-Total-Count", "")).isdecimal():
        raise bad_response("it has no X-Total-Count")
    done = 0
    for lines in _whole_lines(response):
        last = lines[lines.rfind(b"\n", 0, -1) + 1 :]
        if re.match(rb'\{"type": ?"', last):  # An export that fails ends with a line that says why.
            raise refusal(httpx.Response(500, content=last))
        done += lines.count(b"\n")
        yield lines
        if on_progress:
            on_progress(min(done, int(total)), int(total))  # CSV has more lines than rows.
    if done < int(total):  # A proxy may pass off a broken stream as a whole one.
        message = f"The export ended after {done:,} of {int(total):,} rows."
        raise ApiError(message, code="incomplete")


def _whole_lines(response: httpx.Response) -> Iterator[bytes]:
    """Pieces that end where a line does. `iter_lines` would also cut at Unicode's separators."""
    begun: list[bytes] = []
    for piece in response.iter_bytes():
        if end := piece.rfind(b"\n") + 1:
            yield b"".join([*begun, piece[:end]])
            begun.clear()
        begun.append(piece[end:])
