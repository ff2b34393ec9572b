"""Rows as JSON Lines and as CSV."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np
import orjson
from pydantic_core import to_json

from db.results.listing import grouped
from gridproof.reading.text import inert
from services.export.rows import Columns, Rows

TextFormat: TypeAlias = Literal["jsonl", "csv"]

_PIECE_BYTES = 2**16  # The allocator takes larger buffers from the kernel each time.
#: It begins as a formula does, but a spreadsheet reads it as the number that it is.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def header(columns: Columns, text_format: TextFormat) -> bytes:
    return ",".join(columns).encode() + b"\n" if text_format == "csv" else b""


def lines(rows: Rows, text_format: TextFormat) -> Iterator[bytes]:
    """Pieces of whole lines."""
    if text_format == "jsonl":
        template = b"{%b}\n" % b",".join(to_json(name) + b":%b" for name in rows)
        columns = [_cells(values, as_json) for values in rows.values()]
    else:
        template = b",".join(b"%b" for _ in rows) + b"\n"
        # A line with one empty cell would be blank, and readers skip those.
        empty = b"" if len(rows) > 1 else b'""'
        columns = [_cells(values, lambda value: _csv(value) or empty) for values in rows.values()]
    filled = map(template.__mod__, zip(*columns, strict=True))
    return map(b"".join, grouped(filled, len, _PIECE_BYTES))


def _cells(values: list[Any], cell: Callable[[Any], bytes]) -> Iterable[bytes]:
    if type(values[0]) in (int, bool) and None not in values:
        return to_json(values)[1:-1].split(b",")  # One call serves for the whole column.
    return map(cell, values)


def as_json(value: Any) -> bytes:
    """orjson writes arrays ten times as fast as pydantic, but refuses integers past 64 bits."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError:
        return to_json(value, fallback=lambda array: array.tolist())


def _csv(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return b'"%b"' % as_json(value)
    if isinstance(value, str):
        text = (value if _NEGATIVE_NUMBER.fullmatch(value) else inert(value)).encode()
    elif isinstance(value, dict):
        text = to_json(value)
    else:
        return b"" if value is None else to_json(value).strip(b'"')  # A time needs no quotes.
    return b'"%b"' % text.replace(b'"', b'""')
