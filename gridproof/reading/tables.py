"""Cut CSV and its relatives into rows.

The `csv` module will not do here: an unclosed quote makes it swallow the rows that follow, it
splits an unquoted `{0, 1, 2}`, and its limit on a cell's size is global to the process.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from gridproof.errors import InvalidInput
from gridproof.reading.notation import decode_narrow
from gridproof.reading.rows import ANSWER, BrokenRow, Columns, Row, too_long
from gridproof.reading.window import Window

_DELIMITERS = (b",", b";", b"\t", b"|")
_MAX_LATER_HEADER = 2**12
_NEWLINE = re.compile(b"\n")
_QUOTE = re.compile(b' *+"')


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: bytes
    columns: list[str | None]
    """None stands for a column that is ignored."""
    lacking: list[str]
    answer_is_last: bool


def find_header(head: bytes, wanted: Columns, first_line: int = 1) -> Header | None:
    """The first line that names every required column, or else the one that names the most."""
    best, fewest = None, len(wanted.required)
    for number, line in enumerate(head.split(b"\n"), start=first_line):
        for delimiter in filter(line.__contains__, _DELIMITERS):
            headings = _headings(line, delimiter)
            columns = [wanted.named(heading) for heading in headings]
            lacking = [column for column in wanted.required if column not in columns]
            if len(lacking) < fewest:
                last = wanted.named(next(filter(str.strip, reversed(headings))))
                best = Header(number, delimiter, columns, lacking, answer_is_last=last == ANSWER)
                fewest = len(lacking)
            if not lacking:
                return best
    return best


def read_table(window: Window, header: Header, wanted: Columns) -> Iterator[Row]:
    _pass_header(window, header)
    while window.skip(_syntax(header.delimiter).no_rows):
        if later := _later_header(window, wanted):
            header = later
            _pass_header(window, header)
            continue
        row = Row(window.line)
        try:
            window.advance(_read_row(window, header, row))
        except BrokenRow as fault:
            line_fits = window.data.find(b"\n", 0, window.size) >= 0
            row.fault = str(fault) if line_fits else too_long(window.size)
            window.skip_to(_NEWLINE)
        yield row


class _Syntax:
    """The patterns for one delimiter. Each cell's pattern stops before what ends the cell."""

    def __init__(self, delimiter: bytes) -> None:
        def pattern(source: bytes) -> re.Pattern[bytes]:
            return re.compile(source.replace(b"<D>", re.escape(delimiter)))

        self.delimiter = delimiter
        self.plain = pattern(rb"[^<D>\n]*+")
        self.quoted = pattern(rb' *+"([^"]*+(?:""[^"]*+)*+)" *+(?=[<D>\n])')
        # From an opening bracket to the first closing one after which the list does not go on.
        self.bracketed = pattern(
            rb"[^<D>\n{\[(]*+[{\[(].*?[}\])] *+(?=\n|<D>(?! *+(?:[}\])]|[{\[(] *+[-+0-9])))"
        )
        empty_cells = rb'[<D> \t\x1a]*+(?:" *+"[<D> \t]*+){0,500}\n'
        self.empty_cells = pattern(empty_cells)
        # Empty rows, the fence of a Markdown block, and the byte-order mark of a joined file.
        self.no_rows = pattern(rb"(?:%s){1,500}|```\w*+\n|\xef\xbb\xbf" % empty_cells)

    def cell(self, data: bytes | bytearray, start: int) -> tuple[str, int]:
        """The text of the cell at `start`, and where the cell ends."""
        if _QUOTE.match(data, start):
            if quoted := self.quoted.match(data, start):
                return decode_narrow(quoted[1].replace(b'""', b'"')), quoted.end()
            raise BrokenRow("A quoted cell is not closed, or has text after its closing quote.")
        plain = self.plain.match(data, start)
        assert plain
        return decode_narrow(plain[0]), plain.end()

    def answer(self, data: bytearray, start: int, is_last: bool) -> tuple[str, int]:
        """Like `cell`, but delimiters need no quotes inside brackets or in the last column."""
        text, end = self.cell(data, start)
        if _QUOTE.match(data, start) or data.startswith(b"\n", end):
            return text, end
        is_open = sum(map(text.count, "{[(")) > sum(map(text.count, "}])"))
        if (is_open or is_last) and (bracketed := self.bracketed.match(data, start)):
            return decode_narrow(bracketed[0]), bracketed.end()
        if is_last and (line_end := data.find(b"\n", end)) >= 0:
            return decode_narrow(data[start:line_end].rstrip(self.delimiter + b" ")), line_end
        return text, end


_syntax = cache(_Syntax)


def _read_row(window: Window, header: Header, row: Row) -> int:
    """Fill in the cells of `row`, and return its length."""
    data, syntax, end = window.data, _syntax(header.delimiter), -1
    for column in header.columns:
        if column == ANSWER:
            text, end = syntax.answer(data, end + 1, header.answer_is_last)
        else:
            text, end = syntax.cell(data, end + 1)
        if end >= window.size:
            raise BrokenRow(too_long(window.size))
        if column is not None:
            row.cells[column] = text
        if data.startswith(b"\n", end):
            break
    if rest := syntax.empty_cells.match(data, end):
        return rest.end()
    raise BrokenRow(
        f"The row has more cells than the header's {len(header.columns)}. "
        f"Put quotes around any cell that contains {header.delimiter.decode()!r}."
    )


def _headings(line: bytes, delimiter: bytes) -> list[str]:
    """Split a line that may be a header. A line with a stray quote is not one."""
    syntax, line = _syntax(delimiter), line + b"\n"
    headings, end = [], -1
    try:
        while end < len(line) - 1:
            heading, end = syntax.cell(line, end + 1)
            headings.append(heading)
    except BrokenRow:
        return []
    return headings


def _pass_header(window: Window, header: Header) -> None:
    for column in filter(None, header.columns):
        if header.columns.count(column) > 1:
            raise InvalidInput(
                f"The header on line {header.line} has more than one column {column}, in upper or "
                "lower case. Rename or remove all but one."
            )
    for _ in range(window.line, header.line + 1):
        window.skip_to(_NEWLINE)


def _later_header(window: Window, wanted: Columns) -> Header | None:
    """Files that are joined end to end keep their headers, and those may differ."""
    line = window.data[: max(0, window.data.find(b"\n", 0, _MAX_LATER_HEADER))]
    if ANSWER.encode() not in line.lower():
        return None
    header = find_header(bytes(line), wanted, window.line)
    return None if header is None or header.lacking else header
