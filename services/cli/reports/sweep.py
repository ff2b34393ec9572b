"""What is particular to the text of a solve or audit report."""

import textwrap
from collections.abc import Iterator

from gridproof.findings.sweep_report import Report
from gridproof.space import describe
from services.cli.reports.layout import counts, summary
from services.cli.terminal import duration

_SHOWN = 5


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
    if report.kind == "audit" and report.standard_instances:
        covered = f"{report.standard_covered:,} of the {report.standard_instances:,}"
        yield f"{covered} instances of the standard domain are verified."
    if report.changed:
        smallest = ", ".join(map(describe, report.changes[:_SHOWN]))
        yield f"{report.changed:,} stored results changed, first of all {smallest}."
    if report.damaged:
        sizes = f"Damaged sizes: {', '.join(map(describe, report.damaged))}."
        yield from textwrap.wrap(sizes, width=96, subsequent_indent="  ")
        yield f"To mend them: gridproof precompute {report.puzzle} --damaged"
    yield f"digest {report.digest}"
    yield (
        f"{report.kind} job {report.job}, {duration(report.timings.running_seconds)}, "
        f"solver version {report.solver_version}, validator version {report.validator_version}"
    )
