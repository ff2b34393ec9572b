"""The one way in which a report is printed: its smallest failures, then its kind's summary."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Protocol

from gridproof import registry
from gridproof.findings.reports import Failure
from gridproof.space import Params
from gridproof.space.base import list_values
from services.cli.drawing import draw
from services.cli.terminal import printable

_FAILURES_IN_FULL = 3


class Printable(Protocol):
    puzzle: str

    @property
    def failures(self) -> Sequence[Failure]: ...


def render(report: Printable) -> str:
    text = "\n".join([*_failures(report), *summary(report)])
    return "\t".join(map(printable, text.split("\t")))  # tabs matter in code and commands


@singledispatch
def summary(report: Printable) -> Iterator[str]:
    """The lines that end a report. Each kind of report registers its own."""
    raise NotImplementedError(type(report))


@singledispatch
def headline(failure: Failure, puzzle_id: str) -> str:
    params = failure.params
    where = f"on {describe(puzzle_id, params)}" if params else "before the first case"
    return f"{failure.code} {where}: {failure.message}"


@singledispatch
def evidence(failure: Failure) -> Iterator[str]:
    """Paragraphs to print below the headline and the drawing of a failure."""
    return iter(())


def describe(puzzle_id: str, params: Params) -> str:
    """Name an instance. The server may have a plug-in that this machine lacks."""
    if puzzle_id in registry.ids():
        return registry.get(puzzle_id).space.describe(params)
    return list_values(params)


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in by_name.items())


def _failures(report: Printable) -> Iterator[str]:
    for failure in report.failures[:_FAILURES_IN_FULL]:
        yield headline(failure, report.puzzle)
        puzzle = registry.get(report.puzzle) if report.puzzle in registry.ids() else None
        if puzzle and puzzle.picture != "none" and failure.params and failure.answer:
            assert isinstance(failure.answer, list)
            picture = draw(puzzle, failure.params, failure.answer, failure.step)
            yield textwrap.indent(picture, "    ") + "\n"
        yield from (paragraph + "\n" for paragraph in evidence(failure))
    if others := report.failures[_FAILURES_IN_FULL:]:
        yield "\n".join(headline(failure, report.puzzle) for failure in others) + "\n"
