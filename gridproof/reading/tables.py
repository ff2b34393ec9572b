"""Read a table: cut CSV into cells, find the header, and skip the lines that are nobody's."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gridproof.errors import InvalidInput
from gridproof.puzzle import Impossible
from gridproof.reading.choices import ChoiceNeeded
from gridproof.reading.columns import ANSWER, SOLVABLE, RoleFinder
from gridproof.reading.rows import BrokenRow, Row, SkippedRow, SkipReason, Source, skipped
from gridproof.reading.text import from_inert

_DELIMITERS = ",;\t|"
# Empty rows, the end-of-file mark of DOS, and the fence of a Markdown block.
_NO_ROW = re.compile(r"[\s,;|\x1a]*\n|```\w*\n")
_SPACE_AFTER_QUOTE = re.compile(r'(?<!")" ++(?=[,;\t|\n])')
#: Each cell is an object, so their number bounds a row's memory. The longest answer still fits.
_CHARACTERS_PER_CELL = 7

_CLOSERS = ("}", "]", ")")
_LIST_GOES_ON = re.compile(r" *+(?:[}\])]|[{\[(] *+[-+0-9])")
_NUMBER = re.compile(r"-?[0-9]{1,500}(?:[.,][0-9]{1,20})?(?:e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!\d)")  # "#7" may be a student.
_UNIT = re.compile(
    r"[(\[][^\W\d].*[)\]]|:?-+:?|(?:no\. of |number of )?(?:rows?|col(?:umn)?s?|cells?|moves?)"
    r"|units?|int(?:eger)?s?|numbers?|count|index|text|str(?:ing)?|list",
    re.IGNORECASE,
)
# "Sum", "Mean" and "Count" are left out, because people have those names.
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?|class )?totals?|average|avg|summe|gesamt|points possible):?", re.IGNORECASE
)

csv.field_size_limit(2**31 - 1)  # `_LinesAhead` bounds a whole row instead.


class Record(NamedTuple):
    """The cells of one line, before it is known what they stand for."""

    line: int
    cells: list[str]
    delimiter: str = ","
    fault: str | None = None


def read_csv(source: Source, delimiter: str, finder: RoleFinder | None = None) -> Iterator[Record]:
    """A stray quote costs one line. With `finder`, a later header may change the delimiter."""
    reread = 0
    while ahead := source.skip(_NO_ROW):
        first, line = ahead.partition("\n")[0], source.line
        if finder and finder.may_be_header(first.split()):
            header = find_csv_header(first, finder)
            delimiter = header.delimiter if header and not header.roles.lacking else delimiter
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
    """Makes rows of the records around it."""

    def __init__(self, record: Record, finder: RoleFinder) -> None:
        self.line, self.delimiter = record.line, record.delimiter
        self.roles, self._puzzle = finder.roles(record.cells), finder.puzzle
        self._titles, answer = list(self.roles.headings), self.roles.columns.get(ANSWER)
        self._answer = self._titles.index(answer) if answer else len(record.cells)
        self._answer_is_last = not any(map(str.strip, record.cells[self._answer + 1 :]))
        self._has_rows = False
        self._students_like_totals: set[str] = set()
        found = len(self.roles.columns)
        #: One match may be chance, as a section "C" is. Then any line that is wide enough will do.
        self.is_plausible = found > 1 or sum(map(bool, record.cells)) >= len(finder.required)
        self.rank = -found if found > 1 else 0, self.line, -len(self._titles)

    def holds_instance(self, record: Record) -> bool:
        return all(map(_NUMBER.fullmatch, map(self._row(record).get, self._puzzle.space.names)))

    def read(self, record: Record) -> Row | SkippedRow:
        """Sorting a sheet can move rows above its header, and they must still be graded."""
        row = self._row(record)
        if record.line < self.line and not self.holds_instance(record):
            return skipped(record.line, "title", record.cells, record.delimiter)
        if self._has_swallowed_a_row(row):
            row.answer, row.fault = None, "A stray quote seems to join this row with a later one."
        if not row.fault and (reason := self._reason_to_skip(row, record.cells)):
            return skipped(record.line, reason, record.cells, record.delimiter)
        self._has_rows |= record.line >= self.line
        return row

    def _row(self, record: Record) -> Row:
        cells, fault, start, answer = record.cells, record.fault, self._answer, None
        if start < len(cells):
            is_one_cell = self._puzzle.text or len(cells) == start + 1
            end = start + 1 if is_one_cell else self._end_of_answer(cells)
            answer, cells = (
                self.delimiter.join(cells[start:end]),
                [*cells[:start], "", *cells[end:]],
            )
        if not fault and any(map(str.strip, cells[len(self._titles) :])):
            fault = (
                f"The row has more cells than the header's {len(self._titles)}. "
                f"Put quotes around any cell that contains {self.delimiter!r}."
            )
        by_title = dict(zip(self._titles, cells, strict=False))
        row = Row(record.line, self.roles, by_title, None if fault else answer, fault)
        if self._puzzle.text and SOLVABLE in by_title and isinstance(row.answer, str):
            # An export guards its text against formulas, and has none for an impossible row.
            is_solvable = by_title[SOLVABLE].strip().lower() != "false"
            row.answer = from_inert(row.answer) if is_solvable or row.answer else Impossible()
        return row

    def _has_swallowed_a_row(self, row: Row) -> bool:
        """Between two stray quotes, such as ditto marks, whole rows read as a part of one cell."""
        if "\n" not in (text := self.delimiter.join(row.cells.values())):
            return False
        lines = [line for line in text.split("\n") if line.strip()]
        records = [Record(row.line, line.split(self.delimiter)) for line in lines]
        swallowed = [record for record in records[1:] if self._is_whole_row(record)]
        if not (swallowed and self.holds_instance(records[0])):
            return False
        # A line of bare numbers may belong to a note, unless the first line is whole without it.
        has_letters = any(c.isalpha() for record in swallowed for c in "".join(record.cells))
        return has_letters or self._is_whole_row(records[0])

    def _is_whole_row(self, record: Record) -> bool:
        return self.holds_instance(record) and self._row(record).answer is not None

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

    def _reason_to_skip(self, row: Row, cells: list[str]) -> SkipReason | None:
        """A skipped row cannot fail, so no rule may match a student's broken row."""
        label, *rest = filter(None, map(str.strip, cells))
        if _COMMENT.match(cells[0].lstrip()) and not rest:
            return "comment"
        parameters = list(map(row.get, self._puzzle.space.names))
        if not self._has_rows and any(parameters):
            names = (row.cells.get(title, "").strip() for title in self.roles.student)
            answer = row.answer.strip() if isinstance(row.answer, str) else ""
            if all(map(_UNIT.fullmatch, filter(None, (*parameters, answer, *names)))):
                return "units"
        if _TOTAL.fullmatch(label) and label not in self._students_like_totals:
            is_answer = all(parameters) and (self._puzzle.text or row.has_answer)
            if not is_answer and all(cell == label or _NUMBER.fullmatch(cell) for cell in rest):
                return "totals"
            self._students_like_totals.add(label)
        return None


def find_header(tables: Iterable[Iterable[Record]], finder: RoleFinder) -> Header | None:
    """The first line that has a heading for every role, or else the one that comes closest.

    `tables` are the ways in which the beginning of one file can be cut into cells.
    """
    headers = []
    for records in tables:
        for count, record in enumerate(records):
            if count < 20 or finder.may_be_header(record.cells):
                headers.append(header := Header(record, finder))
                if not header.roles.lacking:
                    break
    plausible = (header for header in headers if header.is_plausible)
    return min(plausible, key=lambda header: header.rank, default=None)


def find_csv_header(head: str, finder: RoleFinder) -> Header | None:
    delimiters = (delimiter for delimiter in _DELIMITERS if delimiter in head)
    return find_header(
        (read_csv(Source([head, "\n"], 8 * len(head)), d) for d in delimiters), finder
    )


def read_table(
    records: Iterable[Record], header: Header, finder: RoleFinder
) -> Iterator[Row | SkippedRow]:
    """Files that are joined end to end keep their headers, so any later line may be a new one."""
    for record in records:
        if record.line > header.line and finder.may_be_header(record.cells):
            new = Header(record, finder)
            # A student who left the placeholders in has a name where a header has a heading.
            loses_names = header.roles.student and not new.roles.student
            if not (new.roles.lacking or loses_names or new.holds_instance(record)):
                header = new
        if repeated := header.roles.repeated:
            problem = f"The header on line {header.line} has more than one column {repeated[0]}."
            raise ChoiceNeeded(problem, "column", header.roles.headings)
        # In a file without a header, columns are chosen by the cells of its first row.
        is_heading = record.line == header.line and not header.holds_instance(record)
        if not is_heading and (record.fault or any(map(str.strip, record.cells))):
            yield header.read(record)
        record.cells.clear()  # Or a huge answer would still be held while the next is read.
