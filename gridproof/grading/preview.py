"""Show how a file would be read, so that its teacher can choose before anything is judged."""

import time
from contextlib import closing, suppress
from itertools import islice
from typing import IO

from gridproof.errors import InvalidInput
from gridproof.findings.grade import Difference, Refusal
from gridproof.findings.reports import Model
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.roster import Roster, Student
from gridproof.puzzle import Puzzle
from gridproof.reading.choices import Choices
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
            cells = dict(islice(row.cells.items(), _COLUMNS))
            if isinstance(row.answer, str | list) and ANSWER in row.roles.columns:
                cells[row.roles.columns[ANSWER]] = str(row.answer[:_CHARACTERS])
            cells = {title: one_line(cell, _CHARACTERS) for title, cell in cells.items()}
            rows.append(FirstRow(line=row.line, cells=cells))

    roster = Roster(AnswerFile(puzzle, upload, choices, settings, checkpoint))
    try:
        with closing(roster.file), suppress(TimeoutError):
            roster.read(keep)
    except InvalidInput as error:
        refusal = Refusal.of(error)
    headings, columns = (roster.roles.headings, roster.roles.columns) if roster.roles else ({}, {})
    return Preview(
        headings=list(headings | roster.titles)[:_COLUMNS],
        columns=columns,
        name_columns=roster.name_columns,
        rows=rows,
        students=roster.students or None,
        differences=list(roster.differences.values())[:_COLUMNS],
        sheet=roster.file.sheet,
        refusal=refusal,
    )
