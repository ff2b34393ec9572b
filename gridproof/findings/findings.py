"""The one value in which all checking adds up, and the one rule that makes a verdict of it."""

import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from pydantic import TypeAdapter

from gridproof.findings.reports import Failure
from gridproof.puzzle import Puzzle
from gridproof.space import Params
from gridproof.verdict import UNPROVEN, Verdict

#: How many failures, or examples of anything else, are listed. The counts cover all of them.
LISTED = 20

Outcome: TypeAlias = Literal["passed", "failed", "incomplete"]
#: An entry's place in a list. Entries of equal rank are taken to be the same entry.
Rank: TypeAlias = tuple[int, ...]

Entry = TypeVar("Entry")


def rank_of(puzzle: Puzzle, params: Params | None) -> Rank:
    """Small instances come first, and entries that have no instance come last."""
    return (1,) if params is None else (0, *puzzle.space.rank(params))


@dataclass
class Smallest(Generic[Entry]):
    """The entries of lowest rank among all that were offered, in order."""

    ranked: list[tuple[Rank, Entry]] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        return [entry for _, entry in self.ranked]

    def would_keep(self, rank: Rank) -> bool:
        place = bisect.bisect_left(self.ranked, rank, key=itemgetter(0))
        is_known = place < len(self.ranked) and self.ranked[place][0] == rank
        return place < LISTED and not is_known

    def add(self, rank: Rank, entry: Entry) -> None:
        if self.would_keep(rank):
            bisect.insort(self.ranked, (rank, entry), key=itemgetter(0))
            del self.ranked[LISTED:]

    def merge(self, other: "Smallest[Entry]") -> None:
        for rank, entry in other.ranked:
            self.add(rank, entry)


@dataclass
class Findings:
    """What every kind of job counts. Each kind adds its own fields in a subclass, and merges them.

    Findings merge to the same value in any order and any grouping. An expected result is accepted,
    rejected or missing. One that is unproven counts as missing.
    """

    expected: int = 0
    accepted: int = 0
    rejected: int = 0
    unproven: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """Rejections by verdict code."""
    failures: Smallest[Any] = field(default_factory=Smallest)
    """Each kind declares this again, with its own subclass of `Failure`."""
    refuted: Smallest[Params] = field(default_factory=Smallest)
    """Instances on which a valid answer showed the puzzle's own result to be wrong."""
    unreached: bool = False
    """What was expected is a sample that could not reach most of its range."""
    worker_milliseconds: int = 0

    @property
    def missing(self) -> int:
        return self.expected - self.accepted - self.rejected

    @property
    def verdict(self) -> Outcome:
        """Passing takes evidence: something was expected, and all of it was accepted."""
        if self.rejected or self.refuted.ranked:
            return "failed"
        is_whole = self.accepted == self.expected > 0 and not self.unreached
        return "passed" if is_whole else "incomplete"

    def record(
        self, rank: Rank, params: Params | None, verdict: Verdict, failure: Callable[[], Failure]
    ) -> None:
        """Count one verdict. `failure` is only called for one that is small enough to be listed."""
        if verdict.valid:
            self.accepted += 1
            if verdict.refutes and params is not None and params not in self.refuted.entries:
                self.refuted.add(rank, params)
        elif verdict.code == UNPROVEN:
            self.unproven += 1
        else:
            self.rejected += 1
            self.reasons[verdict.code] += 1
            if self.failures.would_keep(rank):
                self.failures.add(rank, failure())

    def merge(self, other: Self) -> None:
        self.expected += other.expected
        self.accepted += other.accepted
        self.rejected += other.rejected
        self.unproven += other.unproven
        self.reasons.update(other.reasons)
        self.failures.merge(other.failures)
        self.refuted.merge(other.refuted)
        self.unreached |= other.unreached
        self.worker_milliseconds += other.worker_milliseconds

    def summary(self) -> dict[str, Any]:
        """The fields from which any kind of report is made."""
        counts = ("verdict", "expected", "accepted", "rejected", "unproven", "missing")
        return {name: getattr(self, name) for name in counts} | {
            "reasons": dict(self.reasons.most_common()),
            "failures": self.failures.entries,
            "refuted": self.refuted.entries,
        }

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = _adapter(type(self)).dump_python(self, mode="json")
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        findings: Self = _adapter(cls).validate_python(stored)
        return findings


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
