"""What is particular to the text of a solve or audit report."""

import textwrap
from collections.abc import Iterator

from gridproof.findings.sweep import Report
from services.cli.display import Display
from services.cli.reports import sample
from services.cli.reports.rendering import counts, summary
from services.cli.terminal import duration

_SHOWN, _DAMAGED_SHOWN = 5, 200


@summary.register
def _summary(report: Report, display: Display) -> Iterator[str]:
    yield f"{report.puzzle}: {report.verdict}{' on a sample' * report.sampled}"
    yield from (f"  {line}" for line in _details(report, display))


def _details(report: Report, display: Display) -> Iterator[str]:
    names = ("solved", "impossible", "asserted", "failed", "missing")
    totals = {
        name: getattr(report, name) for name in names if name != "asserted" or report.asserted
    }
    yield f"{report.expected:,} instance{'s' * (report.expected != 1)}: {counts(totals)}"
    yield from _wrapped(report.scope)
    if report.sample:
        for line in sample.lines(report.sample):
            yield from _wrapped(line)
    if 0 < report.reused == report.expected:
        yield "Everything was reused: nothing had to be solved again."
    for check in report.checks:
        yield from _wrapped(check)
    if report.kind == "audit" and report.standard_instances:
        covered = f"{report.standard_covered:,} of the {report.standard_instances:,}"
        yield f"{covered} instances of the standard domain are verified."
    if report.changed:
        yield f"{report.changed:,} stored results changed. The smallest:"
        for change in report.differences[:_SHOWN]:
            how = f": was {change.old!s}, is {change.new!s}" * (change.old is not None)
            yield f"  {display.describe(change.params)}{how}".replace("\n", "\\n")
    if report.damaged:
        named = list(map(display.describe, report.damaged[:_DAMAGED_SHOWN]))
        if more := len(report.damaged) - len(named):
            named.append(f"and {more:,} more")
        yield from _wrapped(f"Damaged: {'; '.join(named)}.")
        if report.damage == "remains":
            yield f"To mend them: gridproof precompute {report.puzzle} --damaged"
        elif report.damage:
            yield f"They have been {report.damage} since."
    yield f"digest {report.digest}"
    yield (
        f"{report.kind} job {report.job}, {duration(report.timings.running_seconds)}, "
        f"solver version {report.solver_version}, validator version {report.validator_version}"
    )


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text, width=96, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
