"""Hand large replies to clients at their own pace, without keeping many of them in memory.

One answer can be 8 MB. Written at once, it would stay in the connection's buffer for as long as
its client takes to read it.
"""

import asyncio
import io
import tempfile
from contextlib import suppress
from typing import IO, NamedTuple

from starlette.types import Send

LARGE_BYTES = 2**18
_MEMORY_BYTES = 16 * 2**20
_STALL_SECONDS = 60


class Parked(NamedTuple):
    file: IO[bytes]
    memory: int


class Replies:
    def __init__(self) -> None:
        self._memory = 0

    def park(self, body: bytes) -> Parked:
        """In memory while there is room, and otherwise in a temporary file."""
        if self._memory + len(body) <= _MEMORY_BYTES:
            self._memory += len(body)
            return Parked(io.BytesIO(body), len(body))
        file = tempfile.TemporaryFile()  # noqa: SIM115 - `deliver` closes it
        file.write(body)
        file.seek(0)
        return Parked(file, 0)

    async def deliver(self, parked: Parked, send: Send) -> None:
        """A client that has stopped reading is cut off, by leaving its reply unfinished."""
        try:
            with parked.file, suppress(TimeoutError):
                while piece := parked.file.read(LARGE_BYTES):
                    async with asyncio.timeout(_STALL_SECONDS):
                        await send({"type": "http.response.body", "body": piece, "more_body": True})
                await send({"type": "http.response.body"})
        finally:
            self._memory -= parked.memory
