"""Add up verdicts, in memory that does not grow with the number of rows."""

import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from gridproof.errors import LimitExceeded
from gridproof.findings.findings import LISTED
from gridproof.findings.grade_report import (
    DuplicateRow,
    Grades,
    MissingRow,
    RowFailure,
    StudentTotals,
)
from gridproof.grading.ledger import Ledger
from gridproof.grading.results import Results
from gridproof.space import Domain, Params, smallest_first
from gridproof.verdict import Verdict

MAX_NAMES = 10_000
#: Missing instances with a line of their own in the results, shared among those who lack any.
MAX_MISSING_LINES = 10_000


@dataclass(slots=True)
class _Student:
    """All rows under one name. The rows without a name count as one more student."""

    number: int
    accepted: int = 0
    rejected: int = 0
    duplicates: int = 0
    missing: int = 0
    instances: int = 0
    required_instances: int = 0


class Tally:
    def __init__(self, required: Domain | None, ledger: Ledger, results: Results) -> None:
        self._required, self._ledger, self._results = required, ledger, results
        self._students: dict[str, _Student] = {}
        self._reasons: Counter[str] = Counter()
        self._failures: list[RowFailure] = []
        self._duplicates: list[DuplicateRow] = []
        self._missing: list[MissingRow] = []

    def add(
        self,
        line: int,
        name: str,
        params: Params | None,
        verdict: Verdict,
        replay: Callable[[], list[int] | None],
    ) -> None:
        """`replay` gives the answer to keep. It is called only for a failure that is listed."""
        student = self._student(name, line)
        first_line = None if params is None else self._enter(student, name, params, line)
        self._results.graded(line, name, params, verdict, first_line)
        if verdict.valid:
            student.accepted += 1
            return
        student.rejected += 1
        self._reasons[verdict.code] += 1
        place = bisect.bisect(self._failures, _rank(params), key=lambda kept: _rank(kept.params))
        if place < LISTED:
            failure = RowFailure(
                line=line,
                name=name or None,
                params=params,
                code=verdict.code,
                step=verdict.step,
                message=verdict.message,
                answer=replay(),
            )
            self._failures.insert(place, failure)
            del self._failures[LISTED:]

    def add_missing(self, on_step: Callable[[], None]) -> None:
        """Count what is missing by subtraction, and walk the range only as far as is listed."""
        if self._required is None:
            return
        for name, student in self._students.items():
            # A line too broken to say whose it is does not add a student to the class.
            if name or student.instances or len(self._students) == 1:
                student.missing = self._required.instances - student.required_instances
        lacking = {name: student for name, student in self._students.items() if student.missing}
        for name, student in lacking.items():
            listed = min(student.missing, max(1, MAX_MISSING_LINES // len(lacking)))
            for params in islice(self._ledger.unanswered(student.number, self._required), listed):
                self._results.missing(name, params, "No row answers this instance.")
                if len(self._missing) < LISTED:
                    self._missing.append(MissingRow(params=params, name=name or None))
                on_step()
            if unlisted := student.missing - listed:
                self._results.missing(name, None, f"Missing but not listed: {unlisted:,} more.")

    def grades(self) -> Grades:
        totals = [
            StudentTotals(
                name=name,
                accepted=student.accepted,
                rejected=student.rejected,
                duplicates=student.duplicates,
                missing=student.missing,
            )
            for name, student in sorted(self._students.items(), key=lambda s: s[0].casefold())
        ]
        rejected, missing = self._reasons.total(), sum(student.missing for student in totals)
        return Grades(
            verdict="failed" if rejected else "incomplete" if missing else "passed",
            accepted=sum(student.accepted for student in totals),
            rejected=rejected,
            duplicates=sum(student.duplicates for student in totals),
            missing=missing,
            reasons=dict(self._reasons.most_common()),
            students=totals if any(self._students) else [],
            failures=self._failures,
            duplicate_rows=self._duplicates,
            missing_rows=self._missing,
        )

    def _student(self, name: str, line: int) -> _Student:
        if name not in self._students:
            if len(self._students) == MAX_NAMES:
                raise LimitExceeded(
                    f"By line {line} the file has more than {MAX_NAMES:,} different names. "
                    "Split it, or rename the name column if it does not hold students."
                )
            self._students[name] = _Student(number=len(self._students))
        return self._students[name]

    def _enter(self, student: _Student, name: str, params: Params, line: int) -> int | None:
        first_line = self._ledger.enter(student.number, params, line)
        if first_line is None:
            student.instances += 1
            student.required_instances += self._required is not None and params in self._required
            return None
        student.duplicates += 1
        if len(self._duplicates) < LISTED:
            self._duplicates.append(
                DuplicateRow(params=params, name=name or None, line=line, first_line=first_line)
            )
        return first_line


def _rank(params: Params | None) -> tuple[int, ...]:
    """Smallest first, and rows without an instance last."""
    return (1,) if params is None else (0, *smallest_first(params))
