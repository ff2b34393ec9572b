"""Limits on request bodies: on their size, and on what they grow into when they are parsed.

Parsed, `{},` takes 25 times its three bytes. So a JSON body is first taken in whole, into a
temporary file if it is large, and then waits until there is room to parse it.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import IO

from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from db.errors import StoreFull
from gridproof.errors import InvalidInput, LimitExceeded
from gridproof.settings import Settings

_SETTING_BY_BODY = {"upload": "max_upload_bytes", "source": "max_source_bytes"}
_SPOOL_BYTES = 2**16
_GROWTH = 25
# A large body takes more than half of the room. It runs beside small ones, but no other large one.
_ROOM_BYTES = 32 * 2**20
_LARGEST_SHARE = 24 * 2**20
_SPARE_VALUES = 5000  # labels may be full of commas
_VALUES_PER_INSTANCE = 10
# One emoji makes Python spend four bytes on every character. Only lists of numbers need be longer.
_WIDE_BYTES = 2**20


class BodyTooLarge(InvalidInput):
    code = "body_too_large"


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._room, self._room_freed = _ROOM_BYTES, asyncio.Event()

    @asynccontextmanager
    async def received(
        self, scope: Scope, receive: Receive
    ) -> AsyncIterator[AbstractAsyncContextManager[Receive]]:
        """Take the body in. Entering what this yields waits for room, and gives it to the route."""
        endpoint = scope["match"].endpoint
        setting = _SETTING_BY_BODY.get(endpoint.rule.body, "max_body_bytes")
        receive = self._counting(scope, receive, setting)
        if not endpoint.takes_json:
            yield nullcontext(receive)  # a file goes to disk piece by piece, and is not parsed here
            return
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as file:
            await self._spool(Request(scope, receive), file)
            yield self._in_memory(file, receive)

    def _counting(self, scope: Scope, receive: Receive, setting: str) -> Receive:
        limit, received = getattr(self._settings, setting), 0

        def require_at_most(size: int) -> None:
            if size > limit:
                name = f"GRIDPROOF_{setting.upper()}"
                raise BodyTooLarge(f"The body is past the limit of {limit:,} bytes ({name}).")

        async def receive_counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            require_at_most(received)
            return message

        require_at_most(int(scope["header_values"].get(b"content-length", 0)))
        return receive_counting

    async def _spool(self, request: Request, file: IO[bytes]) -> None:
        """A body with too many values is still read to its end, so that its sender hears why."""
        endpoint, max_batch = request.scope["match"].endpoint, self._settings.max_batch
        values, limit = 0, _SPARE_VALUES + _VALUES_PER_INSTANCE * max_batch
        may_be_wide = False
        async for piece in request.stream():
            if endpoint.rule.body == "json":
                values += sum(map(piece.count, b",[{"))  # every value but one follows one of these
                may_be_wide = may_be_wide or not piece.isascii() or b"\\" in piece
            if values <= limit:
                _write(file, piece)
        if values > limit and endpoint.route.endswith("/answers"):
            raise LimitExceeded(
                f"The body holds too much for the limit of {max_batch:,} instances per call "
                "(GRIDPROOF_MAX_BATCH).",
                field="instances",
            )
        if values > limit:
            raise LimitExceeded(f"The body is past the limit of {limit:,} JSON values.")
        if may_be_wide and file.tell() > _WIDE_BYTES:
            raise LimitExceeded(f"The body's text is past the limit of {_WIDE_BYTES:,} bytes.")

    @asynccontextmanager
    async def _in_memory(self, file: IO[bytes], receive: Receive) -> AsyncIterator[Receive]:
        share = min(_GROWTH * file.tell(), _LARGEST_SHARE)
        while share > self._room:
            self._room_freed.clear()
            await self._room_freed.wait()

        async def receive_spooled() -> Message:
            if file.closed:
                return await receive()
            with file:
                file.seek(0)
                return {"type": "http.request", "body": file.read()}

        self._room -= share
        try:
            yield receive_spooled
        finally:
            self._room += share
            self._room_freed.set()


def _write(file: IO[bytes], piece: bytes) -> None:
    try:
        file.write(piece)
    except OSError as error:
        raise StoreFull(f"The temporary folder cannot take the body: {error.strerror}.") from None
