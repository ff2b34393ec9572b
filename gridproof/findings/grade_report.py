"""What a grading finds, and its report."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, computed_field

from gridproof.findings.findings import Findings, Outcome, Smallest
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.verdict import IllegalMove

_FACTS = ("scope", "sampled", "name_columns", "encoding", "sheet", "other_puzzle")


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
    reason: Literal["title", "units", "totals", "comment"]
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
    COUNTS: ClassVar = ("accepted", "rejected", "unproven", "duplicates", "missing", "solved")

    name: str
    """Empty for the rows that have no name."""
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

    def plus(self, other: Self) -> Self:
        sums = {name: getattr(self, name) + getattr(other, name) for name in self.COUNTS}
        gaps = sorted(self.missing_rows + other.missing_rows, key=lambda gap: list(gap.values()))
        return self.model_copy(update=sums | {"missing_rows": gaps})


class Refusal(Model):
    """Why a file was not graded, and the choice that would settle it, if there is one."""

    message: str
    field: Literal["name_column", "sheet", "encoding", "puzzle"] | None = None
    options: list[str] = Field(default_factory=list)
    """The file's own columns or sheets, the usual encodings, or the puzzles that fit the file."""
    suggested: list[str] = Field(default_factory=list)
    """The columns that together tell the doubtful rows apart."""


@dataclass
class GradeFindings(Findings):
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

    def merge(self, other: Self) -> None:
        super().merge(other)
        for name, more in other.students.items():
            self.students[name] = self.students[name].plus(more) if name in self.students else more
        self.duplicate_rows.merge(other.duplicate_rows)
        self.missing_rows.merge(other.missing_rows)
        self.asserted += other.asserted
        self.skipped += other.skipped
        self.skipped_rows.merge(other.skipped_rows)
        # A fact about the file is the same wherever it is known, and `max` needs no order.
        for fact in _FACTS:
            if known := [value for side in (self, other) if (value := getattr(side, fact))]:
                setattr(self, fact, max(known))

    def summary(self) -> dict[str, Any]:
        students = sorted(self.students.values(), key=lambda student: student.name.casefold())
        lists = ("duplicate_rows", "missing_rows", "skipped_rows")
        return {
            **super().summary(),
            **{name: getattr(self, name) for name in ("asserted", "skipped", *_FACTS)},
            **{name: getattr(self, name).entries for name in lists},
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
    """Lines that are part of the table's layout, such as titles and totals."""
    skipped_rows: list[SkippedRow]
    """The first ones."""
    name_columns: list[str]
    """The columns by which students were told apart."""
    filename: str | None
    encoding: str | None
    sheet: str | None
    other_puzzle: str | None
    """The puzzle for which the file was evidently made, if that is not the one it was graded by."""
