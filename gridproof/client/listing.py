"""Stored results without their answers, as the server sends them and the client returns them."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from gridproof.findings.reports import Model
from gridproof.schemas.resources import Page, Verification


class ResultSummary(Model):
    """A `Result` without its answer."""

    puzzle: str
    params: dict[str, int]
    solvable: bool
    certificate: dict[str, Any] | None
    explanation: str | None
    solutions: int | None
    verification: Verification


class ResultPage(Page[ResultSummary]):
    unverified: int | None
    """How many instances in the range have no result to list. Null after the first page."""


class Listing(Iterator[ResultSummary]):
    """The results of all pages. `unverified` is how many instances in the range have none."""

    def __init__(self, pages: Iterator[ResultPage]) -> None:
        first = next(pages)
        self.unverified = first.unverified or 0
        self._items = chain.from_iterable(page.items for page in chain([first], pages))

    def __next__(self) -> ResultSummary:
        return next(self._items)
