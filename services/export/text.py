"""Rows as JSON Lines and as CSV."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic_core import to_json

from gridproof.engine.batch import Batch
from gridproof.reading.text import inert
from services.export.rows import Columns, Rows

TextFormat: TypeAlias = Literal["jsonl", "csv"]

_PIECE_BYTES = 2**16  # The allocator takes larger buffers from the kernel each time.
_MAX_TABLED = 10_000
#: Text without these, such as `-4 -2` or `+--+`, can call nothing in a spreadsheet.
_FORMULA_SIGNS = re.compile(r"[=@]|[^\W\d]")


def header(columns: Columns, text_format: TextFormat) -> bytes:
    return ",".join(columns).encode() + b"\n" if text_format == "csv" else b""


def lines(rows: Rows, text_format: TextFormat) -> Iterator[bytes]:
    """Pieces of whole lines. Written out, a block's answers can be hundreds of megabytes."""
    slots = {n: b"[%b]" if isinstance(v, Batch) else b"%b" for n, v in rows.values.items()}
    if text_format == "jsonl":
        fields = b",".join(b"%b:%b" % (to_json(name), slot) for name, slot in slots.items())
        return _filled(b"{%b}\n" % fields, rows, to_json)
    # A line with one empty cell would be blank, and readers skip those.
    empty = b"" if len(slots) > 1 else b'""'
    fields = b",".join(slots.values()).replace(b"[%b]", b'"[%b]"')
    return _filled(fields + b"\n", rows, lambda value: _csv(value) or empty)


def _filled(template: bytes, rows: Rows, cell: Callable[[Any], bytes]) -> Iterator[bytes]:
    columns, longest = list[Iterable[bytes]](), 1
    for values in rows.values.values():
        if isinstance(values, Batch):
            columns.append(_answers(values))
            longest += int(values.lengths.max()) * values.width
        elif type(values[0]) in (int, bool) and None not in values:
            columns.append(to_json(values)[1:-1].split(b","))
        else:
            columns.append(map(cell, values))
    filled = map(template.__mod__, zip(*columns, strict=True))
    while piece := b"".join(islice(filled, 1 + _PIECE_BYTES // (4 * longest))):
        yield piece


def _csv(value: Any) -> bytes:
    if isinstance(value, str):
        text = (inert(value) if _FORMULA_SIGNS.search(value) else value).encode()
    elif isinstance(value, dict):
        text = to_json(value)
    elif isinstance(value, datetime):
        return to_json(value)[1:-1]
    else:
        return b"" if value is None else to_json(value)
    return b'"%b"' % text.replace(b'"', b'""')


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
