"""The report of a grading."""

from typing import Any, Literal

from pydantic import Field

from gridproof.findings.reports import Failure, Model, Timings
from gridproof.findings.untyped import Findings, Outcome
from gridproof.verdict import IllegalMove


class RowFailure(Failure):
    line: int
    name: str | None = None
    first_illegal: IllegalMove | None = None
    """For `wrong_length`: the first illegal move among those that were given."""


class RejectedRow(RowFailure):
    number: int
    """Its place among the file's rejected rows, from 0."""
    text: str | None
    """The beginning of the answer as it was written."""


class SkippedRow(Model):
    line: int
    reason: str
    """`title`, `units`, `totals` or `comment`."""
    text: str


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
    solved: int | None = None
    """Distinct instances with an accepted answer. Null in a report of release 1.0.0."""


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
    solved: int | None = None
    """Distinct instances with an accepted answer, summed over names."""
    refuted: list[dict[str, int]] = Field(default_factory=list)
    """Instances that the puzzle calls impossible, but for which a row has a valid answer."""
    skipped: int = 0
    """Lines that are part of the table's layout, such as titles and totals."""
    skipped_rows: list[SkippedRow] = Field(default_factory=list)
    """The first ones."""
    name_columns: list[str] = Field(default_factory=list)
    """The columns by which students were told apart."""
    encoding: str | None = None
    sheet: str | None = None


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
    filename: str | None = None
    range_required: bool = False
    """Without a required range, nothing was checked for being missing."""
