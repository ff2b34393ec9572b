"""Judge every row of a file."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import TextIO

from gridproof.domain import Domain
from gridproof.engine.checking import check_answer
from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.findings.grade import GradeFindings
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.gradebook import Gradebook
from gridproof.grading.grades import GradedRow
from gridproof.grading.roster import Roster
from gridproof.reading.rows import Row, SkippedRow, skipped, spreadsheet_hint
from gridproof.reading.text import storable
from gridproof.space import Params
from gridproof.verdict import IllegalMove, Verdict


def grade_file(
    file: AnswerFile,
    required: Domain | None,
    grades: TextIO,
    earlier: Iterable[Verdict] = (),
    watch: Callable[[GradedRow], None] = lambda row: None,
) -> GradeFindings:
    """Grade the file, write a verdict for each row to `grades`, and add them up.

    A bad row is rejected. Only a file that is unreadable or ambiguous raises `InvalidInput`, and
    it does so before any row is judged. The first rows get the `earlier` verdicts, if any.
    """
    roster, earlier = Roster(file), iter(earlier)
    # A database without a name spills to disk, so memory stays flat for any file.
    with closing(file), closing(sqlite3.connect("")) as scratch:
        roster.read()
        book = Gradebook(file, required, scratch, grades)
        for row in roster.rows():
            if isinstance(row, SkippedRow):
                book.skip(row)
            elif student := roster.student_of(row):
                params = _instance(file, row)
                verdict = next(earlier, None) or _storable(_judge(file, row, params))
                book.add(graded := GradedRow(row.line, student, params, row.answer, verdict))
                watch(graded)
                del graded  # Or a huge answer would still be held while the next is read.
            else:
                book.skip(skipped(row.line, "no_student", row.cells.values()))
        findings = book.finish(roster.students)
    findings.name_columns = roster.name_columns
    findings.differences = list(roster.differences.values())[:100]
    findings.encoding, findings.sheet = file.encoding, file.sheet
    if findings.rejected > findings.accepted:
        findings.other_puzzle = next(iter(roster.other_puzzles()), None)
    return findings


def _instance(file: AnswerFile, row: Row) -> Params | None:
    """The row's parameters. If they cannot be read, that becomes the row's fault."""
    try:
        return row.params(file.puzzle, file.settings.max_cells)
    except InvalidInput as error:
        row.fault = row.fault or str(error)
        return None


def _judge(file: AnswerFile, row: Row, params: Params | None) -> Verdict:
    puzzle, counted = file.puzzle, file.choices.counted
    if params is None or row.answer is None:
        return Verdict.reject(MalformedAnswer.code, row.fault or "The row has no answer.")
    if counted and isinstance(row.answer, list) and not puzzle.text:
        row.answer = json.dumps(row.answer)  # Only the reader of text knows about counts.
    verdict = check_answer(puzzle, params, row.answer, counted)
    is_unread = verdict.code == MalformedAnswer.code or (puzzle.text and not verdict.valid)
    if is_unread and isinstance(row.answer, str):
        return replace(verdict, message=verdict.message + spreadsheet_hint(row.answer.strip()))
    return verdict


def _storable(verdict: Verdict) -> Verdict:
    """A plug-in's verdict may hold any text."""
    move = verdict.first_illegal
    move = move and IllegalMove(storable(move.code, 100), move.step, storable(move.message, 500))
    code, message = storable(verdict.code, 100), storable(verdict.message, 500)
    return replace(verdict, code=code, message=message, first_illegal=move)
