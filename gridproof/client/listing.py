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
    verified: int | None
    """How many instances in the range have a result. Null after the first page."""
    unverified: int | None
    """How many have none. Null after the first page, and if they are too many to count."""


class Listing(Iterator[ResultSummary]):
    """The results of all pages.

    `verified` instances in the range have one, and `unverified` have none. That is None if they
    are too many to count.
    """

    def __init__(self, pages: Iterator[ResultPage]) -> None:
        first = next(pages)
        self.verified, self.unverified = first.verified, first.unverified
        self._items = chain.from_iterable(page.items for page in chain([first], pages))

    def __next__(self) -> ResultSummary:
        return next(self._items)
