"""A job's upload and the files that it makes, streamed in and out of the `chunks` table."""

import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

import zstandard
from sqlalchemy import Connection, delete, func, insert, select

from db.connection.database import Database
from db.schema import chunks

_CHUNK_BYTES = 2**20


@contextmanager
def compressed(source: IO[bytes]) -> Iterator[Iterator[bytes]]:
    """Compress all of `source` now, so that the transaction which stores it only has to copy."""
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    source.seek(0)
    with tempfile.TemporaryFile() as spool:
        pieces = iter(lambda: source.read(_CHUNK_BYTES), b"")
        sizes = [spool.write(compressor.compress(piece)) for piece in pieces]
        spool.seek(0)
        yield map(spool.read, sizes)


def put(connection: Connection, job_id: str, file: str, pieces: Iterable[bytes]) -> None:
    for number, data in enumerate(pieces):
        row = {"job_id": job_id, "file": file, "number": number, "data": data}
        connection.execute(insert(chunks), row)


def put_lines(connection: Connection, job_id: str, file: str, first: int, lines: bytes) -> None:
    """Add whole lines to a file. The piece is numbered by its first line, so `lines` can seek."""
    data = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(lines)
    connection.execute(insert(chunks).values(job_id=job_id, file=file, number=first, data=data))


def remove_others(connection: Connection, job_id: str, keep: Collection[str]) -> None:
    connection.execute(delete(chunks).where(chunks.c.job_id == job_id, chunks.c.file.not_in(keep)))


def stream(database: Database, job_id: str, file: str, start: int = 0) -> Iterator[bytes]:
    """No connection is held between pieces, so a slow reader costs nobody else anything."""
    query = select(chunks.c.number, chunks.c.data).filter_by(job_id=job_id, file=file)
    while True:
        following = query.where(chunks.c.number >= start).order_by(chunks.c.number).limit(1)
        with database.read() as connection:
            piece = connection.execute(following).first()
        if piece is None:
            return
        start = piece.number + 1
        yield zstandard.decompress(piece.data)


def lines(database: Database, job_id: str, file: str, start: int) -> Iterator[bytes]:
    """The lines of a file that `put_lines` wrote, from the one numbered `start`."""
    query = select(func.max(chunks.c.number)).filter_by(job_id=job_id, file=file)
    with database.read() as connection:
        first = connection.scalar(query.where(chunks.c.number <= start)) or 0
    pieces = stream(database, job_id, file, first)
    return islice(chain.from_iterable(map(bytes.splitlines, pieces)), start - first, None)
