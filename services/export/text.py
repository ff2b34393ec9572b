"""Rows as JSON Lines and as CSV."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from db.results.rows import ANSWER, Rows
from gridproof.engine.batch import Batch
from gridproof.grading.results import inert

_PIECE_BYTES = 2**16  # the allocator takes larger buffers from the kernel each time
_MAX_TABLED = 10_000


def json_lines(rows: Rows) -> Iterator[bytes]:
    fields = (
        b"%b:%b" % (_json(name), b"[%b]" if name == ANSWER else b"%b") for name in rows.columns
    )
    return _lines(b"{%b}\n" % b",".join(fields), rows, _json)


def csv_header(rows: Rows) -> bytes:
    return ",".join(rows.columns).encode() + b"\n"


def csv_lines(rows: Rows) -> Iterator[bytes]:
    fields = (b'"[%b]"' if name == ANSWER else b"%b" for name in rows.columns)
    # A line with one empty cell would be blank, and readers skip those.
    empty = b"" if len(rows.columns) > 1 else b'""'
    return _lines(b",".join(fields) + b"\n", rows, lambda value: _csv(value) or empty)


def _lines(template: bytes, rows: Rows, cell: Callable[[Any], bytes]) -> Iterator[bytes]:
    """Pieces of whole lines. Written out, a block's answers can be hundreds of megabytes."""
    columns = [
        _answers(rows.answers) if name == ANSWER and rows.answers else _cells(values, cell)
        for name, values in rows.columns.items()
    ]
    lines = map(template.__mod__, zip(*columns, strict=True))
    longest = 1 + (int(rows.answers.lengths.max()) * rows.answers.width if rows.answers else 0)
    while piece := b"".join(islice(lines, 1 + _PIECE_BYTES // (4 * longest))):
        yield piece


def _cells(values: list[Any], cell: Callable[[Any], bytes]) -> Iterable[bytes]:
    if type(values[0]) in (int, bool) and None not in values:  # a list of these splits at commas
        return orjson.dumps(values)[1:-1].split(b",")
    return map(cell, values)


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z)


def _csv(value: Any) -> bytes:
    if isinstance(value, str | dict):
        text = inert(value).encode() if isinstance(value, str) else _json(value)
        return b'"%b"' % text.replace(b'"', b'""')
    if isinstance(value, datetime):
        return _json(value)[1:-1]
    return b"" if value is None else _json(value)


def _answers(batch: Batch) -> Iterator[bytes]:
    """The numbers of each answer, between commas."""
    lengths, used = batch.lengths, len(np.unique(batch.picks))
    if (
        2 * used <= batch.picks.size
        and 0 < lengths.min() == lengths.max()
        and 0 <= batch.numbers.min() <= batch.numbers.max() < _MAX_TABLED
    ):
        return _from_shared_strands(batch)
    numbers = map(batch.answer, range(len(batch)))
    return (orjson.dumps(each, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] for each in numbers)


def _from_shared_strands(batch: Batch) -> Iterator[bytes]:
    """Format each strand once, which is three times as fast as formatting each answer.

    Every number gets a cell of one width, padded with zero bytes, and a strand's text leaves the
    cells of the other strands zero. So an answer is the OR of its strands, less the zeros.
    """
    strands = batch.numbers.reshape(len(batch.lengths), -1)
    digits = len(str(strands.max()))
    texts = []
    for slot, picks in enumerate(batch.picks):
        used, picked = np.unique(picks, return_inverse=True)
        cells = _cell_table(digits, slot, batch.width).take(strands[used], axis=0)
        texts.append((cells.reshape(len(used), -1), picked))
    (first, first_picked), *others = texts
    step = 1 + _PIECE_BYTES // first.shape[1]
    for start in range(0, len(batch), step):
        padded = first[first_picked[start : start + step]]
        for text, picked in others:
            padded |= text[picked[start : start + step]]
        padded[:, 0] = 0  # the comma before the first number
        for row in padded:
            yield row.tobytes().translate(None, b"\0")


@cache
def _cell_table(digits: int, slot: int, width: int) -> NDArray[np.uint8]:
    """For each number, the text of a move that has it in one slot and nothing in the others."""
    table = np.zeros((10**digits, width), f"S{digits + 1}")
    table[:, slot] = [b",%d" % number for number in range(10**digits)]
    return table.view(np.uint8)
