"""Send an export so that a slow or vanished reader costs almost no memory.

The body is made in turns, of which only one runs at a time. A turn writes a few megabytes to a
temporary file and lets go of everything else, and the reader is served from that file.
"""

import asyncio
import re
import tempfile
import zlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import zstandard

from gridproof.errors import GridproofError
from services.api.errors import from_error
from services.api.route import CHUNK_BYTES, BreakOff
from services.export import text
from services.export.rows import Export

_PIECE_ROWS, _PIECE_NUMBERS = 2**13, 2**20
_TURN_PIECES, _TURN_BYTES, _TURN_NUMBERS = 2000, 2**22, 2**24
# Always the same thread, because the allocator keeps what each thread has once needed.
_turns = ThreadPoolExecutor(1, "export")

_SMALL_WINDOW = zstandard.ZstdCompressionParameters.from_level(1, window_log=17)
_COMPRESSORS: dict[str, Callable[[], Any]] = {  # the best first
    "zstd": lambda: zstandard.ZstdCompressor(compression_params=_SMALL_WINDOW).compressobj(),
    "gzip": lambda: zlib.compressobj(1, wbits=31),
}


def encoding_for(accepted: str) -> str | None:
    """The best of our encodings that an Accept-Encoding header does not rule out."""
    offers = (part.partition(";") for part in accepted.lower().replace(" ", "").split(","))
    allowed = {name: not re.fullmatch(r"q=0(\.0*)?", weight) for name, _, weight in offers}
    allowed.setdefault("gzip", allowed.get("*", False))
    return next(filter(allowed.get, _COMPRESSORS), None)


async def spool_file() -> AsyncIterator[IO[bytes]]:
    """As a dependency, the file is closed with the request, however that ends."""
    with tempfile.TemporaryFile() as file:
        yield file


async def body_of(
    export: Export, text_format: text.TextFormat, encoding: str | None, spool: IO[bytes]
) -> AsyncIterator[bytes]:
    """If the export fails, the body's last line is a problem and the connection is broken off."""
    compressor = _COMPRESSORS[encoding]() if encoding else None

    def write(lines: bytes) -> None:
        spool.write(compressor.compress(lines) if compressor else lines)

    write(text.header(export.columns, text_format))
    loop, goes_on, has_failed = asyncio.get_running_loop(), True, False
    while goes_on:
        try:
            goes_on = await loop.run_in_executor(_turns, _take_turn, export, text_format, write)
        except GridproofError as error:
            write(bytes(from_error(error).body) + b"\n")
            goes_on, has_failed = False, True
        if compressor and not goes_on:
            spool.write(compressor.flush())
        spool.truncate()  # The turn before may have been longer.
        spool.seek(0)
        while chunk := spool.read(CHUNK_BYTES):
            yield chunk
        spool.seek(0)
    if has_failed:
        raise BreakOff


def _take_turn(
    export: Export, text_format: text.TextFormat, write: Callable[[bytes], None]
) -> bool:
    """Write the next rows, and return whether more may follow.

    A turn is short in work as well as in bytes, because other exports wait for theirs.
    """
    size, enough_work = 0, export.reader.decoded + _TURN_NUMBERS
    for pieces, rows in enumerate(export.rows(_PIECE_ROWS, _PIECE_NUMBERS)):
        for lines in text.lines(rows, text_format):
            size += len(lines)
            write(lines)
        if pieces >= _TURN_PIECES or size >= _TURN_BYTES or export.reader.decoded >= enough_work:
            return True
    return False
