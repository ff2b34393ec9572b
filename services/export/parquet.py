"""Rows as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as arrow
from pyarrow import parquet
from pydantic_core import to_json

from db.results.listing import answer_lengths
from gridproof.engine.batch import Batch
from gridproof.errors import InvalidInput
from services.export.rows import Columns, ColumnType, Rows

_GROUP_NUMBERS = 2**21  # A row group is closed once it has this many numbers.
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
    schema = arrow.schema([(name, _TYPES[kind]) for name, kind in columns.items()])
    sink = _DetachableFile(file)
    with parquet.ParquetWriter(sink, schema, compression="zstd") as writer:
        try:
            for group in _row_groups(pieces):
                arrays = [_column(name, kind, group) for name, kind in columns.items()]
                writer.write_table(arrow.Table.from_arrays(arrays, schema=schema))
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


def _row_groups(pieces: Iterable[Rows]) -> Iterator[list[Rows]]:
    group: list[Rows] = []
    numbers = 0
    for rows in pieces:
        group.append(rows)
        numbers += rows.count * _NUMBERS_PER_ROW
        for values in rows.values.values():
            if isinstance(values, Batch):
                numbers += int(answer_lengths(values).sum())
            else:
                numbers += sum(len(value) for value in values if isinstance(value, str))
        if numbers >= _GROUP_NUMBERS:
            yield group
            group, numbers = [], 0
    if group:
        yield group


def _column(name: str, kind: ColumnType, group: list[Rows]) -> arrow.Array:
    parts: list[Any] = [rows.values[name] for rows in group]
    if kind == "list":
        offsets = np.concatenate([[0], *map(answer_lengths, parts)]).cumsum(dtype=np.int32)
        numbers = np.concatenate(list(map(_flat, parts)), dtype=np.int64)
        return arrow.ListArray.from_arrays(offsets, numbers)
    values = [value for part in parts for value in part]
    if kind == "json":
        values = [value if value is None else to_json(value).decode() for value in values]
    try:
        return arrow.array(values, _TYPES[kind])
    except OverflowError:
        message = f"The column {name} has a number past 64 bits. Export it as CSV."
        raise InvalidInput(message, field="columns") from None


def _flat(batch: Batch) -> Any:
    """The batch's answers, one after another."""
    lengths = batch.lengths
    if not 0 < lengths.min() == lengths.max():
        return np.concatenate([batch.answer(i) for i in range(len(batch))])
    strands = batch.numbers.reshape(len(lengths), -1)
    return np.stack([strands[picks] for picks in batch.picks], axis=-1).ravel()
