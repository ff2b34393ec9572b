"""Rows as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as arrow
from pyarrow import json, parquet

from db.results.rows import ANSWER, Rows, answer_lengths
from gridproof.engine.batch import Batch, Indices, Numbers
from services.export.text import json_lines

#: A row group is closed once it has this many numbers. No piece of rows should have many more.
GROUP_NUMBERS = 2**21
_NUMBERS_PER_ROW = 16  # what the other columns count for

_TYPES = {
    "solvable": arrow.bool_(),
    ANSWER: arrow.list_(arrow.int64()),
    "solutions": arrow.int64(),
    "verified_at": arrow.timestamp("us", "UTC"),
    **dict.fromkeys(("certificate", "explanation", "method", "job"), arrow.string()),
}


def write(pieces: Iterable[Rows], file: IO[bytes]) -> None:
    sink, writer = _DetachableFile(file), None
    with ExitStack() as opened:
        try:
            for table in map(_table, _row_groups(pieces)):
                writer = writer or opened.enter_context(
                    parquet.ParquetWriter(sink, table.schema, compression="zstd")
                )
                writer.write_table(table)
        except BaseException:
            sink.detached = True  # closing writes the footer, which would make the file look whole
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
        numbers += int(answer_lengths(rows.answers).sum()) if rows.answers else 0
        if numbers >= GROUP_NUMBERS:
            yield group
            group, numbers = [], 0
    if group:
        yield group


def _table(group: list[Rows]) -> arrow.Table:
    """`arrow.array` would import pandas wherever that is installed, at a cost of 50 MB.

    So the answers are handed over as buffers, and the short columns as JSON.
    """
    names = list(group[0].columns)
    schema = arrow.schema([(name, _TYPES.get(name, arrow.int32())) for name in names])
    columns = {}
    if names != [ANSWER]:
        text = b"".join(piece for rows in group for piece in json_lines(_short_columns(rows)))
        read = json.ReadOptions(use_threads=False, block_size=len(text))
        parse = json.ParseOptions(explicit_schema=schema)
        table = json.read_json(arrow.BufferReader(text), read, parse)
        columns = dict(zip(names, table.columns, strict=True))
    if ANSWER in names:
        columns[ANSWER] = _answers([rows.answers for rows in group if rows.answers])
    return arrow.Table.from_arrays([columns[name] for name in names], schema=schema)


def _short_columns(rows: Rows) -> Rows:
    columns = {name: values for name, values in rows.columns.items() if name != ANSWER}
    if "certificate" in columns:  # its fields vary, so it is kept as JSON text
        texts = (c if c is None else orjson.dumps(c).decode() for c in columns["certificate"])
        columns["certificate"] = list(texts)
    return Rows(rows.count, columns, None)


def _answers(batches: list[Batch]) -> arrow.Array:
    lengths = np.concatenate([[0], *map(answer_lengths, batches)])
    offsets = lengths.cumsum(dtype=np.int32)
    numbers, row = np.empty(offsets[-1], np.int64), 0
    for batch in batches:
        _interleave(batch, numbers[offsets[row] : offsets[row + len(batch)]])
        row += len(batch)
    return arrow.ListArray.from_arrays(_view(offsets), _view(numbers))


def _interleave(batch: Batch, flat: Indices) -> None:
    """Write the batch's answers into `flat`, one after another."""
    lengths = batch.lengths
    if not 0 < lengths.min() == lengths.max():
        np.concatenate([batch.answer(i) for i in range(len(batch))], out=flat)
        return
    strands = batch.numbers.reshape(len(lengths), -1)
    for slot, picks in enumerate(batch.picks):
        flat[slot :: batch.width] = strands[picks].ravel()


def _view(numbers: Numbers) -> arrow.Array:
    kind = arrow.from_numpy_dtype(numbers.dtype)
    return arrow.Array.from_buffers(kind, len(numbers), [None, arrow.py_buffer(numbers)])
