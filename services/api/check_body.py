"""Read a large check request in little memory.

`json.loads` would make up to 400 MB of objects from 16 MB of `[[], [], …]`.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, TypeAlias

import ijson
from anyio import to_thread
from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from gridproof.errors import InvalidInput, LimitExceeded

Events: TypeAlias = Iterator[tuple[str, Any]]

_SMALL_BYTES = 2**18
_OTHER_EVENTS = 1000
_NESTING = {"start_array": 1, "start_map": 1, "end_array": -1, "end_map": -1}


class CheckRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle, turn = super().get_route_handler(), asyncio.Lock()

        async def handle_streamed(request: Request) -> Response:
            request = _CheckRequest(request.scope, request.receive)
            is_large = len(await request.body()) > _SMALL_BYTES
            async with turn if is_large else nullcontext():  # one large answer in memory at a time
                return await handle(request)

        return handle_streamed


class _CheckRequest(Request):
    async def json(self) -> Any:
        if len(body := await self.body()) <= _SMALL_BYTES:
            return await super().json()
        try:
            return await to_thread.run_sync(parse, body)
        except InvalidInput as error:
            raise HTTPException(422) from error  # the one error that FastAPI lets through here


def parse(body: bytes) -> Any:
    """The JSON value, with the list in `answer` flat and cut off at its first bad item."""
    # Without use_float, ijson 3 ends the process on an integer too long for Python to convert.
    unmarked = body.removeprefix(b"\xef\xbb\xbf")
    events = ijson.basic_parse(unmarked, buf_size=_SMALL_BYTES, use_float=True)
    builder, depth, key = ijson.ObjectBuilder(), 0, None
    try:
        for count, (event, value) in enumerate(events):
            if count > _OTHER_EVENTS:
                raise LimitExceeded("The body holds too many values outside the list in answer.")
            if (event, depth, key) == ("start_array", 1, "answer"):
                event, value = "answer", _answer(events)
            builder.event(event, value)
            depth, key = depth + _NESTING.get(event, 0), value if event == "map_key" else None
    except (ijson.JSONError, UnicodeError) as error:
        raise InvalidInput("The body is not valid JSON, or has a number past 64 bits.") from error
    return builder.value


def _answer(events: Events) -> list[Any]:
    """Read a list of integers or of pairs, just after its opening bracket."""
    shared = lru_cache(2**16)(int)  # one object for each number, however often it occurs
    numbers: list[Any] = []
    depth, pair_start, in_pairs = 1, 0, False
    for event, value in events:
        if type(value) is int and depth == 1 + in_pairs:
            numbers.append(shared(value))
            continue
        depth += _NESTING.get(event, 0)
        if depth == 0:
            return numbers
        if (event, depth) == ("start_array", 2) and (in_pairs or not numbers):
            pair_start, in_pairs = len(numbers), True
        elif (event, depth, len(numbers)) != ("end_array", 1, pair_start + 2):
            is_scalar = event not in _NESTING and type(value) is not int
            numbers.append(value if is_scalar else {} if event == "start_map" else [])
            break
    while depth:
        depth += _NESTING.get(next(events)[0], 0)
    return numbers
