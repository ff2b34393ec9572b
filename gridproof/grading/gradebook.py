"""Add up a grading: each student's totals, and the rows that are repeated or missing."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from gridproof.domain import Domain
from gridproof.findings.findings import LISTED, rank_of
from gridproof.findings.grade import (
    DuplicateRow,
    GradeFindings,
    MissingRow,
    RowFailure,
    StudentTotals,
)
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.grades import GradedRow, GradesWriter, shown_answer
from gridproof.grading.roster import Student
from gridproof.reading.rows import SkippedRow
from gridproof.space import Params
from gridproof.verdict import ASSERTED

#: Missing instances with a line of their own in the grades, shared among those who lack any.
MAX_MISSING_LINES = 10_000
_MISSING_PER_STUDENT = 3
_CREATE = """CREATE TABLE answered (
    student, instance, line, required, solved, repeats, PRIMARY KEY (student, instance)
) WITHOUT ROWID"""
_ENTER = """INSERT INTO answered VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE
SET solved = solved OR excluded.solved, repeats = repeats + 1 RETURNING line, repeats"""
_SUMS = "SELECT student, sum(required), sum(solved), sum(repeats) FROM answered GROUP BY student"
_FIND = "SELECT 1 FROM answered WHERE student = ? AND instance = ?"


class Gradebook:
    def __init__(
        self, file: AnswerFile, required: Domain | None, scratch: sqlite3.Connection, grades: TextIO
    ) -> None:
        self._file, self._required, self._scratch = file, required, scratch
        self._findings, self._grades = GradeFindings(), GradesWriter(file.puzzle, grades)
        self._counts: dict[int, Counter[str]] = defaultdict(Counter)
        self._runs = required.runs() if required else []
        self._sample: set[str] | None = None
        if required:
            self._findings.scope, self._findings.sampled = required.describe(), required.sampled
        if required and required.sampled:
            self._sample = set(map(_as_text, required.sample.instances))
            if shortfall := required.sample.summary.shortfall:
                self._findings.unreached = True
                self._findings.scope = f"{self._findings.scope} {shortfall}"
        scratch.execute(_CREATE)

    def add(self, row: GradedRow) -> None:
        def failure() -> RowFailure:
            answer = shown_answer(row.answer, self._file.puzzle.text, self._file.choices.counted)
            return RowFailure(**row.as_failure(), answer=answer)

        self._grades.graded(row, None if row.params is None else self._enter(row, row.params))
        self._counts[row.student.number][row.result] += 1
        self._findings.expected += 1
        self._findings.asserted += row.verdict.proof == ASSERTED
        rank = (*rank_of(self._file.puzzle, row.params), self._findings.expected)
        self._findings.record(rank, row.params, row.verdict, failure)

    def skip(self, skipped: SkippedRow) -> None:
        self._findings.skipped += 1
        self._findings.skipped_rows.add((skipped.line,), skipped)

    def finish(self, students: list[Student]) -> GradeFindings:
        """Count what is missing by subtraction, and walk the range only as far as is listed."""
        findings, due = self._findings, self._required.instances if self._required else 0
        # A line too broken to say whose it is does not add a student to the class.
        missing = {each.number: due for each in students if each.name or len(students) == 1}
        for number, required, solved, repeats in self._scratch.execute(_SUMS):
            self._counts[number].update(solved=solved, duplicates=repeats)
            missing[number] = due - required
        findings.expected += sum(missing.values())
        share = max(1, MAX_MISSING_LINES // max(1, sum(map(bool, missing.values()))))
        for student in students:
            counts = self._counts[student.number]
            counts["missing"] = missing.get(student.number, 0)
            findings.students[student.name] = StudentTotals(
                name=student.name,
                account=student.account or None,
                missing_rows=self._list_missing(student, counts["missing"], share),
                **{name: counts[name] for name in StudentTotals.COUNTS},
            )
            if not student.name and len(students) > 1:
                findings.unnamed = student.rows
        return findings

    def _enter(self, row: GradedRow, params: Params) -> int | None:
        """Record an answer. If it repeats one of the student's instances, return the first line."""
        instance = _as_text(params)
        in_range = self._required is not None and params in self._required
        is_required = in_range if self._sample is None else instance in self._sample
        values = row.student.number, instance, row.line, is_required, row.verdict.valid
        first_line, repeats = self._scratch.execute(_ENTER, values).fetchone()
        if repeats and self._findings.duplicate_rows.would_keep(rank := (row.line,)):
            name = row.student.name or None
            repeat = DuplicateRow(params=params, name=name, line=row.line, first_line=first_line)
            self._findings.duplicate_rows.add(rank, repeat)
        return first_line if repeats else None

    def _list_missing(self, student: Student, missing: int, most: int) -> list[Params]:
        """Write a line of the grades for each of the first, and return the very first few."""
        listed = list(islice(self._unanswered(student), min(missing, most)))
        for number, params in enumerate(listed):
            self._grades.missing(student, params, "No row answers this instance.")
            if number < LISTED:
                gap = MissingRow(params=params, name=student.name or None)
                self._findings.missing_rows.add((student.number, number), gap)
        if missing > most:
            self._grades.missing(student, None, f"Missing but not listed: {missing - most:,} more.")
        return listed[:_MISSING_PER_STUDENT]

    def _unanswered(self, student: Student) -> Iterator[Params]:
        """A range may be vast, so it is walked only as far as the caller goes."""
        for run in self._runs:
            for number in range(run.start, run.stop):
                self._file.checkpoint()
                params = self._file.puzzle.space.instance_at((*run.group, number))
                if not self._scratch.execute(_FIND, (student.number, _as_text(params))).fetchone():
                    yield params


def _as_text(params: Params) -> str:
    """SQLite's integers stop at 64 bits, so an instance is kept as text."""
    return " ".join(map(str, params.values()))
