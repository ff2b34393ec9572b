"""What is particular to the text of a solve or audit report."""

from collections.abc import Iterator

from gridproof.findings.sweep_report import Report
from services.cli.reports.layout import counts, summary
from services.cli.terminal import duration


@summary.register
def _summary(report: Report) -> Iterator[str]:
    yield f"{report.puzzle}: {report.verdict}"
    yield from (f"  {line}" for line in _details(report))


def _details(report: Report) -> Iterator[str]:
    totals = report.model_dump(include={"solved", "impossible", "failed", "missing"})
    yield f"{report.expected:,} instances: {counts(totals)}"
    if 0 < report.reused == report.expected:
        yield "Everything was reused: nothing had to be solved again."
    yield from report.checks
    yield f"digest {report.digest}"
    yield (
        f"{report.kind} job {report.job}, {duration(report.timings.running_seconds)}, "
        f"solver version {report.solver_version}, validator version {report.validator_version}"
    )
