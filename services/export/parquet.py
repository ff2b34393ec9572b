"""Rows as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as arrow
from pyarrow import json, parquet
from pydantic_core import from_json, to_json

from db.results.listing import answer_lengths
from gridproof.engine.batch import Batch
from gridproof.errors import InvalidInput
from services.export.rows import Columns, ColumnType, Rows

Piece = TypeVar("Piece")

_GROUP_NUMBERS, _GROUP_BYTES = 2**21, 2**22  # A row group is closed once it is this large.
_NUMBERS_PER_ROW = 16  # This stands for the other columns.

_TYPES = {
    "integer": arrow.int64(),
    "text": arrow.string(),
    "boolean": arrow.bool_(),
    "list": arrow.list_(arrow.int64()),
    "json": arrow.string(),  # Its fields vary.
    "time": arrow.timestamp("us", "UTC"),
}


def write(columns: Columns, pieces: Iterable[Rows], file: IO[bytes]) -> None:
    def table(group: list[Rows]) -> arrow.Table:
        return arrow.table({name: _column(name, kind, group) for name, kind in columns.items()})

    _write_tables(columns, map(table, _grouped(pieces, _numbers_in, _GROUP_NUMBERS)), file)


def write_lines(columns: Columns, pieces: Iterable[bytes], file: IO[bytes]) -> None:
    """From a server's JSON Lines. Arrow parses long answers far faster than Python does."""
    plain = {name: _TYPES[kind] for name, kind in columns.items() if kind != "json"}
    parsing = json.ParseOptions(arrow.schema(plain), unexpected_field_behavior="ignore")

    def table(group: list[bytes]) -> arrow.Table:
        text = b"".join(group)
        reading = json.ReadOptions(use_threads=False, block_size=len(text))
        parsed = json.read_json(arrow.BufferReader(text), reading, parsing)
        for name in columns.keys() - plain.keys():
            values = [from_json(line)[name] for line in text.splitlines()]
            parsed = parsed.append_column(name, _as_json(values))
        return parsed.select(list(columns))

    _write_tables(columns, map(table, _grouped(pieces, len, _GROUP_BYTES)), file)


def _write_tables(columns: Columns, tables: Iterable[arrow.Table], file: IO[bytes]) -> None:
    schema = arrow.schema({name: _TYPES[kind] for name, kind in columns.items()})
    sink = _DetachableFile(file)
    with parquet.ParquetWriter(sink, schema, compression="zstd") as writer:
        try:
            for table in tables:
                writer.write_table(table)
        except BaseException:
            sink.detached = True  # Closing writes the footer, which would make the file look whole.
            raise


class _DetachableFile(io.RawIOBase):
    detached = False

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data) if self.detached else self._file.write(data)


def _grouped(
    pieces: Iterable[Piece], size_of: Callable[[Piece], int], enough: int
) -> Iterator[list[Piece]]:
    group, size = [], 0
    for piece in pieces:
        group.append(piece)
        if (size := size + size_of(piece)) >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group


def _numbers_in(rows: Rows) -> int:
    numbers = rows.count * _NUMBERS_PER_ROW
    for values in rows.values.values():
        if isinstance(values, Batch):
            numbers += int(answer_lengths(values).sum())
        else:
            numbers += sum(len(value) for value in values if isinstance(value, str))
    return numbers


def _column(name: str, kind: ColumnType, group: list[Rows]) -> arrow.Array:
    parts: list[Any] = [rows.values[name] for rows in group]
    if kind == "list":
        offsets = np.concatenate([[0], *map(answer_lengths, parts)]).cumsum(dtype=np.int32)
        numbers = np.concatenate(list(map(_flat, parts)), dtype=np.int64)
        return arrow.ListArray.from_arrays(offsets, numbers)
    values = [value for part in parts for value in part]
    if kind == "json":
        return _as_json(values)
    try:
        return arrow.array(values, _TYPES[kind])
    except OverflowError:
        message = f"The column {name} has a number past 64 bits. Export it as CSV."
        raise InvalidInput(message, field="columns") from None


def _as_json(values: list[Any]) -> arrow.Array:
    texts = [value if value is None else to_json(value).decode() for value in values]
    return arrow.array(texts, _TYPES["json"])


def _flat(batch: Batch) -> Any:
    """The batch's answers, one after another."""
    lengths = batch.lengths
    if not 0 < lengths.min() == lengths.max():
        return np.concatenate([batch.answer(i) for i in range(len(batch))])
    strands = batch.numbers.reshape(len(lengths), -1)
    return np.stack([strands[picks] for picks in batch.picks], axis=-1).ravel()
