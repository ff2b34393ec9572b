"""Tell whose each row is.

Two students who are taken for one could pass on each other's answers. So whenever another column
tells apart rows that the name columns do not, the file is refused until someone chooses.
"""

import re
import unicodedata
import zlib
from dataclasses import dataclass, field

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.reading.columns import NO_NAMES, Layout
from gridproof.reading.rows import Row, storable

MAX_NAMES = 10_000

_MAX_NAME = 100
_MAX_REMEMBERED_CELLS = 20 * MAX_NAMES
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
# Letters lost in an earlier conversion, or a student number that a spreadsheet has rounded.
_DAMAGED = re.compile(r"\ufffd|\?\?|^\d[.,]\d+[eE]\+\d+$")
# Words, or a number long enough to be a student's. Dates, times and truth values are neither.
_COULD_NAME = re.compile(r"(?!\d{1,4}[-/.:]\d|(?:true|false|yes|no)$)(?:.*[^\W\d]|\d{4,}$)")


@dataclass(slots=True)
class Student:
    """All rows under one name. The rows without a name count as one more student."""

    number: int
    name: str
    """As it was first written."""
    accepted: int = 0
    rejected: int = 0
    unproven: int = 0
    duplicates: int = 0
    missing: int = 0
    solved: int = 0
    instances: int = 0
    required_instances: int = 0
    other_cells: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By title, the first value and line of each column that might name the student instead."""


class Roster:
    def __init__(self) -> None:
        self.students: dict[tuple[str, ...], Student] = {}
        self.name_columns: dict[str, None] = {}
        self._owners: dict[tuple[str, str], tuple[Student, int]] = {}
        self._layout: Layout | None = None
        self._remembered = 0

    def student_of(self, row: Row, is_readable: bool) -> Student:
        """The cells of a row that is not readable may have shifted, so they prove nothing."""
        parts = [_tidy(row.cell(place)) for place in row.layout.names]
        key = tuple(part.lower() for part in parts) if any(parts) else ()
        student = self.students.get(key) or self._enrol(key, parts, row)
        if is_readable:
            if row.layout is not self._layout:
                self._adopt(row)
            self._compare(student, row)
        return student

    def _enrol(self, key: tuple[str, ...], parts: list[str], row: Row) -> Student:
        if len(self.students) == MAX_NAMES:
            raise LimitExceeded(
                f"By line {row.line} the file has more than {MAX_NAMES:,} different names. "
                "Split it, or choose the column that holds students with `--name-column`."
            )
        if damaged := next(filter(_DAMAGED.search, parts), None):
            raise InvalidInput(
                f"The name {excerpt(damaged)} on line {row.line} has lost letters or digits, so it "
                "may stand for several students. Save the file again as UTF-8 with the names as "
                "text, or choose another column with `--name-column`.",
                field="name_column",
            )
        name = storable(" ".join(filter(None, parts)), 4 * _MAX_NAME)
        self.students[key] = Student(len(self.students), name)
        return self.students[key]

    def _adopt(self, row: Row) -> None:
        layout = self._layout = row.layout
        # A later row that lacks every chosen column merely has no name.
        if layout.absent and (layout.names or not self.name_columns):
            raise InvalidInput(
                f"Line {row.line} has no column {excerpt(layout.absent[0])}. With `--name-column`, "
                f"choose among {', '.join(map(excerpt, layout.titles[:20]))}.",
                field="name_column",
            )
        if len(self.name_columns) < _MAX_NAME:
            self.name_columns |= {storable(layout.titles[p], _MAX_NAME): None for p in layout.names}

    def _compare(self, student: Student, row: Row) -> None:
        layout = row.layout
        for place in layout.other_names:
            self._require_same(student, row, place, _tidy(row.cell(place)))
        for place in layout.accounts:
            if value := _tidy(row.cell(place)):
                self._require_same(student, row, place, value)
                account = (layout.titles[place], value.lower())
                owner, line = self._owners.setdefault(account, (student, row.line))
                if owner is not student:
                    raise _ambiguous(row, place, line, f"have {excerpt(value)} under two names")
        if not (student.name and layout.is_whole_name):
            for place in layout.unknown:
                if _COULD_NAME.match((value := _tidy(row.cell(place))).lower()):
                    self._require_same(student, row, place, value)

    def _require_same(self, student: Student, row: Row, place: int, value: str) -> None:
        title = row.layout.titles[place]
        if value and title in student.other_cells:
            first, line = student.other_cells[title]
            if first.lower() != value.lower():
                whose = f" for {excerpt(student.name)}" if student.name else ""
                raise _ambiguous(
                    row, place, line, f"have {excerpt(first)} and {excerpt(value)}{whose}"
                )
        elif value:
            student.other_cells[title] = (value, row.line)
            self._remembered += 1
            if self._remembered > _MAX_REMEMBERED_CELLS:
                raise LimitExceeded("Too many columns could name students. Use `--name-column`.")


def _ambiguous(row: Row, place: int, first_line: int, evidence: str) -> InvalidInput:
    titles = [excerpt(row.layout.titles[p]) for p in (*row.layout.names, place)]
    nobody = "" if row.layout.names else f", or give it `{NO_NAMES}` if all rows are one person's"
    return InvalidInput(
        f"The students could be named by the column {' or '.join(titles)}: in {titles[-1]}, lines "
        f"{first_line} and {row.line} {evidence}. Choose with `--name-column`{nobody}.",
        field="name_column",
    )


def _tidy(cell: str) -> str:
    """Make spellings that look the same equal, and bound their length."""
    written = cell.strip()
    name = unicodedata.normalize(
        "NFC", " ".join(_INVISIBLE.sub("", written[: 4 * _MAX_NAME]).split())
    )
    if len(name) <= _MAX_NAME and len(written) <= 4 * _MAX_NAME:
        return name
    # The checksum keeps apart names that begin alike.
    checksum = zlib.crc32(written.lower().encode(errors="surrogatepass"))
    return f"{name[: _MAX_NAME - 9]}…{checksum:08x}"
