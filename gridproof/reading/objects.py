"""Cut JSON into rows: a list of objects, or objects one after another as in JSON Lines.

Only a row's own keys are taken apart here. Values stay text, so that an answer goes through the
same reader as in any other file, and a fault costs one row rather than the whole document.
"""

import json
import re
from collections.abc import Iterator

from gridproof.errors import excerpt
from gridproof.reading.notation import decode_narrow
from gridproof.reading.rows import BrokenRow, Columns, Row, too_long
from gridproof.reading.window import Window

#: This also bounds how many unclosed rows can each be followed through the same text.
_MAX_DEPTH = 16
_CLOSERS = {b"{": b"}", b"[": b"]"}

_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_KEY = re.compile(rb"\s*+(%s)\s*+:\s*+" % _STRING)
_SCALAR = re.compile(_STRING + rb'|[^\s,:"{}\[\]]++')
_BRACKET_OR_QUOTE = re.compile(rb'["{}\[\]]')
_COMMA = re.compile(rb"\s*+,")
_END_OF_OBJECT = re.compile(rb"\s*+,?+\s*+}")
# Separators, comments, the fence of a Markdown block, and the byte-order mark of a joined file.
_BETWEEN_ROWS = re.compile(rb"[\s,\x1a\x1e]++|(?://|#|```).*+|\xef\xbb\xbf")
_START_OF_LIST = re.compile(rb"\[\s*+[{\]]")
_WHAT_FOLLOWS = re.compile(rb"\s*+(.{0,80})")

_NEXT_LINE = re.compile(b"\n")
# An object after a colon is a value inside a row.
_NEXT_OBJECT = re.compile(rb'[^\s:]\s*+(?=\{\s*+"[^"\n]{1,100}"\s*+:)')
_SPREAD_OVER_LINES = re.compile(rb'\{ *+\n\s*+"')


def read_objects(window: Window, wanted: Columns) -> Iterator[Row]:
    window.skip(_BETWEEN_ROWS)
    one_per_line = not _SPREAD_OVER_LINES.match(window.data)
    list_opened_on = None
    while window.skip(_BETWEEN_ROWS):
        if list_opened_on is None and _START_OF_LIST.match(window.data):
            list_opened_on = window.line
            window.advance(1)
        elif list_opened_on is not None and window.data.startswith(b"]"):
            list_opened_on = None
            window.advance(1)
        else:
            row = Row(window.line)
            try:
                window.advance(_read_row(window, wanted, row))
            except BrokenRow as fault:
                row.fault = str(fault)
                window.skip_to(_NEXT_LINE if one_per_line and not list_opened_on else _NEXT_OBJECT)
                if not window.data:
                    list_opened_on = None  # its end, if it had one, went with the broken row
            yield row
    if list_opened_on is not None:
        fault_at_end = f"The file ends before the list opened on line {list_opened_on} is closed."
        yield Row(window.line - 1, fault=fault_at_end)


def _read_row(window: Window, wanted: Columns, row: Row) -> int:
    """Fill in the cells of `row`, and return its length."""
    data = window.data
    if not data.startswith(b"{"):
        raise _expected("an object in { }", data, 0)
    position = 1
    while not (end := _END_OF_OBJECT.match(data, position)):
        if position > 1:
            position = _expect(_COMMA, "',' or '}'", data, position).end()
        key = _expect(_KEY, "a key in double quotes, then ':'", data, position)
        position = _end_of_value(window, key.end())
        column = wanted.named(_text(key[1]))
        if column in row.cells:
            raise BrokenRow(f"The key {column} is given twice, in upper or lower case.")
        if column is not None:
            row.cells[column] = _text(data[key.end() : position])
    return end.end()


def _end_of_value(window: Window, position: int) -> int:
    data = window.data
    if not data.startswith(tuple(_CLOSERS), position):
        return _end_of_scalar(window, position)
    awaited: list[bytes] = []
    while mark := _BRACKET_OR_QUOTE.search(data, position):
        position = mark.end()
        if mark[0] == b'"':
            position = _end_of_scalar(window, mark.start())
        elif mark[0] in _CLOSERS:
            awaited.append(_CLOSERS[mark[0]])
            if len(awaited) > _MAX_DEPTH:
                raise BrokenRow(f"Broken JSON: more than {_MAX_DEPTH} brackets are left open.")
        elif mark[0] != (closer := awaited.pop()):
            raise _expected(repr(closer.decode()), data, mark.start())
        elif not awaited:
            return position
    raise BrokenRow(
        too_long(window.size) if window.is_full else "Broken JSON: a bracket is never closed."
    )


def _end_of_scalar(window: Window, position: int) -> int:
    data = window.data
    if scalar := _SCALAR.match(data, position):
        return scalar.end()
    if not data.startswith(b'"', position):
        raise _expected("a value", data, position)
    line_ends = data.find(b"\n", position) >= 0
    raise BrokenRow(
        "Broken JSON: a string is never closed." if line_ends else too_long(window.size)
    )


def _text(value: bytes | bytearray) -> str:
    text = decode_narrow(value)
    if not text.startswith('"'):
        return "" if text == "null" else text
    if "\\" not in text:
        return text[1:-1]
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        raise BrokenRow(f"Broken JSON: {excerpt(text)} has an invalid escape.") from None


def _expect(
    pattern: re.Pattern[bytes], what: str, data: bytearray, position: int
) -> re.Match[bytes]:
    if match := pattern.match(data, position):
        return match
    raise _expected(what, data, position)


def _expected(what: str, data: bytearray, position: int) -> BrokenRow:
    rest = _WHAT_FOLLOWS.match(data, position)
    found = excerpt(decode_narrow(rest[1])) if rest and rest[1] else "the end of the file"
    return BrokenRow(f"Broken JSON: expected {what}, but found {found}.")
