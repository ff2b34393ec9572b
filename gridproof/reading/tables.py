"""Make rows of a table's cells: find its header, and rejoin answers that were left unquoted."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gridproof.errors import InvalidInput
from gridproof.reading.rows import ANSWER, Columns, Row

_CLOSERS = ("}", "]", ")")
_LIST_GOES_ON = re.compile(r" *+(?:[}\])]|[{\[(] *+[-+0-9])")


class Record(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str
    fault: str | None = None


class Header:
    def __init__(self, record: Record, wanted: Columns) -> None:
        self.line, self.delimiter = record.line, record.delimiter
        self.columns = [wanted.named(heading) for heading in record.cells[:1000]]
        self.lacking = [column for column in wanted.required if column not in self.columns]
        self._width = len(record.cells)
        last = next(filter(str.strip, reversed(record.cells)), "")
        self._answer_is_last = wanted.named(last) == ANSWER

    def row(self, record: Record) -> Row:
        cells, fault = record.cells, record.fault
        start = self.columns.index(ANSWER)
        if len(cells) > start + 1:
            end = _end_of_answer(cells, start, self._answer_is_last)
            cells[start:end] = [self.delimiter.join(cells[start:end])]
        if not fault and any(map(str.strip, cells[self._width :])):
            fault = (
                f"The row has more cells than the header's {self._width}. "
                f"Put quotes around any cell that contains {self.delimiter!r}."
            )
        named = zip(self.columns, cells, strict=False)
        return Row(record.line, {column: cell for column, cell in named if column}, fault)


def best_header(records: Iterable[Record], wanted: Columns) -> Header | None:
    """The first line that names every required column, or else the one that names the most."""
    best, fewest = None, len(wanted.required)
    for header in (Header(record, wanted) for record in records):
        if len(header.lacking) < fewest:
            best, fewest = header, len(header.lacking)
        if not fewest:
            break
    return best


def read_table(records: Iterable[Record], wanted: Columns) -> Iterator[Row]:
    """Files that are joined end to end keep their headers, so any line may be a new one."""
    header = None
    for record in records:
        may_be_header = ANSWER in "".join(record.cells[:1000]).lower()
        if may_be_header and not (later := Header(record, wanted)).lacking:
            header = later
            for column in filter(None, header.columns):
                if header.columns.count(column) > 1:
                    raise InvalidInput(
                        f"The header on line {header.line} has more than one column {column}, "
                        "in upper or lower case. Rename or remove all but one."
                    )
        elif header and (record.fault or any(map(str.strip, record.cells))):
            yield header.row(record)


def _end_of_answer(cells: list[str], start: int, is_last: bool) -> int:
    """Delimiters need no quotes inside an answer's brackets, or in the last column."""
    opened, closed = (sum(map(cells[start].count, brackets)) for brackets in ("{[(", _CLOSERS))
    if opened > closed or (opened and is_last):
        for end in range(start + 1, len(cells) + 1):
            goes_on = end < len(cells) and _LIST_GOES_ON.match(cells[end])
            if not goes_on and cells[end - 1].rstrip().endswith(_CLOSERS):
                return end
    filled = (end for end in range(len(cells), start, -1) if cells[end - 1].strip())
    return next(filled, start + 1) if is_last else start + 1
