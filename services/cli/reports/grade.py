"""What is particular to the text of a grading's report."""

from collections.abc import Iterator

from gridproof.findings.grade import GradeReport, RowFailure, StudentTotals
from services.cli.display import Display
from services.cli.reports.rendering import counts, headline, summary

_SHOWN = 10
_WORST_FIRST = ("failed", "incomplete", "passed")


@summary.register
def _summary(report: GradeReport, display: Display) -> Iterator[str]:
    yield f"{report.puzzle}: {report.verdict}" + (", on a sample" if report.sampled else "")
    yield from (f"  {line}" for line in _details(report, display))


@headline.register
def _headline(failure: RowFailure, display: Display) -> str:
    instance = failure.params and display.describe(failure.params)
    place = (f"line {failure.line}", failure.name, instance)
    return f"{failure.code} on {', '.join(part for part in place if part)}: {failure.message}"


def _details(report: GradeReport, display: Display) -> Iterator[str]:
    name_of = display.describe
    if report.other_puzzle:
        yield f"This file seems to be made for {report.other_puzzle}, not {report.puzzle}."
    for params in report.refuted:
        yield f"THE PUZZLE IS WRONG: on {name_of(params)}, a row does better than its solver."
    yield _totals(report, report.range_required)
    if report.reasons:
        yield f"Rejected: {counts(report.reasons)}"
    if report.asserted:
        yield f"{report.asserted:,} claims that no answer exists rest on the puzzle's word alone."
    for student in sorted(report.students, key=lambda each: _WORST_FIRST.index(each.verdict)):
        totals = _totals(student, report.range_required)
        yield f"{student.name or '(no name)'}: {student.verdict}; {totals}"
    if not report.range_required:
        yield "No instance was required, so a pass only means that nothing given was wrong."
    elif report.scope:
        yield f"Required: {report.scope}"
    if report.unnamed:
        yield f"Rows without a name, which may be any student's: {report.unnamed:,}"
    for twin in report.duplicate_rows[:_SHOWN]:
        yield f"Line {twin.line} repeats {name_of(twin.params)} from line {twin.first_line}."
    for gap in report.missing_rows[:_SHOWN]:
        yield f"Missing: {name_of(gap.params)}" + (f" ({gap.name})" if gap.name else "")
    for skipped in report.skipped_rows:
        yield f"Skipped line {skipped.line} ({skipped.reason}): {skipped.text}"
    if unlisted := report.skipped - len(report.skipped_rows):
        yield f"Skipped {unlisted:,} more."
    if not report.students:
        yield "No row has a name, so all count as one person's."
    elif report.name_columns:
        yield f"Students are named by: {', '.join(report.name_columns)}"
    if report.differences:
        columns = (f"{d.column} (lines {d.lines[0]}, {d.lines[1]})" for d in report.differences)
        yield f"Ignored, although one student's rows differ there: {', '.join(columns)}"
    source = (report.filename, report.sheet and f"sheet {report.sheet}", report.encoding)
    if any(source):
        yield f"File: {', '.join(filter(None, source))}"
    yield f"grade job {report.job}, validator version {report.validator_version}"


def _totals(of: GradeReport | StudentTotals, range_required: bool) -> str:
    unproven = f"{of.unproven:,} unproven, " if of.unproven else ""
    missing = f"{of.missing:,} missing" if range_required else "missing not checked"
    return (
        f"{of.accepted:,} accepted, {of.rejected:,} rejected, {unproven}"
        f"{of.duplicates:,} duplicate, {missing}; {of.solved:,} distinct solved"
    )
