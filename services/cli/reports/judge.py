"""What is particular to the text of the judge's report."""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial

from gridproof.findings.judge import (
    FolderReport,
    FolderRow,
    JudgeFailure,
    JudgeJobReport,
    JudgeReport,
)
from gridproof.space.base import list_values
from services.cli.display import Display
from services.cli.reports import sample
from services.cli.reports.rendering import counts, evidence, summary
from services.cli.terminal import duration, print_table, printable

_NOTHING = "-"
_INPUT_LINES = 12


@summary.register
def _summary(report: JudgeReport, display: Display) -> Iterator[str]:
    if report.warnings:
        yield "The compiler warns of undefined behaviour, so another build may act differently:"
        yield textwrap.indent("\n".join(report.warnings), "    ") + "\n"
    totals = [f"{report.accepted:,} accepted", f"{report.rejected:,} rejected"]
    if report.reasons:
        totals[-1] += f" ({counts(report.reasons)})"
    if report.unproven:
        totals.append(f"{report.unproven:,} unproven")
    verdict = _qualified(report.verdict, report.sampled)
    yield f"{report.puzzle} {verdict} in {duration(report.seconds)}: {', '.join(totals)}."

    coverage = report.coverage
    shares = {
        "requested": (coverage.judged, coverage.requested),
        "in the standard domain": (coverage.standard_judged, coverage.standard),
    }
    distinct = {share: name for name, share in shares.items()}
    known = [f"{_share(part, whole)} {name}" for (part, whole), name in distinct.items() if whole]
    if known:
        yield f"Covered {', '.join(known)}."
    yield textwrap.fill(f"Scope: {report.scope}", 100)
    if report.sample:
        yield from sample.lines(report.sample)
    if report.language:
        yield f"Built as {report.language}."
    if report.main:
        yield f"It started in {report.main}."
    if report.fresh:
        limits = f"The limits were {report.time_limit:g} s and {report.memory_limit:,} MB."
        yield f"{report.fresh:,} of {coverage.judged:,} ran in a process of their own. {limits}"
    for case in map(display.describe, report.unconfirmed[:1]):
        yield f"On {case} it failed among other cases, but never in a process of its own."
    if report.slowest:
        yield f"The slowest case took {_slowest(report, display)}."
    if report.refuted:
        yield f"{_refutation(report, display)} Its solver or its validator has a bug."
    if report.unproven:
        yield "An unproven answer is a claim that none exists, which the puzzle cannot settle."
    if report.asserted:
        yield f"{report.asserted:,} claims of impossibility were accepted on the puzzle's word."
    if isinstance(report, JudgeJobReport):
        yield f"judge job {report.job}, {report.filename}"


@evidence.register
def _evidence(failure: JudgeFailure) -> Iterator[str]:
    if failure.shrunk_from:
        yield f"This was shrunk from {list_values(failure.shrunk_from)}, which fails in the sample."
    if failure.intermittent:
        yield "This failure comes and goes: the same input passed in another process."
    if failure.output:
        yield textwrap.indent(failure.output.rstrip(), "    ")
    if "\n" in failure.input.strip():  # The headline has all that one line could say.
        yield "The input:\n" + textwrap.indent(_beginning(failure.input), "    ")
    yield f"Reproduce: {failure.reproduce}"


def print_folder(report: FolderReport, display: Display, *, counted_all: bool) -> None:
    """Only a judging that `counted_all` failures knows what share of the instances they are."""
    columns: dict[str, Callable[[JudgeReport], str]] = {
        "smallest failing case": partial(_smallest, display=display),
        **({"fails": _failing_share} if counted_all else {}),
        "slowest case": partial(_slowest, display=display),
    }
    has_expectations = any(row.expected for row in report.solutions)
    print_table(
        ["solution", "verdict", *columns, *["expectation"] * has_expectations],
        (
            [
                row.solution,
                _verdict(row.report),
                *(cell(row.report) if row.report else _NOTHING for cell in columns.values()),
                *[_expectation(row)] * has_expectations,
            ]
            for row in report.solutions
        ),
    )
    print()
    for row in report.solutions:
        for note in _notes(row, display):
            print(printable(f"{row.solution}: {note}"))
    if has_expectations:
        met = [row.met for row in report.solutions if row.expected]
        outcome = f"{met.count(True)} of {len(met)} solutions met their expectation"
    else:
        passed = sum(
            bool(row.report and row.report.verdict == "passed") for row in report.solutions
        )
        outcome = f"{passed} of {len(report.solutions)} solutions passed"
    if unjudged := sum(row.report is None for row in report.solutions):
        outcome += f", and {unjudged} could not be judged"
    print(f"{printable(report.puzzle)} {_qualified(report.verdict, report.sampled)}: {outcome}.")


def _notes(row: FolderRow, display: Display) -> Iterator[str]:
    if row.report is None:
        yield row.error or ""
        return
    yield from row.report.warnings[:1]
    if row.report.main and not row.solution.endswith(row.report.main):
        yield f"It started in {row.report.main}."
    if row.report.sample and row.report.sample.shortfall:
        yield row.report.sample.shortfall
    if row.report.refuted:
        yield _refutation(row.report, display)


def _refutation(report: JudgeReport, display: Display) -> str:
    instances = "; ".join(display.describe(params) for params in report.refuted)
    return f"THE PUZZLE IS WRONG: on {instances}, a valid answer beats the puzzle's own result."


def _qualified(verdict: str, sampled: bool) -> str:
    return "passed on a sample" if sampled and verdict == "passed" else verdict


def _beginning(text: str) -> str:
    lines = text.rstrip().split("\n")
    more = f"… and {len(lines) - _INPUT_LINES:,} more lines, which --json shows."
    return "\n".join(lines[:_INPUT_LINES] + [more] * (len(lines) > _INPUT_LINES))


def _verdict(report: JudgeReport | None) -> str:
    if report is None:
        return "not judged"
    if report.refuted:
        return "refutes the puzzle"
    if report.failures:
        return report.failures[0].code + ", at times" * report.failures[0].intermittent
    return _qualified(report.verdict, report.sampled)


def _expectation(row: FolderRow) -> str:
    return _NOTHING if row.expected is None else "met" if row.met else f"NOT {row.expected}"


def _smallest(report: JudgeReport, display: Display) -> str:
    params = report.failures[0].params if report.failures else None
    return display.describe(params) if params else _NOTHING


def _failing_share(report: JudgeReport) -> str:
    judged = report.coverage.judged
    return _share(report.rejected, judged) if judged else _NOTHING


def _slowest(report: JudgeReport, display: Display) -> str:
    if report.slowest is None:
        return _NOTHING
    seconds = report.slowest.seconds
    time = f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.2f} ms"
    return f"{time} on {display.describe(report.slowest.params)}"


def _share(part: int, whole: int) -> str:
    """Rounded down, so that only the whole is 100%."""
    percent = 1000 * part // max(whole, 1) / 10
    return f"{part:,} of {whole:,} ({'under 0.1' if part and not percent else f'{percent:g}'}%)"
