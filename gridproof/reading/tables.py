"""Read a table: cut CSV into cells, find the header, and skip the lines that are nobody's."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gridproof.errors import InvalidInput
from gridproof.puzzle import Impossible
from gridproof.reading.columns import ANSWER, MAX_COLUMNS, SOLVABLE, Columns
from gridproof.reading.rows import BrokenRow, Row, Skipped, SkipReason, Source
from gridproof.reading.text import from_inert, one_line

_DELIMITERS = ",;\t|"
# Empty rows, the end-of-file mark of DOS, and the fence of a Markdown block.
_NO_ROW = re.compile(r"[\s,;|\x1a]*\n|```\w*\n")
_SPACE_AFTER_QUOTE = re.compile(r'(?<!")" ++(?=[,;\t|\n])')
#: Each cell is an object, so their number bounds a row's memory. The longest answer still fits.
_CHARACTERS_PER_CELL = 7

_CLOSERS = ("}", "]", ")")
_LIST_GOES_ON = re.compile(r" *+(?:[}\])]|[{\[(] *+[-+0-9])")
_NUMBER = re.compile(r"-?[0-9]{1,500}(?:[.,][0-9]{1,20})?(?:e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[][^\W\d].*[)\]]|:?-+:?|(?:no\. of |number of )?(?:rows?|col(?:umn)?s?|cells?|moves?)"
    r"|units?|int(?:eger)?s?|numbers?|count|index|text|str(?:ing)?|list",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?|class )?totals?|sum|count|average|avg|mean|summe|gesamt"
    r"|points possible):?",
    re.IGNORECASE,
)

csv.field_size_limit(2**31 - 1)  # `_LinesAhead` bounds a whole row instead.


class Record(NamedTuple):
    """The cells of one line, before it is known what they stand for."""

    line: int
    cells: list[str]
    delimiter: str = ","
    fault: str | None = None

    def skipped(self, reason: SkipReason) -> Skipped:
        return Skipped(self.line, reason, one_line(self.delimiter.join(self.cells[:100]), 100))

    @property
    def may_be_header(self) -> bool:
        """A quick test, which spares most lines the work of being laid out."""
        return ANSWER in "".join([cell[:100] for cell in self.cells[:MAX_COLUMNS]]).lower()


def read_csv(source: Source, delimiter: str, wanted: Columns | None = None) -> Iterator[Record]:
    """A stray quote costs one line. With `wanted`, a later header may change the delimiter."""
    reread = 0
    while ahead := source.skip(_NO_ROW):
        first, line = ahead.partition("\n")[0], source.line
        if wanted and ANSWER in first.lower():
            header = find_csv_header(first, wanted)
            delimiter = header.delimiter if header and not header.layout.lacking else delimiter
        lines = _LinesAhead(source, delimiter)
        try:
            cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        except (csv.Error, BrokenRow) as error:
            if (reread := reread + lines.size) > 4 * (source.position + source.row_limit):
                raise InvalidInput(f"By line {line}, too many quotes are left open.") from None
            is_long = isinstance(error, BrokenRow) and "\n" not in ahead
            fault = "A quoted cell is not closed, or has text after its closing quote."
            before = next(csv.reader([first], delimiter=delimiter))[:-1]
            source.skip_line()
            yield Record(line, before, delimiter, str(error) if is_long else fault)
        else:
            source.advance(lines.size)
            yield Record(line, cells, delimiter)


class _LinesAhead:
    """The next lines, for as long as they may be one row. `size` counts their characters."""

    def __init__(self, source: Source, delimiter: str) -> None:
        self._source, self._delimiter, self.size = source, delimiter, 0

    def __iter__(self) -> Iterator[str]:
        cells = self._source.row_limit // _CHARACTERS_PER_CELL
        for ahead in self._source.beginnings():
            while end := ahead.find("\n", self.size) + 1:
                line, self.size = ahead[self.size : end], end
                if (cells := cells - line.count(self._delimiter)) < 0:
                    raise BrokenRow("The row has more cells than any answer has numbers.")
                yield _SPACE_AFTER_QUOTE.sub('"', line)


class Header:
    """Makes rows of the records below it."""

    def __init__(self, record: Record, wanted: Columns) -> None:
        self.line, self.delimiter = record.line, record.delimiter
        self.layout = wanted.layout(record.cells)
        self._width, self._is_text = len(record.cells), wanted.puzzle.text
        self._answer = self.layout.places.get(ANSWER, 0)
        self._answer_is_last = not any(map(str.strip, record.cells[self._answer + 1 :]))
        self._rows, self._sums = 0, dict.fromkeys(wanted.puzzle.space.names, 0.0)
        self._students_like_totals: set[str] = set()

    def above(self, record: Record) -> Row | Skipped:
        """Sorting a sheet can move rows above its header, and they must still be graded."""
        row = self._row(record._replace(cells=list(record.cells)))
        is_row = all(_NUMBER.fullmatch(row.get(name)) for name in self._sums)
        return row if is_row else record.skipped("title")

    def below(self, record: Record) -> Row | Skipped:
        row = self._row(record)
        if not row.fault and (reason := self._reason_to_skip(row)):
            return record.skipped(reason)
        self._rows += 1
        for name in self._sums:
            self._sums[name] += _number(row.get(name)) or 0
        return row

    def _row(self, record: Record) -> Row:
        cells, fault, start = record.cells, record.fault, self._answer
        if len(cells) > start + 1 and not self._is_text:
            end = self._end_of_answer(cells)
            cells[start:end] = [self.delimiter.join(cells[start:end])]
        if not fault and any(map(str.strip, cells[self._width :])):
            fault = (
                f"The row has more cells than the header's {self._width}. "
                f"Put quotes around any cell that contains {self.delimiter!r}."
            )
        del cells[self._width :]
        row = Row(record.line, self.layout, cells, None, fault)
        if start < len(cells) and not fault:
            row.answer = cells[start]
            if self._is_text and SOLVABLE in self.layout.titles:
                # An export guards its text against formulas, and has none for an impossible row.
                solvable = row.cell(self.layout.titles.index(SOLVABLE)).lower() != "false"
                row.answer = from_inert(cells[start]) if solvable or row.answer else Impossible()
        return row

    def _end_of_answer(self, cells: list[str]) -> int:
        """Delimiters need no quotes inside an answer's brackets, or in the last column."""
        start, is_last = self._answer, self._answer_is_last
        opened, closed = (sum(map(cells[start].count, brackets)) for brackets in ("{[(", _CLOSERS))
        if opened > closed or (opened and is_last):
            for end in range(start + 1, len(cells) + 1):
                closes = cells[end - 1].rstrip().endswith(_CLOSERS)
                if closes and not (end < len(cells) and _LIST_GOES_ON.match(cells[end])):
                    return end
        filled = (end for end in range(len(cells), start, -1) if cells[end - 1].strip())
        return next(filled, start + 1) if is_last else start + 1

    def _reason_to_skip(self, row: Row) -> SkipReason | None:
        """A skipped row cannot fail, so no rule may match a student's broken row."""
        label = next(filter(None, map(str.strip, row.cells)), "")[:100]
        if label.startswith("#") and not any(map(str.strip, row.cells[1:])):
            return "comment"
        if not self._rows and any(map(row.get, self._sums)):
            cells = map(row.cell, [*self.layout.places.values(), *self.layout.names])
            if all(_UNIT.fullmatch(cell) for cell in cells if cell):
                return "units"
        if _TOTAL.fullmatch(label):
            if label not in self._students_like_totals and self._is_totals(row, label):
                return "totals"
            self._students_like_totals.add(label)
        return None

    def _is_totals(self, row: Row, label: str) -> bool:
        """It has no answer, and its numbers are the sums, counts or means of the rows above."""
        answer, is_instance = row.get(ANSWER), all(map(row.get, self._sums))
        is_figure = _number(answer) is not None and (self._rows > 1 or not is_instance)
        return (not answer or is_figure or (answer == label and not is_instance)) and all(
            row.get(name) in ("", label) or self._sums_up(row.get(name), total)
            for name, total in self._sums.items()
        )

    def _sums_up(self, cell: str, total: float) -> bool:
        number = _number(cell)
        if number is None or not self._rows:
            return False
        rounding = 0 if cell.isdigit() else 0.051
        return number in (total, self._rows) or abs(number - total / self._rows) <= rounding


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def find_header(records: Iterable[Record], wanted: Columns) -> Header | None:
    """The first line that names every required column, or else the one that names the most."""
    best, fewest = None, len(wanted.required)
    for count, record in enumerate(records):
        if count < 20 or record.may_be_header:
            header = Header(record, wanted)
            if len(header.layout.lacking) < fewest:
                best, fewest = header, len(header.layout.lacking)
            if not fewest:
                break
    return best


def find_csv_header(head: str, wanted: Columns) -> Header | None:
    """The best header in the beginning of a file, under whichever delimiter."""
    headers = (
        find_header(read_csv(Source([head, "\n"], 8 * len(head)), delimiter), wanted)
        for delimiter in _DELIMITERS
        if delimiter in head
    )
    return min(filter(None, headers), key=lambda h: (len(h.layout.lacking), h.line), default=None)


def read_table(records: Iterable[Record], wanted: Columns) -> Iterator[Row | Skipped]:
    """Files that are joined end to end keep their headers, so any line may be a new one."""
    header: Header | None = None
    above: list[Record] = []
    for record in records:
        if record.may_be_header and not (new := Header(record, wanted)).layout.lacking:
            if new.layout.repeated:
                raise InvalidInput(
                    f"The header on line {new.line} has more than one column "
                    f"{new.layout.repeated[0]}, in upper or lower case. Remove all but one."
                )
            yield from map(new.above, above)
            header, above = new, []
        elif record.fault or any(map(str.strip, record.cells)):
            if header:
                yield header.below(record)
            else:
                above.append(record)
