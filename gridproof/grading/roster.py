"""Tell whose each row is.

Two students who are taken for one could pass on each other's answers. So the rows under one name
must agree in every other column, whatever its heading, or the file is refused until someone chooses
the name columns. Only remarks, times and a column that numbers the rows may differ.
"""

import re
import sqlite3
import zlib
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from gridproof.errors import excerpt
from gridproof.reading.rows import ChoiceNeeded, Row
from gridproof.reading.text import as_seen, storable

MAX_NAMES = 10_000

_MAX_NAME = 100
_MAX_REMEMBERED_CELLS = 20 * MAX_NAMES
# Letters lost in an earlier conversion, or a student number that a spreadsheet has rounded.
_DAMAGED = re.compile(r"\ufffd|\?\?|^\d[.,]\d+[eE]\+\d+$")
# A timestamp or a tick names nobody. A date alone may be a birthday, and "Mon 9:00" a section.
_NAMES_NOBODY = re.compile(
    r"(?=.*\d:\d\d)(?:.*\d{4}.*|[\d\s/.,:+-]+(?:[ap]m)?)|true|false|yes|no", re.IGNORECASE
)
_TYPEWRITTEN = str.maketrans("’\u2018\u2010\u2011–", "''---")
_ROW_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0*)?")


@dataclass(slots=True)
class Student:
    """All rows under one name. The rows without a name count as one more student."""

    number: int
    name: str
    """As it was first written. No two students have the same."""
    rows: int = 0
    first_row: tuple[int, dict[str, str]] | None = None
    """The line of the student's first readable row, and its watched cells by title."""


@dataclass
class _Numbering:
    """What is known of a column that has so far held nothing but whole numbers."""

    may_start_anywhere: bool
    """Forms number their responses under `ID`, next to the account of whoever sent them."""
    repeats: bool = False
    smallest: int = 10**9
    largest: int = 0
    offsets: set[int] = field(default_factory=set)
    """By how much its numbers exceed the count of the student's earlier rows."""
    refusal: ChoiceNeeded | None = None
    """The refusal that is due if it does not merely number the rows."""

    def numbers_rows(self, rows: int) -> bool:
        """It counts each student's rows, or else the file's, of which a few may be deleted."""
        if self.offsets in ({0}, {1}):
            return True
        is_count = self.smallest <= 2 and self.largest <= 1.5 * rows
        return not self.repeats and (is_count or self.may_start_anywhere)


class Roster:
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self.name_columns: list[str] = []
        self._students: dict[tuple[str, ...], Student] = {}
        self._name_uses: Counter[str] = Counter()
        self._owners: dict[tuple[str, str], tuple[Student, int]] = {}
        self._numberings: dict[str, _Numbering] | None = None
        self._remembered = 0
        self._scratch = scratch
        scratch.execute("CREATE TABLE seen (title, n, PRIMARY KEY (title, n)) WITHOUT ROWID")

    def student_of(self, row: Row) -> Student:
        parts = [_tidy(row.cell(place)) for place in row.layout.names]
        key = tuple(map(_folded, parts)) if any(parts) else ()
        if key not in self._students:
            self._students[key] = self._new_student(parts, row)
        student = self._students[key]
        if row.answer is not None:  # The cells of a broken row may have shifted.
            self._note_name_columns(row)
            self._compare(student, row)
        student.rows += 1
        return student

    def finish(self) -> list[Student]:
        """Only the whole file shows whether a column numbers its rows."""
        rows = sum(student.rows for student in self._students.values())
        for numbering in (self._numberings or {}).values():
            if numbering.refusal and not numbering.numbers_rows(rows):
                raise numbering.refusal
        return list(self._students.values())

    def _new_student(self, parts: list[str], row: Row) -> Student:
        if len(self._students) == MAX_NAMES:
            problem = f"By line {row.line} the file has more than {MAX_NAMES:,} different names."
            raise _refusal(row, f"{problem} Split it, or choose another column.")
        if damaged := next(filter(_DAMAGED.search, parts), None):
            raise _refusal(
                row,
                f"The name {excerpt(damaged)} on line {row.line} has lost letters or digits, so it "
                "may stand for several students. Save the file again as UTF-8 with the names as "
                "text, or choose another column.",
            )
        name = storable(" ".join(filter(None, parts)), 4 * _MAX_NAME)
        # "Ann Li" and "Wu" read the same as "Ann" and "Li Wu" once they are joined.
        while uses := self._name_uses[name]:
            self._name_uses[name] += 1
            name = f"{name} ({uses + 1})"
        self._name_uses[name] = 1
        return Student(len(self._students), name)

    def _note_name_columns(self, row: Row) -> None:
        layout = row.layout
        # A later row that lacks every chosen column merely has no name.
        if layout.absent and (layout.names or not self.name_columns):
            raise _refusal(row, f"Line {row.line} has no column {excerpt(layout.absent[0])}.")
        for place in layout.names:
            if layout.titles[place] not in self.name_columns and len(self.name_columns) < 100:
                self.name_columns.append(layout.titles[place])

    def _compare(self, student: Student, row: Row) -> None:
        titles, roles = row.layout.titles, row.layout.watched
        filled = list(takewhile(lambda place: place < len(row.cells), roles))
        cells = {titles[place]: _tidy(row.cell(place)) for place in filled}
        cells = {title: c for title, c in cells.items() if c and not _NAMES_NOBODY.fullmatch(c)}
        numberings = self._follow_numberings(student, row, cells)
        if student.first_row is None:
            student.first_row = row.line, cells
            if (remembered := self._remembered + len(cells)) > _MAX_REMEMBERED_CELLS:
                raise _refusal(row, "Too many columns could name the students.")
            self._remembered = remembered
        line, first = student.first_row
        for title in first | cells:
            before, now = first.get(title, ""), cells.get(title, "")
            numbering = numberings.get(title)
            if _folded(before) != _folded(now) and not (numbering and numbering.refusal):
                whose = (
                    f"are both under {excerpt(student.name)}" if student.name else "have no name"
                )
                refusal = _refusal(
                    row,
                    f"Lines {line} and {row.line} {whose}, but may be two students': the column "
                    f"{excerpt(title)} has {excerpt(before)} and {excerpt(now)}.",
                    title,
                )
                if numbering is None:
                    raise refusal
                numbering.refusal = refusal
        for place in filled:
            if roles[place] == "account" and titles[place] in cells:
                self._require_one_owner(student, row, titles[place], cells[titles[place]])

    def _follow_numberings(
        self, student: Student, row: Row, cells: dict[str, str]
    ) -> dict[str, _Numbering]:
        """The columns that may still turn out to number the rows."""
        if self._numberings is None:
            has_accounts = "account" in row.layout.watched.values()
            self._numberings = {
                row.layout.titles[place]: _Numbering(role == "id" and has_accounts)
                for place, role in row.layout.watched.items()
                if role != "account"
            }
        for title, numbering in list(self._numberings.items()):
            if not (match := _ROW_NUMBER.fullmatch(cells.get(title, ""))):
                if numbering.refusal:
                    raise numbering.refusal
                del self._numberings[title]
                continue
            number = int(match[1])
            numbering.smallest = min(numbering.smallest, number)
            numbering.largest = max(numbering.largest, number)
            if len(numbering.offsets) < 2:
                numbering.offsets.add(number - student.rows)
            if not numbering.repeats:
                insert = "INSERT OR IGNORE INTO seen VALUES (?, ?)"
                numbering.repeats = not self._scratch.execute(insert, (title, number)).rowcount
        return self._numberings

    def _require_one_owner(self, student: Student, row: Row, title: str, account: str) -> None:
        """Taken for two, a student would lack the answers given under the other spelling."""
        owner, line = self._owners.setdefault((title, _folded(account)), (student, row.line))
        if owner is not student:
            problem = f"Lines {line} and {row.line} have two names for {excerpt(account)}."
            raise ChoiceNeeded(problem, "name_column", row.layout.other_titles, [title])


def _refusal(row: Row, problem: str, differing: str | None = None) -> ChoiceNeeded:
    """`differing` is a column in which two rows under one name differ."""
    names = [row.layout.titles[place] for place in row.layout.names]
    suggested = [*names, differing] if differing else []
    options = list(dict.fromkeys([*suggested, *row.layout.other_titles]))
    return ChoiceNeeded(problem, "name_column", options, suggested)


def _folded(name: str) -> str:
    """Phones and word processors change letter case, apostrophes and hyphens unasked."""
    return name.lower().translate(_TYPEWRITTEN)


def _tidy(cell: str) -> str:
    """A long cell is cut short, with a checksum that keeps apart those that begin alike."""
    text = as_seen(cell[: 4 * _MAX_NAME])
    if len(text) <= _MAX_NAME and len(cell) <= 4 * _MAX_NAME:
        return text
    checksum = zlib.crc32(cell.lower().encode(errors="surrogatepass"))
    return f"{text[: _MAX_NAME - 9]}…{checksum:08x}"
