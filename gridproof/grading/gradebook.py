"""Add up a grading: each student's totals, and the rows that are repeated or missing."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice
from typing import TextIO

from gridproof.domain import Domain
from gridproof.findings.findings import LISTED, rank_of
from gridproof.findings.grade_report import (
    DuplicateRow,
    GradeFindings,
    MissingRow,
    RowFailure,
    SkippedRow,
    StudentTotals,
)
from gridproof.grading.grades import GradedRow, GradesWriter, shown_answer
from gridproof.grading.roster import Student
from gridproof.puzzle import Puzzle
from gridproof.reading.rows import Skipped
from gridproof.space import Params
from gridproof.verdict import ASSERTED

#: Missing instances with a line of their own in the grades, shared among those who lack any.
MAX_MISSING_LINES = 10_000
_MISSING_PER_STUDENT = 3
_IS_KEY = "(student, instance) = (?, ?)"


class _Required:
    """The instances that each student must answer: a whole range, its sample, or none."""

    def __init__(self, domain: Domain | None) -> None:
        self.domain, self.count = domain, domain.instances if domain else 0
        sample = domain.sample.instances if domain and domain.sampled else []
        self._sample = {_as_text(params): params for params in sample}
        self._runs = domain.runs() if domain and not sample else []

    def __contains__(self, params: Params) -> bool:
        if self._sample:
            return _as_text(params) in self._sample
        return self.domain is not None and params in self.domain

    def __iter__(self) -> Iterator[Params]:
        """A range may be vast, so it is walked only as far as the caller goes."""
        yield from self._sample.values()
        for run in self._runs:
            assert self.domain
            space = self.domain.puzzle.space
            yield from (space.instance(run.group, n) for n in range(run.start, run.stop))


class Gradebook:
    def __init__(
        self,
        puzzle: Puzzle,
        required: Domain | None,
        counted: bool,
        scratch: sqlite3.Connection,
        grades: TextIO,
    ) -> None:
        self.findings = GradeFindings()
        if required:
            self.findings.scope, self.findings.sampled = required.describe(), required.sampled
        self._puzzle, self._required, self._counted = puzzle, _Required(required), counted
        self._scratch, self._grades = scratch, GradesWriter(puzzle, grades)
        self._counts: dict[int, Counter[str]] = defaultdict(Counter)
        scratch.execute(
            "CREATE TABLE answered (student, instance, line, solved, "
            "PRIMARY KEY (student, instance)) WITHOUT ROWID"
        )

    def add(self, row: GradedRow) -> None:
        def failure() -> RowFailure:
            answer = shown_answer(row.answer, self._puzzle.text, self._counted)
            name, verdict = row.student.name or None, asdict(row.verdict)
            return RowFailure(line=row.line, name=name, params=row.params, answer=answer, **verdict)

        self._grades.graded(row, None if row.params is None else self._enter(row, row.params))
        self._counts[row.student.number][row.result] += 1
        self.findings.expected += 1
        self.findings.asserted += row.verdict.proof == ASSERTED
        rank = (*rank_of(self._puzzle, row.params), self.findings.expected)
        self.findings.record(rank, row.params, row.verdict, failure)

    def skip(self, skipped: Skipped) -> None:
        self.findings.skipped += 1
        self.findings.skipped_rows.add((skipped.line,), SkippedRow(**skipped._asdict()))

    def finish(self, students: list[Student], checkpoint: Callable[[], None]) -> GradeFindings:
        """Count what is missing by subtraction, and walk the range only as far as is listed."""
        for student in students:
            counts = self._counts[student.number]
            # A line too broken to say whose it is does not add a student to the class.
            if student.name or counts["instances"] or len(students) == 1:
                counts["missing"] = self._required.count - counts["required"]
                self.findings.expected += counts["missing"]
            if not student.name and len(students) > 1:
                self.findings.unnamed = student.rows
        lacking = sum(counts["missing"] > 0 for counts in self._counts.values())
        share = max(1, MAX_MISSING_LINES // max(1, lacking))
        for student in students:
            counts = self._counts[student.number]
            listed = list(self._list_missing(student, share, checkpoint))
            totals = {name: counts[name] for name in StudentTotals.COUNTS}
            self.findings.students[student.name] = StudentTotals(
                name=student.name,
                account=student.account or None,
                missing_rows=listed[:_MISSING_PER_STUDENT],
                **totals,
            )
        return self.findings

    def _enter(self, row: GradedRow, params: Params) -> int | None:
        """Record an answer. If it repeats one of the student's instances, return the first line."""
        key, counts = _key(row.student, params), self._counts[row.student.number]
        insert = "INSERT OR IGNORE INTO answered VALUES (?, ?, ?, ?)"
        if self._scratch.execute(insert, (*key, row.line, row.verdict.valid)).rowcount:
            counts["instances"] += 1
            counts["required"] += params in self._required
            counts["solved"] += row.verdict.valid
            return None
        if row.verdict.valid:
            update = f"UPDATE answered SET solved = 1 WHERE {_IS_KEY} AND NOT solved"
            counts["solved"] += self._scratch.execute(update, key).rowcount
        counts["duplicates"] += 1
        first_line, name = self._first_line(key), row.student.name or None
        if first_line and self.findings.duplicate_rows.would_keep(rank := (row.line,)):
            repeat = DuplicateRow(params=params, name=name, line=row.line, first_line=first_line)
            self.findings.duplicate_rows.add(rank, repeat)
        return first_line

    def _first_line(self, key: tuple[int, str]) -> int | None:
        found = self._scratch.execute(f"SELECT line FROM answered WHERE {_IS_KEY}", key).fetchone()
        return None if found is None else int(found[0])

    def _list_missing(
        self, student: Student, most: int, checkpoint: Callable[[], None]
    ) -> Iterator[Params]:
        missing = self._counts[student.number]["missing"]
        unanswered = (p for p in self._required if self._first_line(_key(student, p)) is None)
        for number, params in enumerate(islice(unanswered, min(missing, most))):
            checkpoint()
            self._grades.missing(student, params, "No row answers this instance.")
            if number < LISTED:
                gap = MissingRow(params=params, name=student.name or None)
                self.findings.missing_rows.add((student.number, number), gap)
            yield params
        if missing > most:
            self._grades.missing(student, None, f"Missing but not listed: {missing - most:,} more.")


def _as_text(params: Params) -> str:
    """SQLite's integers stop at 64 bits, so an instance is kept as text."""
    return " ".join(map(str, params.values()))


def _key(student: Student, params: Params) -> tuple[int, str]:
    return student.number, _as_text(params)
