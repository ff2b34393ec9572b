"""Make rows of a table's cells: find its header, and rejoin answers that were left unquoted."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gridproof.errors import InvalidInput
from gridproof.reading.columns import ANSWER, MAX_COLUMNS, Columns
from gridproof.reading.rows import Row, Skipped, one_line
from gridproof.reading.skipping import Skipper

_CLOSERS = ("}", "]", ")")
_LIST_GOES_ON = re.compile(r" *+(?:[}\])]|[{\[(] *+[-+0-9])")
_NUMBER = re.compile(r"\s*\d[\d.,]*\s*")


class Record(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str
    fault: str | None = None

    def as_text(self) -> str:
        return one_line(self.delimiter.join(self.cells[:100]), 100)


class Header:
    def __init__(self, record: Record, wanted: Columns) -> None:
        self.line, self.delimiter = record.line, record.delimiter
        self.layout = wanted.layout(record.cells)
        self._width = len(record.cells)
        self._answer = self.layout.places.get(ANSWER, 0)
        self._answer_is_last = not any(map(str.strip, record.cells[self._answer + 1 :]))

    def row(self, record: Record) -> Row:
        cells, fault, start = record.cells, record.fault, self._answer
        if len(cells) > start + 1:
            end = _end_of_answer(cells, start, self._answer_is_last)
            cells[start:end] = [self.delimiter.join(cells[start:end])]
        if not fault and any(map(str.strip, cells[self._width :])):
            fault = (
                f"The row has more cells than the header's {self._width}. "
                f"Put quotes around any cell that contains {self.delimiter!r}."
            )
        del cells[self._width :]
        return Row(record.line, self.layout, cells, fault)


def best_header(records: Iterable[Record], wanted: Columns) -> Header | None:
    """The first line that names every required column, or else the one that names the most."""
    best, fewest = None, len(wanted.required)
    for record in records:
        if _mentions(record, wanted.required if best is None else [ANSWER]):
            header = Header(record, wanted)
            if len(header.layout.lacking) < fewest:
                best, fewest = header, len(header.layout.lacking)
            if not fewest:
                break
    return best


def read_table(records: Iterable[Record], wanted: Columns) -> Iterator[Row | Skipped]:
    """Files that are joined end to end keep their headers, so any line may be a new one."""
    header, skipper = None, Skipper(wanted.parameters)
    above: list[Record] = []
    for record in records:
        if later := _as_header(record, wanted):
            header, skipper = later, Skipper(wanted.parameters)
            yield from (_title_or_row(early, later, wanted) for early in above)
            above.clear()
        elif not record.fault and not any(map(str.strip, record.cells)):
            continue
        elif header is None:
            above.append(record)
        else:
            row = header.row(record)
            reason = skipper.reason_to_skip(row)
            yield Skipped(row.line, reason, record.as_text()) if reason else row


def _mentions(record: Record, columns: Iterable[str]) -> bool:
    """A quick test, which spares most lines the work of being tried as a header."""
    text = "".join([cell[:100] for cell in record.cells[:MAX_COLUMNS]]).lower()
    return any(map(text.__contains__, map(str.lower, columns)))


def _as_header(record: Record, wanted: Columns) -> Header | None:
    if not _mentions(record, [ANSWER]) or (header := Header(record, wanted)).layout.lacking:
        return None
    if header.layout.repeated:
        raise InvalidInput(
            f"The header on line {header.line} has more than one column "
            f"{header.layout.repeated[0]}, in upper or lower case. Rename or remove all but one."
        )
    return header


def _title_or_row(record: Record, header: Header, wanted: Columns) -> Row | Skipped:
    """Sorting a sheet can move rows above its header, and they must still be graded."""
    row = header.row(record._replace(cells=list(record.cells)))
    if all(_NUMBER.fullmatch(row.get(name) or "") for name in wanted.parameters):
        return row
    return Skipped(record.line, "title", record.as_text())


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
