"""Rows as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as arrow
from pyarrow import parquet
from pydantic_core import from_json, to_json

from db.results.listing import grouped
from gridproof.errors import InvalidInput
from services.export.rows import ANSWER, Columns, ColumnType, Rows

_GROUP_BYTES = 2**24  # A row group is closed once it is this large.
_LIST_START = b'"answer":['

_TYPES = {
    "integer": arrow.int64(),
    "text": arrow.string(),
    "boolean": arrow.bool_(),
    "list": arrow.list_(arrow.int64()),
    "json": arrow.string(),  # Its fields vary.
    "time": arrow.timestamp("us", "UTC"),
}


def encode(columns: Columns, pieces: Iterable[Rows | bytes]) -> Iterator[bytes]:
    """From rows, or from a server's JSON Lines in pieces of whole lines.

    The footer makes a file look whole, so it comes only if no piece fails.
    """
    tables, written = (_table(columns, piece) for piece in pieces), io.BytesIO()
    schema = arrow.schema({name: _TYPES[kind] for name, kind in columns.items()})
    with parquet.ParquetWriter(written, schema, compression="zstd") as writer:
        for group in grouped(tables, attrgetter("nbytes"), _GROUP_BYTES):
            writer.write_table(arrow.concat_tables(group))
            yield written.getvalue()
            written.truncate(written.seek(0))
    yield written.getvalue()


def _table(columns: Columns, piece: Rows | bytes) -> arrow.Table:
    rows = _parsed(columns, piece.splitlines()) if isinstance(piece, bytes) else piece
    return arrow.table({name: _column(name, kind, rows[name]) for name, kind in columns.items()})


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


def _column(name: str, kind: ColumnType, values: list[Any]) -> arrow.Array:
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
