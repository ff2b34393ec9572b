"""What a grading finds, and its report."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, computed_field

from gridproof.errors import InvalidInput
from gridproof.findings.findings import Findings, Outcome, Smallest
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.reading.choices import ChoiceField, ChoiceNeeded
from gridproof.reading.rows import SkippedRow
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


class DuplicateRow(Model):
    params: dict[str, int]
    name: str | None
    line: int
    first_line: int


class MissingRow(Model):
    params: dict[str, int]
    name: str | None


class Difference(Model):
    """Two rows that count as one student's, although they differ in a column that is ignored."""

    column: str
    name: str
    lines: tuple[int, int]
    cells: tuple[str, str]


class StudentTotals(Model):
    COUNTS: ClassVar = ("accepted", "rejected", "unproven", "duplicates", "missing", "solved")

    name: str
    """Empty for the rows that have no name."""
    account: str | None = None
    """The e-mail address, login or number by which the student was told from namesakes."""
    accepted: int
    rejected: int
    unproven: int
    duplicates: int
    missing: int
    solved: int
    """Distinct instances with an accepted answer."""
    missing_rows: list[dict[str, int]] = Field(default_factory=list)
    """The first few instances that this student lacks."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Outcome:
        """The student's own mark. Rows without a name may be several people's, so cannot pass."""
        if self.rejected:
            return "failed"
        return "incomplete" if self.unproven or self.missing or not self.name else "passed"


class Refusal(Model):
    """Why a file was not graded, and the choice that would settle it, if there is one."""

    message: str
    field: ChoiceField | None = None
    options: list[str] = Field(default_factory=list)
    """The file's own columns or sheets, the usual encodings, or the puzzles that fit the file."""
    suggested: list[str] = Field(default_factory=list)
    """The columns that together tell all doubtful rows of the file apart."""

    @classmethod
    def of(cls, error: InvalidInput) -> Self:
        if isinstance(error, ChoiceNeeded):
            return cls(message=error.problem, **vars(error))
        return cls(message=str(error))


@dataclass
class GradeFindings(Findings):
    """A grading has one shard, so these are never merged."""

    failures: Smallest[RowFailure] = field(default_factory=Smallest)
    asserted: int = 0
    students: dict[str, StudentTotals] = field(default_factory=dict)
    duplicate_rows: Smallest[DuplicateRow] = field(default_factory=Smallest)
    missing_rows: Smallest[MissingRow] = field(default_factory=Smallest)
    skipped: int = 0
    skipped_rows: Smallest[SkippedRow] = field(default_factory=Smallest)
    scope: str | None = None
    sampled: bool = False
    name_columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    sheet: str | None = None
    other_puzzle: str | None = None
    unnamed: int = 0
    differences: list[Difference] = field(default_factory=list)

    @property
    def verdict(self) -> Outcome:
        verdict = super().verdict
        return "incomplete" if verdict == "passed" and self.unnamed else verdict

    def summary(self) -> dict[str, Any]:
        students = sorted(self.students.values(), key=lambda student: student.name.casefold())
        return {
            **{name: v.entries if isinstance(v, Smallest) else v for name, v in vars(self).items()},
            **super().summary(),
            "missing": self.missing - self.unproven,  # An unproven answer does have a row.
            "students": students if any(self.students) else [],
            "duplicates": sum(student.duplicates for student in students),
            "solved": sum(student.solved for student in students),
        }


class GradeReport(Model):
    """The findings of a grade job."""

    job: str
    kind: Literal["grade"]
    puzzle: str
    validator_version: int
    timings: Timings
    verdict: Outcome
    accepted: int
    rejected: int
    unproven: int
    """Claims that no answer exists, which the puzzle can neither prove nor refute."""
    asserted: int
    """Of the accepted: claims that no answer exists, for which the puzzle only gives its word."""
    duplicates: int
    """Rows that repeat an instance under the same name. They are graded too."""
    missing: int
    """Required instances without a row, summed over names."""
    solved: int
    """Distinct instances with an accepted answer, summed over names."""
    range_required: bool
    """Without a required range, nothing was checked for being missing."""
    sampled: bool
    """Whether only a sample of the range was required."""
    scope: str | None
    """The required instances, in words."""
    reasons: dict[str, int]
    """Rejected rows by verdict code."""
    students: list[StudentTotals]
    """All of them, by name. Empty if the file names nobody."""
    failures: list[RowFailure]
    """The smallest ones."""
    refuted: list[dict[str, int]]
    """Instances on which a row's valid answer shows the puzzle's own result to be wrong."""
    duplicate_rows: list[DuplicateRow]
    """The first ones."""
    missing_rows: list[MissingRow]
    """The first ones."""
    skipped: int
    """Lines that are nobody's answer, such as titles and totals."""
    skipped_rows: list[SkippedRow]
    """The first ones."""
    name_columns: list[str]
    """The columns by which students were told apart."""
    differences: list[Difference]
    """An example for each ignored column in which a student's rows differ."""
    unnamed: int
    """Rows without a name among rows that have one. They keep the class from passing."""
    filename: str | None
    encoding: str | None
    sheet: str | None
    other_puzzle: str | None
    """If most rows are rejected: a puzzle that has a role for more of the file's columns."""
