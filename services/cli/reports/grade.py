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
    for params in report.refuted:
        yield f"THE PUZZLE IS WRONG: it calls {describe(params)} impossible, but a row solves it."
    yield _totals(report, report.range_required)
    if report.reasons:
        yield f"Rejected: {counts(report.reasons)}"
    for student in report.students:
        yield f"{student.name or '(no name)'}: {_totals(student, report.range_required)}"
    for twin in report.duplicate_rows[:_SHOWN]:
        yield f"Line {twin.line} repeats {describe(twin.params)} from line {twin.first_line}."
    for gap in report.missing_rows[:_SHOWN]:
        yield f"Missing: {describe(gap.params)}" + (f" ({gap.name})" if gap.name else "")
    for skipped in report.skipped_rows:
        yield f"Skipped line {skipped.line} ({skipped.reason}): {skipped.text}"
    if unlisted := report.skipped - len(report.skipped_rows):
        yield f"Skipped {unlisted:,} more."
    if report.name_columns:
        yield f"Students are named by: {', '.join(report.name_columns)}"
    source = (report.filename, report.sheet and f"sheet {report.sheet}", report.encoding)
    if any(source):
        yield f"File: {', '.join(filter(None, source))}"
    yield f"grade job {report.job}, validator version {report.validator_version}"


def _totals(of: GradeReport | StudentTotals, range_required: bool) -> str:
    unproven = f"{of.unproven:,} unproven, " if of.unproven else ""
    missing = f"{of.missing:,} missing" if range_required else "missing not checked"
    solved = "" if of.solved is None else f"; {of.solved:,} distinct solved"
    return (
        f"{of.accepted:,} accepted, {of.rejected:,} rejected, {unproven}"
        f"{of.duplicates:,} duplicate, {missing}{solved}"
    )
