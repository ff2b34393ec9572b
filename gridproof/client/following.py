"""Follow a job on its event stream, and by asking for it whenever the stream breaks."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress

from gridproof.client.queries import job_path
from gridproof.client.transport import Transport, is_transient, parse
from gridproof.errors import ApiError
from gridproof.schemas.resources import Job

_PAUSE_SECONDS = 0.1
_SILENCE_SECONDS = 20  # longer than any server's pause between keep-alives
_SHORTEST_TIMEOUT = 0.5


def follow(http: Transport, job_id: str, deadline: float) -> Generator[Job, None, None]:
    """Yield the job at every sign of life from the server, until `deadline` on the monotonic clock.

    No outage ends this once the server has answered. Until then, the address may be wrong.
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
            with suppress(ApiError):  # if it matters, the next request meets it too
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
        for line in _lines(response.iter_bytes()):
            if line.startswith(b"data:"):
                job = parse(Job, line.removeprefix(b"data:"))
            if line.startswith((b"data:", b":")):
                yield job
            if time.monotonic() + timeout > deadline:
                return


def _lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """httpx's `iter_lines` would also split at the Unicode line separators in a job's text."""
    begun = b""
    for piece in pieces:
        *lines, begun = (begun + piece).split(b"\n")
        yield from lines
