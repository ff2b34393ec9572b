"""Cut JSON into rows: a list of objects, or objects one after another as in JSON Lines.

The `json` module reads one object at a time, so a fault costs one row and not the whole document.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

from pydantic_core import from_json

from gridproof.errors import excerpt
from gridproof.reading.columns import MAX_COLUMNS, Columns
from gridproof.reading.notation import shared_int
from gridproof.reading.rows import BrokenRow, Row
from gridproof.reading.source import Source

#: Objects are decoded to pairs, in which a repeated key shows.
_Pairs: TypeAlias = tuple[tuple[str, object], ...]

_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=shared_int, strict=False)
_ENCODER = json.JSONEncoder(ensure_ascii=False)
#: Bounding the lists and strings in a row bounds its memory. The longest answer still fits.
_BYTES_PER_LIST = 15

# Separators, comments, and the fence of a Markdown block.
_BETWEEN_ROWS = re.compile(rb"[\s,\x1a\x1e]++|(?://|#|```).*+")
_START_OF_LIST = re.compile(rb"\[\s*+(?:[{\]]|\Z)")
_TRAILING_COMMA = re.compile(r"(?<=[^\s\[{,]),(?=\s*+[}\]])")
_NEXT_LINE = re.compile(b"\n")
# An object after a colon is a value inside a row.
_NEXT_OBJECT = re.compile(rb'[^\s:]\s*+(?=\{\s*+"[^"\n]{1,100}"\s*+:)')
_SPREAD_OVER_LINES = re.compile(rb'\{ *+\n\s*+"')


def read_objects(source: Source, wanted: Columns) -> Iterator[Row]:
    one_per_line = not _SPREAD_OVER_LINES.match(source.skip(_BETWEEN_ROWS))
    list_opened_on = None
    while ahead := source.skip(_BETWEEN_ROWS):
        if ahead.startswith(b"]") if list_opened_on else _START_OF_LIST.match(ahead):
            list_opened_on = None if list_opened_on else source.line
            source.advance(1)
            continue
        line = source.line
        try:
            yield _row(line, _next_object(source), wanted)
        except BrokenRow as fault:
            yield _row(line, _before_fault(ahead), wanted, str(fault))
            source.skip_past(_NEXT_LINE if one_per_line and not list_opened_on else _NEXT_OBJECT)
            if not source.peek(1):
                return  # if a list was open, its end went with the broken row
    if list_opened_on:
        fault_at_end = f"The file ends before the list opened on line {list_opened_on} is closed."
        yield _row(source.line - 1, (), wanted, fault_at_end)


def _next_object(source: Source) -> _Pairs:
    """Decode ever more of the file, until it holds a whole object or a fault."""
    size, lists = 2**8, source.row_bytes // _BYTES_PER_LIST
    while True:
        data = source.peek(size)
        if not data.startswith(b"{"):
            found = excerpt(data.partition(b"\n")[0].decode(errors="ignore"))
            raise BrokenRow(f"Broken JSON: expected an object in {{ }}, but found {found}.")
        crowded = size > lists and re.match(rb'(?:[^\[{"]*+[\[{"]){%d}+' % lists, data)
        text = data[: crowded.end() if crowded else size].decode(errors="ignore")
        try:
            pairs, end = _decode(text)
        except json.JSONDecodeError as error:
            is_cut = error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            if not is_cut or (len(data) < size and not crowded):
                where = excerpt(text[error.pos :].partition("\n")[0])
                raise BrokenRow(
                    f"Broken JSON: {error.msg.removesuffix(' at')} at {where}."
                ) from None
        except RecursionError:
            raise BrokenRow("Broken JSON: too many brackets are left open.") from None
        except ValueError:
            raise BrokenRow("A number has too many digits.") from None
        else:
            source.advance(len(text[:end].encode()))
            return pairs
        if crowded or size == source.row_bytes:
            raise BrokenRow(
                "The row has more lists and strings than any answer needs."
                if crowded
                else source.too_long
            )
        size = min(4 * size, source.row_bytes)


def _decode(text: str) -> tuple[_Pairs, int]:
    try:
        return _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        if not text.startswith((",", "}", "]"), error.pos):
            raise
    return _DECODER.raw_decode(_TRAILING_COMMA.sub(" ", text))


def _before_fault(beginning: bytes) -> _Pairs:
    """What can be read of a broken object, which may say whose it is."""
    with suppress(ValueError):
        partial = from_json(beginning, allow_partial=True)
        return tuple(partial.items()) if isinstance(partial, dict) else ()
    return ()


def _row(line: int, pairs: _Pairs, wanted: Columns, fault: str | None = None) -> Row:
    layout = wanted.layout([key for key, _ in pairs[:MAX_COLUMNS]])
    if layout.repeated:
        fault = f"The key {layout.repeated[0]} is given twice, in upper or lower case."
    return Row(line, layout, [_text(value) for _, value in pairs[:MAX_COLUMNS]], fault)


def _text(value: object) -> str:
    """Values become text, so that they go through the same readers as a table's cells."""
    if isinstance(value, str | int):
        return json.dumps(value) if isinstance(value, bool) else str(value)
    return "" if value is None else _ENCODER.encode(value)
