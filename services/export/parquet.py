"""Rows as Parquet. Only this module needs pyarrow."""

import io
import json
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as arrow
from pyarrow import json as arrow_json
from pyarrow import parquet
from pydantic_core import to_json

from db.results.listing import grouped
from gridproof.errors import InvalidInput
from services.export.rows import Columns, ColumnType, Rows

_GROUP_BYTES = 2**24  # A row group is closed once it is this large.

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
    with parquet.ParquetWriter(written, _schema(columns), compression="zstd") as writer:
        for group in grouped(tables, attrgetter("nbytes"), _GROUP_BYTES):
            writer.write_table(arrow.concat_tables(group))
            yield written.getvalue()
            written.truncate(written.seek(0))
    yield written.getvalue()


def _schema(columns: Columns) -> arrow.Schema:
    return arrow.schema({name: _TYPES[kind] for name, kind in columns.items()})


def _table(columns: Columns, piece: Rows | bytes) -> arrow.Table:
    if isinstance(piece, dict):
        return arrow.table({name: _column(name, columns[name], piece[name]) for name in columns})
    typed = _schema({name: kind for name, kind in columns.items() if kind != "json"})
    read = arrow_json.read_json(
        arrow.BufferReader(piece),
        arrow_json.ReadOptions(use_threads=False, block_size=len(piece)),
        arrow_json.ParseOptions(typed, unexpected_field_behavior="ignore"),
    )
    arrays = {name: read[name] for name in typed.names}
    for name in columns.keys() - arrays.keys():  # Arrow cannot read an object as its text.
        values = [json.loads(line)[name] for line in piece.splitlines()]
        arrays[name] = _column(name, "json", values)
    return arrow.table(arrays).select(list(columns))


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
