"""Judge every row of a file."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import IO, TextIO

from gridproof import registry
from gridproof.domain import Domain
from gridproof.engine.checking import check_answer
from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.findings.grade_report import GradeFindings
from gridproof.grading.gradebook import Gradebook
from gridproof.grading.grades import GradedRow
from gridproof.grading.roster import Roster
from gridproof.puzzle import Puzzle
from gridproof.reading.columns import Columns, Layout
from gridproof.reading.files import AnswerFile
from gridproof.reading.rows import ChoiceNeeded, Row, Skipped, spreadsheet_hint
from gridproof.reading.text import storable
from gridproof.space import MAX_CELLS, Params
from gridproof.verdict import IllegalMove, Verdict

#: Room for `(0, 999999), ` in every cell of the largest grid.
_ROW_CHARACTERS_PER_CELL = 16


@dataclass(frozen=True)
class Options:
    required: Domain | None = None
    counted: bool = False
    name_columns: Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None
    max_cells: int = MAX_CELLS


class Progress:
    """Follows a grading. This one does nothing; a job's saves its place, and may raise to stop."""

    def earlier_verdicts(self) -> Iterator[Verdict]:
        """The verdicts on the first rows, if an earlier attempt has judged them already."""
        return iter(())

    def checkpoint(self) -> None:
        """Called for every row, and on the way through a stretch without any."""

    def graded(self, row: GradedRow, fraction_read: Callable[[], float]) -> None:
        """Called for every row."""


def grade_file(
    puzzle: Puzzle, upload: IO[bytes], grades: TextIO, options: Options, progress: Progress
) -> GradeFindings:
    """Grade `upload`, write a verdict for each row to `grades`, and add them up.

    A bad row is rejected. Only a file that is unreadable or ambiguous raises `InvalidInput`.
    """
    row_limit = _ROW_CHARACTERS_PER_CELL * max(options.max_cells, MAX_CELLS)
    # Looking at the plug-ins too would start a process for each.
    others = [other for other in registry.BUILTIN.values() if other.id != puzzle.id]
    wanted = Columns(puzzle, options.name_columns, others)
    file = AnswerFile(upload, wanted, row_limit, progress.checkpoint)
    earlier = progress.earlier_verdicts()
    # A database without a name spills to disk, so memory stays flat for any file.
    with closing(sqlite3.connect("")) as scratch, closing(file):
        roster = Roster(scratch)
        book = Gradebook(puzzle, options.required, options.counted, scratch, grades)
        for row in file.rows(options.encoding, options.sheet):
            if isinstance(row, Skipped):
                book.skip(row)
                continue
            student, layout = roster.student_of(row), row.layout
            params, fault = _instance(puzzle, row, options.max_cells)
            verdict = next(earlier, None) or _judge(puzzle, row, params, fault, options.counted)
            graded = GradedRow(row.line, student, params, row.answer, verdict)
            book.add(graded)
            progress.graded(graded, file.fraction_read)
            row.answer = None  # Or a huge answer would still be held while the next is read.
            del graded, row.cells[:]
        students = roster.finish()
        findings = book.finish(students, progress.checkpoint)
    unnamed = sum(book.required_answered(student) for student in students if not student.name)
    if unnamed > 1 and len(students) > 1 and findings.verdict == "passed":
        problem = f"{unnamed:,} required rows have no name, so they may be several students'."
        raise ChoiceNeeded(f"{problem} Fill in the names.", "name_column", layout.other_titles)
    findings.name_columns = roster.name_columns
    findings.encoding, findings.sheet = file.encoding, file.sheet
    if findings.rejected > findings.accepted:
        fitting = (other.id for other in others if _fits_better(other, puzzle, layout, findings))
        findings.other_puzzle = next(fitting, None)
    return findings


def _instance(puzzle: Puzzle, row: Row, max_cells: int) -> tuple[Params | None, str | None]:
    """The row's parameters if they can be read, and what is wrong with the row if anything is."""
    try:
        return row.params(puzzle, max_cells), row.fault
    except InvalidInput as error:
        return None, row.fault or str(error)


def _judge(
    puzzle: Puzzle, row: Row, params: Params | None, fault: str | None, counted: bool
) -> Verdict:
    if params is None or row.answer is None:
        return _storable(Verdict.reject(MalformedAnswer.code, fault or "The row has no answer."))
    if counted and isinstance(row.answer, list) and not puzzle.text:
        row.answer = json.dumps(row.answer)  # Only the reader of text knows about counts.
    verdict = check_answer(puzzle, params, row.answer, counted)
    is_unread = verdict.code == MalformedAnswer.code or (puzzle.text and not verdict.valid)
    if is_unread and isinstance(row.answer, str):
        verdict = replace(verdict, message=verdict.message + spreadsheet_hint(row.answer.strip()))
    return _storable(verdict)


def _storable(verdict: Verdict) -> Verdict:
    """A plug-in's verdict may hold any text."""
    move = verdict.first_illegal
    move = move and IllegalMove(storable(move.code, 100), move.step, storable(move.message, 500))
    code, message = storable(verdict.code, 100), storable(verdict.message, 500)
    if (code, message, move) == (verdict.code, verdict.message, verdict.first_illegal):
        return verdict
    return replace(verdict, code=code, message=message, first_illegal=move)


def _fits_better(other: Puzzle, puzzle: Puzzle, layout: Layout, findings: GradeFindings) -> bool:
    """Whether `other` has more of the file's columns, or accepts most of its listed failures."""
    if Columns(other).layout(layout.titles).lacking:
        return False
    if other.space.names != puzzle.space.names:
        return len(other.space.names) > len(puzzle.space.names)
    right = 0
    for failure in (failures := findings.failures.entries):
        if failure.params and failure.answer is not None:
            with suppress(InvalidInput):
                right += check_answer(
                    other, other.space.check(failure.params), failure.answer
                ).valid
    return 2 * right > len(failures)
