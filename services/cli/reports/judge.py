"""What is particular to the text of the judge's report."""

import textwrap
from collections.abc import Iterator

from gridproof.findings.judge_report import JudgeFailure, JudgeReport
from services.cli.reports.layout import counts, evidence, summary
from services.cli.terminal import duration


@summary.register
def _summary(report: JudgeReport) -> Iterator[str]:
    totals = [f"{report.accepted:,} accepted", f"{report.rejected:,} rejected"]
    if report.reasons:
        totals[-1] += f" ({counts(report.reasons)})"
    if report.unproven:
        totals.append(f"{report.unproven:,} unproven")
    yield f"{report.puzzle} {report.verdict} in {duration(report.seconds)}: {', '.join(totals)}."

    coverage = report.coverage
    standard = f"{_share(coverage.standard_judged, coverage.standard)} in the standard domain"
    if (coverage.judged, coverage.requested) == (coverage.standard_judged, coverage.standard):
        yield f"Covered {standard}."
    else:
        yield f"Covered {_share(coverage.judged, coverage.requested)} requested, {standard}."
    if report.unproven:
        yield "An unproven answer is an empty one that the puzzle can neither prove nor refute."
    if report.keeps_state:
        yield (
            "Some cases failed after others but passed in a fresh process, which is what counts. "
            "The solution keeps state between cases, or is random."
        )


@evidence.register
def _evidence(failure: JudgeFailure) -> Iterator[str]:
    if failure.output:
        yield textwrap.indent(failure.output.rstrip(), "    ")
    yield f"Reproduce: {failure.reproduce}"


def _share(part: int, whole: int) -> str:
    """Rounded down, so that only the whole is 100%."""
    percent = 1000 * part // whole / 10
    return f"{part:,} of {whole:,} ({'under 0.1' if part and not percent else f'{percent:g}'}%)"
