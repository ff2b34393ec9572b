"""Fetch many results: lookups of any length, listings and exports."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import httpx

from gridproof.client.transport import Transport, bad_response, refusal
from gridproof.errors import ApiError, LimitExceeded
from gridproof.schemas.resources import Lookups, Result, ResultPage, ResultSummary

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


def look_up(http: Transport, path: str, instances: Sequence[dict[str, int]]) -> list[Result | None]:
    """A part that the server finds too large, in instances, cells or bytes, is halved."""

    def part(start: int, stop: int) -> list[Result | None]:
        try:
            found = http.fetch(Lookups, "POST", path, json={"instances": instances[start:stop]})
        except ApiError as error:
            too_many = (error.code, error.field) == (LimitExceeded.code, "instances")
            if stop - start < 2 or not (too_many or error.status == 413):
                raise _renumbered(error, start) from None
        else:
            return [item.result for item in found.items]
        middle = (start + stop) // 2
        return part(start, middle) + part(middle, stop)

    starts = range(0, len(instances) or 1, _USUAL_MAX_BATCH)
    parts = (part(start, min(start + _USUAL_MAX_BATCH, len(instances))) for start in starts)
    return [result for results in parts for result in results]


def _renumbered(error: ApiError, start: int) -> ApiError:
    """Name the instance at fault by its place in the caller's list."""
    place = r"(?<=^Item )\d+(?= of instances)"
    error.args = (re.sub(place, lambda n: str(start + int(n[0])), str(error)),)
    return error


def export_lines(
    response: httpx.Response, on_progress: Callable[[int, int], object] | None = None
) -> Iterator[bytes]:
    if not (total := response.headers.get("X-Total-Count", "")).isdecimal():
        raise bad_response("it has no X-Total-Count")
    done = 0
    for lines in _whole_lines(response):
        done += lines.count(b"\n")
        yield lines
        if on_progress:
            on_progress(min(done, int(total)), int(total))  # CSV has more lines than rows.
    if done < int(total):  # A proxy may pass off a broken stream as a whole one.
        raise ApiError(
            f"The export ended after {done:,} of {int(total):,} rows.", code="incomplete"
        )


def _whole_lines(response: httpx.Response) -> Iterator[bytes]:
    """An export that fails on the way ends with a line that says why, which is raised."""
    begun: list[bytes] = []
    for piece in response.iter_bytes():
        if end := piece.rfind(b"\n") + 1:
            lines = b"".join([*begun, piece[:end]])
            last = lines[lines.rfind(b"\n", 0, -1) + 1 :]
            if re.match(rb'\{"type": ?"', last):
                raise refusal(httpx.Response(500, content=last))
            yield lines
            begun.clear()
        begun.append(piece[end:])
