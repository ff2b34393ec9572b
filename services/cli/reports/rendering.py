"""The one way in which a report is printed: its smallest failures, then its kind's summary."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Protocol

from gridproof.findings.reports import Failure
from services.cli.display import Display
from services.cli.terminal import printable

_FAILURES_IN_FULL = 3


class Printable(Protocol):
    @property
    def failures(self) -> Sequence[Failure]: ...


def render(report: Printable, display: Display) -> str:
    text = "\n".join([*_failures(report, display), *summary(report, display)])
    return "\t".join(map(printable, text.split("\t")))  # Tabs matter in code and in commands.


@singledispatch
def summary(report: Printable, display: Display) -> Iterator[str]:
    """The lines that end a report. Each kind of report registers its own."""
    raise NotImplementedError(type(report))


@singledispatch
def headline(failure: Failure, display: Display) -> str:
    where = f"on {display.describe(failure.params)}" if failure.params else "before the first case"
    return f"{failure.code} {where}: {failure.message}"


@singledispatch
def evidence(failure: Failure) -> Iterator[str]:
    """Paragraphs to print below the headline and the drawing of a failure."""
    return iter(())


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in by_name.items())


def _failures(report: Printable, display: Display) -> Iterator[str]:
    for failure in report.failures[:_FAILURES_IN_FULL]:
        yield headline(failure, display)
        if picture := display.draw(failure.params or {}, failure.answer or None, failure.step):
            yield textwrap.indent(picture, "    ") + "\n"
        yield from (paragraph + "\n" for paragraph in evidence(failure))
    if others := report.failures[_FAILURES_IN_FULL:]:
        yield "\n".join(headline(failure, display) for failure in others) + "\n"
