"""Send a long body so that a slow or vanished reader costs almost no memory.

The body is made in turns, of which only one runs at a time. A turn writes a few megabytes to a
temporary file and lets go of everything else, and the reader is served from that file.
"""

import asyncio
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Protocol

import zstandard
from starlette.responses import StreamingResponse
from starlette.types import Send

from gridproof.errors import GridproofError
from services.api.errors import from_error
from services.api.route import send_file

_STALL_SECONDS = 600
# Always the same thread, because the allocator keeps what each thread has once needed.
_turns = ThreadPoolExecutor(1, "export")


class _Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...

    def flush(self) -> bytes: ...


_SMALL_WINDOW = zstandard.ZstdCompressionParameters.from_level(1, window_log=16)
_COMPRESSORS: dict[str, Callable[[], _Compressor]] = {  # the best first
    "zstd": lambda: zstandard.ZstdCompressor(compression_params=_SMALL_WINDOW).compressobj(),
    "gzip": lambda: zlib.compressobj(1, wbits=31),
}


def encoding_for(accepted: str) -> str | None:
    """The best of our encodings that an Accept-Encoding header does not rule out."""
    offers = (part.partition(";") for part in accepted.lower().replace(" ", "").split(","))
    allowed = {name: not re.fullmatch(r"q=0(\.0*)?", weight) for name, _, weight in offers}
    allowed.setdefault("gzip", allowed.get("*", False))
    return next(filter(allowed.get, _COMPRESSORS), None)


class SpooledResponse(StreamingResponse):
    """`turn` gives the next pieces of the body, and none at the end.

    If it fails, the body's last line is a problem and the connection is broken off.
    """

    def __init__(
        self,
        turn: Callable[[], Iterator[bytes]],
        media_type: str,
        headers: Mapping[str, str],
        encoding: str | None,
    ) -> None:
        encoded = {"Content-Encoding": encoding} if encoding else {}
        super().__init__((), headers={**headers, **encoded}, media_type=media_type)
        self._turn, self._encoding = turn, encoding

    async def stream_response(self, send: Send) -> None:
        """Starlette cancels this when the reader goes away."""
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        body, loop = _Body(self._turn, self._encoding), asyncio.get_running_loop()
        while not body.is_over:
            with tempfile.TemporaryFile() as spool:
                await loop.run_in_executor(_turns, body.write_turn, spool)
                await send_file(spool, send, _STALL_SECONDS)
        if not body.has_failed:
            await send({"type": "http.response.body", "body": b""})


class _Body:
    def __init__(self, turn: Callable[[], Iterator[bytes]], encoding: str | None) -> None:
        self._turn = turn
        self._compressor = _COMPRESSORS[encoding]() if encoding else None
        self.is_over = self.has_failed = False

    def write_turn(self, spool: IO[bytes]) -> None:
        self.is_over = True
        try:
            for piece in self._turn():
                self.is_over = False
                self._write(piece, spool)
        except GridproofError as error:
            self.is_over = self.has_failed = True
            self._write(bytes(from_error(error).body) + b"\n", spool)
        if self.is_over and self._compressor:
            spool.write(self._compressor.flush())

    def _write(self, piece: bytes, spool: IO[bytes]) -> None:
        spool.write(self._compressor.compress(piece) if self._compressor else piece)
