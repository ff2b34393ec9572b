"""Show how a file would be read, so that its teacher can choose before anything is judged."""

import time
from contextlib import closing
from typing import IO

from gridproof.errors import InvalidInput
from gridproof.findings.grade_report import Difference, Refusal
from gridproof.findings.reports import Model
from gridproof.grading.class_file import Choices, ClassFile, refusal_of
from gridproof.grading.roster import Student
from gridproof.puzzle import Puzzle
from gridproof.reading.columns import ANSWER
from gridproof.reading.rows import Row
from gridproof.reading.text import one_line
from gridproof.settings.model import Settings

#: A preview runs in the server's own process, which has other requests to answer.
MAX_SECONDS = 20
_ROWS, _COLUMNS, _CHARACTERS = 5, 200, 60


class FirstRow(Model):
    line: int
    cells: dict[str, str]
    """The beginning of each, by heading."""


class Preview(Model):
    headings: list[str]
    columns: dict[str, str]
    """The headings of the parameters and the answer, by role."""
    name_columns: list[str]
    rows: list[FirstRow]
    students: list[Student] | None
    """Null if the file was not read to its end, which takes too long or needs a choice first."""
    differences: list[Difference]
    sheet: str | None
    refusal: Refusal | None
    """Why the file would not be graded with these choices."""


def preview(puzzle: Puzzle, upload: IO[bytes], choices: Choices, settings: Settings) -> Preview:
    deadline, refusal = time.monotonic() + MAX_SECONDS, None
    rows: list[FirstRow] = []

    def checkpoint() -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    def keep(row: Row) -> None:
        if len(rows) < _ROWS:
            cells = dict(zip(row.roles.titles[:_COLUMNS], row.cells, strict=False))
            if isinstance(row.answer, str | list):  # An object's answer is not among its cells.
                cells[row.roles.titles[row.roles.places[ANSWER]]] = str(row.answer[:_CHARACTERS])
            cells = {title: one_line(cell, _CHARACTERS) for title, cell in cells.items()}
            rows.append(FirstRow(line=row.line, cells=cells))

    with closing(ClassFile(puzzle, upload, choices, settings, checkpoint)) as file:
        try:
            file.find_students(keep)
        except InvalidInput as error:
            refusal = refusal_of(error)
        except TimeoutError:
            pass
    titles, places = (file.roles.titles, file.roles.places) if file.roles else ((), {})
    return Preview(
        headings=list(dict.fromkeys([*titles, *file.roster.titles]))[:_COLUMNS],
        columns={role: titles[place] for role, place in places.items()},
        name_columns=file.roster.name_columns,
        rows=rows,
        students=file.roster.students or None,
        differences=file.roster.differences,
        sheet=file.reader.sheet,
        refusal=refusal,
    )
