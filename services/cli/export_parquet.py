"""Write the server's JSON Lines as Parquet. Only this module needs pyarrow."""

import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as arrow
from pyarrow import json, parquet

from gridproof.engine.batch import Numbers

_ROW_GROUP_BYTES = 4 * 2**20
_TYPES = {"solvable": arrow.bool_(), "answer": arrow.list_(arrow.int64())}


def write(columns: list[str], pieces: Iterator[bytes], file: IO[bytes]) -> None:
    schema = arrow.schema([(name, _TYPES.get(name, arrow.int32())) for name in columns])
    sink = _DetachableFile(file)
    with parquet.ParquetWriter(sink, schema, compression="zstd") as table:
        try:
            for lines in _row_groups(pieces):
                table.write_table(_table(lines, schema))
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


def _row_groups(pieces: Iterator[bytes]) -> Iterator[list[bytes]]:
    lines: list[bytes] = []
    size = 0
    for piece in pieces:
        lines += piece.splitlines()
        size += len(piece)
        if size >= _ROW_GROUP_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _table(lines: list[bytes], schema: arrow.Schema) -> arrow.Table:
    """NumPy parses the answers, four times as fast as Arrow's JSON reader, which gets the rest."""
    heads, answers = bytearray(), []
    for line in lines:
        head, _, answer = line.partition(b',"answer":[')
        heads += head + b"}\n"
        answers.append(np.fromstring(answer.removesuffix(b"]}"), np.int64, sep=","))
    read, parse = json.ReadOptions(use_threads=False), json.ParseOptions(explicit_schema=schema)
    table = json.read_json(arrow.BufferReader(heads), read, parse)

    offsets = np.cumsum([0, *map(len, answers)], dtype=np.int32)
    lists = arrow.ListArray.from_arrays(_view(offsets), _view(np.concatenate(answers)))
    return table.drop_columns("answer").append_column("answer", lists)


def _view(numbers: Numbers) -> arrow.Array:
    """`arrow.array` would import pandas wherever that is installed, at a cost of 50 MB."""
    kind = arrow.from_numpy_dtype(numbers.dtype)
    return arrow.Array.from_buffers(kind, len(numbers), [None, arrow.py_buffer(numbers)])
