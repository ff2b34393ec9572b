"""What a grading adds to its findings: each student's totals, repeated rows and missing ones."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from gridproof.engine.checking import replayable
from gridproof.errors import InvalidInput
from gridproof.findings.grade_report import StudentTotals
from gridproof.findings.untyped import LISTED, Entry, Findings
from gridproof.grading.ledger import Ledger
from gridproof.grading.results import Results, result_of
from gridproof.grading.roster import Roster, Student
from gridproof.reading.rows import Skipped
from gridproof.space import Domain, Params
from gridproof.verdict import Verdict

#: Missing instances with a line of their own in the results, shared among those who lack any.
MAX_MISSING_LINES = 10_000


class GradedRow(NamedTuple):
    line: int
    student: Student
    params: Params | None
    answer: str | None
    verdict: Verdict


class Gradebook:
    def __init__(
        self, required: Domain | None, counted: bool, ledger: Ledger, results: Results
    ) -> None:
        self._required, self._counted = required, counted
        self._ledger, self._results = ledger, results
        self._findings = Findings(
            details={"duplicate_rows": [], "missing_rows": [], "skipped_rows": [], "skipped": 0}
        )

    def add(self, row: GradedRow) -> None:
        def evidence() -> Entry:
            answer = replayable(row.answer, self._counted)
            return {"line": row.line, "name": row.student.name or None, "answer": answer}

        first_line = None if row.params is None else self._enter(row, row.params)
        self._results.graded(row.line, row.student.name, row.params, row.verdict, first_line)
        result = result_of(row.verdict)
        setattr(row.student, result, getattr(row.student, result) + 1)
        self._findings.expected += 1
        self._findings.record(row.params, row.verdict, evidence)

    def skip(self, skipped: Skipped) -> None:
        self._findings.details["skipped"] += 1
        self._list("skipped_rows", **skipped._asdict())

    def finish(self, roster: Roster, checkpoint: Callable[[], None]) -> Findings:
        students = list(roster.students.values())
        if self._required is not None:
            self._add_missing(students, self._required, checkpoint)
            self._refuse_a_pass_without_a_name(students)
        totals = [
            {name: getattr(student, name) for name in StudentTotals.model_fields}
            for student in sorted(students, key=lambda student: student.name.casefold())
        ]
        self._findings.details |= {
            "students": totals if any(student.name for student in students) else [],
            "name_columns": list(roster.name_columns),
            "duplicates": sum(student.duplicates for student in students),
            "solved": sum(student.solved for student in students),
        }
        return self._findings

    def _enter(self, row: GradedRow, params: Params) -> int | None:
        student = row.student
        first_line = self._ledger.enter(student.number, params, row.line, row.verdict.valid)
        if first_line is None:
            student.instances += 1
            student.required_instances += self._required is not None and params in self._required
            student.solved += row.verdict.valid
            return None
        student.duplicates += 1
        student.solved += row.verdict.valid and self._ledger.mark_solved(student.number, params)
        name = student.name or None
        self._list("duplicate_rows", params=params, name=name, line=row.line, first_line=first_line)
        return first_line

    def _add_missing(
        self, students: list[Student], required: Domain, checkpoint: Callable[[], None]
    ) -> None:
        """Count what is missing by subtraction, and walk the range only as far as is listed."""
        instances = required.instances
        for student in students:
            # A line too broken to say whose it is does not add a student to the class.
            if student.name or student.instances or len(students) == 1:
                student.missing = instances - student.required_instances
                self._findings.expected += student.missing
        lacking = [student for student in students if student.missing]
        for student in lacking:
            listed = min(student.missing, max(1, MAX_MISSING_LINES // len(lacking)))
            for params in islice(self._ledger.unanswered(student.number, required), listed):
                self._results.missing(student.name, params, "No row answers this instance.")
                self._list("missing_rows", params=params, name=student.name or None)
                checkpoint()
            if unlisted := student.missing - listed:
                message = f"Missing but not listed: {unlisted:,} more."
                self._results.missing(student.name, None, message)

    def _refuse_a_pass_without_a_name(self, students: list[Student]) -> None:
        """Among named students, the rows without a name may be those of several."""
        unnamed = sum(student.required_instances for student in students if not student.name)
        if unnamed > 1 and len(students) > 1 and self._findings.verdict == "passed":
            raise InvalidInput(
                f"{unnamed:,} required rows have no name, so they may be several students'. "
                "Fill in the names, or choose another column with `--name-column`.",
                field="name_column",
            )

    def _list(self, title: str, **entry: object) -> None:
        if len(self._findings.details[title]) < LISTED:
            self._findings.details[title].append(entry)
