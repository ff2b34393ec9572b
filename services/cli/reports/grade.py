"""What is particular to the text of a grading's report."""

from collections.abc import Iterator

from gridproof.findings.grade_report import GradeReport, RowFailure, StudentTotals
from gridproof.space import describe
from services.cli.reports.layout import counts, headline, summary

_SHOWN = 10


@summary.register
def _summary(report: GradeReport) -> Iterator[str]:
    yield f"{report.puzzle}: {report.verdict}"
    yield from (f"  {line}" for line in _details(report))


@headline.register
def _headline(failure: RowFailure) -> str:
    place = (f"line {failure.line}", failure.name, failure.params and describe(failure.params))
    return f"{failure.code} on {', '.join(part for part in place if part)}: {failure.message}"


def _details(report: GradeReport) -> Iterator[str]:
    yield _totals(report)
    if report.reasons:
        yield f"Rejected: {counts(report.reasons)}"
    for student in report.students:
        yield f"{student.name or '(no name)'}: {_totals(student)}"
    for twin in report.duplicate_rows[:_SHOWN]:
        yield f"Line {twin.line} repeats {describe(twin.params)} from line {twin.first_line}."
    for gap in report.missing_rows[:_SHOWN]:
        yield f"Missing: {describe(gap.params)}" + (f" ({gap.name})" if gap.name else "")
    yield f"grade job {report.job}, validator version {report.validator_version}"


def _totals(of: GradeReport | StudentTotals) -> str:
    unproven = f"{of.unproven:,} unproven, " if of.unproven else ""
    return (
        f"{of.accepted:,} accepted, {of.rejected:,} rejected, {unproven}"
        f"{of.duplicates:,} duplicate, {of.missing:,} missing"
    )
