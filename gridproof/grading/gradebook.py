"""What a grading adds to its findings: each student's totals, repeated rows and missing ones."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from gridproof.errors import LimitExceeded
from gridproof.findings.findings import LISTED, Entry, Findings
from gridproof.grading.ledger import Ledger
from gridproof.grading.results import Results, result_of
from gridproof.space import Domain, Params
from gridproof.verdict import Verdict

MAX_NAMES = 10_000
#: Missing instances with a line of their own in the results, shared among those who lack any.
MAX_MISSING_LINES = 10_000
_TOTALS = ("accepted", "rejected", "unproven", "duplicates", "missing")


@dataclass(slots=True)
class _Student:
    """All rows under one name. The rows without a name count as one more student."""

    number: int
    totals: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_TOTALS, 0))
    instances: int = 0
    required_instances: int = 0


class Gradebook:
    def __init__(self, required: Domain | None, ledger: Ledger, results: Results) -> None:
        self._required, self._ledger, self._results = required, ledger, results
        self._students: dict[str, _Student] = {}
        self.findings = Findings(details={"duplicate_rows": [], "missing_rows": []})

    def add(
        self,
        line: int,
        name: str,
        params: Params | None,
        verdict: Verdict,
        evidence: Callable[[], Entry],
    ) -> None:
        student = self._student(name, line)
        first_line = None if params is None else self._enter(student, name, params, line)
        self._results.graded(line, name, params, verdict, first_line)
        student.totals[result_of(verdict)] += 1
        self.findings.expected += 1
        self.findings.record(params, verdict, evidence)

    def finish(self, checkpoint: Callable[[], None]) -> Findings:
        if self._required is not None:
            self._add_missing(self._required, checkpoint)
        by_name = sorted(self._students.items(), key=lambda item: item[0].casefold())
        students = [{"name": name, **student.totals} for name, student in by_name]
        self.findings.details |= {
            "students": students if any(self._students) else [],
            "duplicates": sum(student.totals["duplicates"] for _, student in by_name),
        }
        return self.findings

    def _add_missing(self, required: Domain, checkpoint: Callable[[], None]) -> None:
        """Count what is missing by subtraction, and walk the range only as far as is listed."""
        instances = required.instances
        lacking = {
            name: student
            for name, student in self._students.items()
            # A line too broken to say whose it is does not add a student to the class.
            if name or student.instances or len(self._students) == 1
            if student.required_instances < instances
        }
        for name, student in lacking.items():
            missing = student.totals["missing"] = instances - student.required_instances
            self.findings.expected += missing
            listed = min(missing, max(1, MAX_MISSING_LINES // len(lacking)))
            for params in islice(self._ledger.unanswered(student.number, required), listed):
                self._results.missing(name, params, "No row answers this instance.")
                self._list("missing_rows", params=params, name=name or None)
                checkpoint()
            if unlisted := missing - listed:
                self._results.missing(name, None, f"Missing but not listed: {unlisted:,} more.")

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
        first = self._ledger.enter(student.number, params, line)
        if first is None:
            student.instances += 1
            student.required_instances += self._required is not None and params in self._required
        else:
            student.totals["duplicates"] += 1
            self._list(
                "duplicate_rows", params=params, name=name or None, line=line, first_line=first
            )
        return first

    def _list(self, title: str, **entry: object) -> None:
        if len(self.findings.details[title]) < LISTED:
            self.findings.details[title].append(entry)
