"""Judge every row of a file."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import TextIO

from gridproof.domain import Domain
from gridproof.engine.checking import check_answer
from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.findings.grade_report import GradeFindings
from gridproof.grading.class_file import ClassFile
from gridproof.grading.gradebook import Gradebook
from gridproof.grading.grades import GradedRow
from gridproof.puzzle import Puzzle
from gridproof.reading.rows import Row, Skipped, spreadsheet_hint
from gridproof.reading.text import storable
from gridproof.space import Params
from gridproof.verdict import IllegalMove, Verdict


class Progress:
    """Follows a grading. This one does nothing; a job's saves its place, and may raise to stop."""

    def earlier_verdicts(self) -> Iterator[Verdict]:
        """The verdicts on the first rows, if an earlier attempt has judged them already."""
        return iter(())

    def graded(self, row: GradedRow, fraction_read: Callable[[], float]) -> None:
        """Called for every row."""


def grade_file(
    file: ClassFile, required: Domain | None, grades: TextIO, progress: Progress
) -> GradeFindings:
    """Grade the file, write a verdict for each row to `grades`, and add them up.

    A bad row is rejected. Only a file that is unreadable or ambiguous raises `InvalidInput`.
    """
    puzzle, counted, roster = file.puzzle, file.choices.counted, file.roster
    file.find_students()
    earlier = progress.earlier_verdicts()
    # A database without a name spills to disk, so memory stays flat for any file.
    with closing(sqlite3.connect("")) as scratch:
        book = Gradebook(puzzle, required, counted, scratch, grades)
        for row in file.rows():
            if isinstance(row, Skipped):
                book.skip(row)
            elif student := roster.student_of(row):
                params, fault = _instance(puzzle, row, file.max_cells)
                verdict = next(earlier, None) or _judge(puzzle, row, params, fault, counted)
                graded = GradedRow(row.line, student, params, row.answer, verdict)
                book.add(graded)
                progress.graded(graded, file.reader.fraction_read)
                del graded  # Or a huge answer would still be held while the next is read.
            else:
                book.skip(Skipped.of(row.line, "no_student", row.cells))
        findings = book.finish(roster.students, file.checkpoint)
    findings.name_columns, findings.differences = roster.name_columns, roster.differences
    findings.encoding, findings.sheet = file.reader.encoding, file.reader.sheet
    if findings.rejected > findings.accepted:
        fitting = (other.id for other in file.other_puzzles() if _fits(other, puzzle, findings))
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


def _fits(other: Puzzle, puzzle: Puzzle, findings: GradeFindings) -> bool:
    """Whether `other` has more of the file's columns, or accepts most of its listed failures."""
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
