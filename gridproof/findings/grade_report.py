"""The report of a grading."""

from typing import Any, Literal

from gridproof.findings.findings import Findings, Outcome
from gridproof.findings.reports import Failure, Model, Timings


class RowFailure(Failure):
    line: int
    name: str | None = None


class DuplicateRow(Model):
    params: dict[str, int]
    name: str | None
    line: int
    first_line: int


class MissingRow(Model):
    params: dict[str, int]
    name: str | None


class StudentTotals(Model):
    name: str
    accepted: int
    rejected: int
    unproven: int = 0
    duplicates: int
    missing: int


class Grades(Model):
    """The totals for a file of answers."""

    verdict: Outcome
    accepted: int
    rejected: int
    unproven: int = 0
    """Empty answers that the puzzle can neither prove nor refute. They are in neither count."""
    duplicates: int
    """Rows that repeat an instance under the same name. They are graded too."""
    missing: int
    """Required instances without a row, summed over names."""
    reasons: dict[str, int]
    """Rejected rows by verdict code."""
    students: list[StudentTotals]
    failures: list[RowFailure]
    """The smallest ones."""
    duplicate_rows: list[DuplicateRow]
    """The first ones."""
    missing_rows: list[MissingRow]
    """The first ones."""


def grades_in(findings: Findings) -> dict[str, Any]:
    """The fields of `Grades`. An unproven answer has a row, so it is not among the missing."""
    return findings.summary() | findings.details | {"missing": findings.missing - findings.unproven}


class GradeReport(Grades):
    """The findings of a grade job."""

    job: str
    kind: Literal["grade"]
    puzzle: str
    validator_version: int
    timings: Timings
