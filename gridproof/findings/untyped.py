"""The one value in which all checking adds up, and the one rule that makes a verdict of it."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self, TypeAlias

from gridproof.space import Params, smallest_first
from gridproof.verdict import UNPROVEN, Verdict

#: How many failures, or examples of anything else, are listed. The counts cover all of them.
LISTED = 20

Outcome: TypeAlias = Literal["passed", "failed", "incomplete"]
#: A JSON object about one instance, whose `params` are null if they could not be read.
Entry: TypeAlias = dict[str, Any]


@dataclass
class Findings:
    """Findings merge to the same value in any order and any grouping.

    An expected result is accepted, rejected or missing. One that is unproven counts as missing.
    """

    expected: int = 0
    accepted: int = 0
    rejected: int = 0
    unproven: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """Rejections by verdict code."""
    totals: Counter[str] = field(default_factory=Counter)
    """Whatever else a kind of job counts."""
    smallest: dict[str, list[Entry]] = field(default_factory=dict)
    """The smallest `failures`, the smallest instances whose claim of impossibility was `refuted`
    by a valid answer, and the smallest of whatever else a kind of job lists."""
    details: dict[str, Any] = field(default_factory=dict)
    """Facts that do not add up, because they are the same wherever they are found."""

    @property
    def worker_milliseconds(self) -> int:
        return self.totals["milliseconds"]

    @worker_milliseconds.setter
    def worker_milliseconds(self, value: int) -> None:
        self.totals["milliseconds"] = value

    @property
    def missing(self) -> int:
        return self.expected - self.accepted - self.rejected

    @property
    def verdict(self) -> Outcome:
        """Passing takes evidence: something was expected, and all of it was accepted."""
        if self.rejected or self.listed("refuted"):
            return "failed"
        return "passed" if self.accepted == self.expected > 0 else "incomplete"

    def record(
        self, params: Params | None, verdict: Verdict, evidence: Callable[[], Entry] = dict
    ) -> None:
        """Count one verdict. `evidence` is only called for a failure that is listed."""
        if verdict.valid:
            self.accepted += 1
            known = (entry["params"] for entry in self.listed("refuted"))
            if verdict.refutes and params not in known:
                self.add("refuted", [{"params": params}])
        elif verdict.code == UNPROVEN:
            self.unproven += 1
        else:
            self.rejected += 1
            self.reasons[verdict.code] += 1
            if self._place("failures", params) < LISTED:
                self.add("failures", [{"params": params, **asdict(verdict), **evidence()}])

    def add(self, name: str, entries: Iterable[Entry]) -> None:
        """Keep those of `entries` that are among the smallest in the list `name`."""
        for entry in entries:
            kept = self.smallest.setdefault(name, [])
            kept.insert(self._place(name, entry["params"]), entry)
            del kept[LISTED:]

    def listed(self, name: str) -> list[Entry]:
        return self.smallest.get(name, [])

    def merge(self, other: "Findings") -> None:
        self.expected += other.expected
        self.accepted += other.accepted
        self.rejected += other.rejected
        self.unproven += other.unproven
        self.reasons.update(other.reasons)
        self.totals.update(other.totals)
        self.details |= other.details
        for name, entries in other.smallest.items():
            self.add(name, entries)

    def summary(self) -> dict[str, Any]:
        """The fields from which any kind of report is made."""
        counts = ("verdict", "expected", "accepted", "rejected", "unproven", "missing")
        return {name: getattr(self, name) for name in counts} | {
            "reasons": dict(self.reasons.most_common()),
            "failures": self.listed("failures"),
            "refuted": [entry["params"] for entry in self.listed("refuted")],
        }

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        stored = cls(**data)
        stored.reasons, stored.totals = Counter(stored.reasons), Counter(stored.totals)
        return stored

    def _place(self, name: str, params: Params | None) -> int:
        return bisect.bisect(self.listed(name), _rank(params), key=lambda e: _rank(e["params"]))


def _rank(params: Params | None) -> tuple[int, ...]:
    """Smallest first, and entries without an instance last."""
    return (1,) if params is None else (0, *smallest_first(params))
