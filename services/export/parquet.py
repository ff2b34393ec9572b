"""Rows as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Iterable
from datetime import datetime
from typing import IO, Any

import numpy as np
import pyarrow as arrow
from pyarrow import parquet
from pydantic_core import from_json, to_json

from db.results.listing import grouped
from gridproof.errors import InvalidInput
from services.export.rows import ANSWER, Columns, ColumnType, Rows

_GROUP_NUMBERS = 2**21  # A row group is closed once it is this large.
_NUMBERS_PER_CELL = 4  # Until it is written, any other value is a Python object.
_LIST_START = b'"answer":['

_TYPES = {
    "integer": arrow.int64(),
    "text": arrow.string(),
    "boolean": arrow.bool_(),
    "list": arrow.list_(arrow.int64()),
    "json": arrow.string(),  # Its fields vary.
    "time": arrow.timestamp("us", "UTC"),
}


def write(columns: Columns, pieces: Iterable[Rows], file: IO[bytes]) -> None:
    schema = arrow.schema({name: _TYPES[kind] for name, kind in columns.items()})
    sink = _DetachableFile(file)
    with parquet.ParquetWriter(sink, schema, compression="zstd") as writer:
        try:
            for group in grouped(pieces, _size, _GROUP_NUMBERS):
                arrays = {name: _column(name, kind, group) for name, kind in columns.items()}
                writer.write_table(arrow.table(arrays))
        except BaseException:
            sink.detached = True  # Closing writes the footer, which would make the file look whole.
            raise


def write_lines(columns: Columns, pieces: Iterable[bytes], file: IO[bytes]) -> None:
    """From a server's JSON Lines, in pieces of whole lines."""
    write(columns, (_parsed(columns, piece.splitlines()) for piece in pieces), file)


def _parsed(columns: Columns, lines: list[bytes]) -> Rows:
    """Lists of numbers are cut out first, since NumPy reads them faster than any JSON parser."""
    answers: list[Any] = []
    if columns.get(ANSWER) == "list":
        # A certificate may have a field of the same name, so search from the answer's side of it.
        is_last = [name for name in columns if name in (ANSWER, "certificate")][-1] == ANSWER
        for n, line in enumerate(lines):
            start = (line.rindex if is_last else line.index)(_LIST_START) + len(_LIST_START)
            stop = line.index(b"]", start)
            answers.append(np.fromstring(line[start:stop], np.int64, sep=","))
            lines[n] = line[:start] + line[stop:]
    records = list(map(from_json, lines))
    rows = {name: [record[name] for record in records] for name in columns}
    for name, kind in columns.items():
        if kind == "list":
            rows[name] = answers
        elif kind == "time":
            rows[name] = list(map(datetime.fromisoformat, rows[name]))
    return rows


class _DetachableFile(io.RawIOBase):
    detached = False

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data) if self.detached else self._file.write(data)


def _size(rows: Rows) -> int:
    """About how many numbers these rows hold. A character counts as one."""
    values = (value for column in rows.values() for value in column)
    return sum(len(v) if isinstance(v, (str, np.ndarray)) else _NUMBERS_PER_CELL for v in values)


def _column(name: str, kind: ColumnType, group: list[Rows]) -> arrow.Array:
    values = [value for rows in group for value in rows[name]]
    if kind == "list":
        offsets = np.cumsum([0, *map(len, values)], dtype=np.int32)
        return arrow.ListArray.from_arrays(offsets, np.concatenate(values, dtype=np.int64))
    if kind == "json":
        values = [value if value is None else to_json(value).decode() for value in values]
    try:
        return arrow.array(values, _TYPES[kind])
    except OverflowError:
        message = f"The column {name} has a number past 64 bits. Export it as CSV."
        raise InvalidInput(message, field="columns") from None
