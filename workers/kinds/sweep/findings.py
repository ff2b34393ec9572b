"""What a sweep counts, and the report that is made of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from gridproof.findings.findings import Findings, Rank, Smallest
from gridproof.findings.reports import Failure
from gridproof.findings.sweep_report import Change, Report
from gridproof.space import Bounds, Params, Span, Where
from gridproof.verdict import ASSERTED

_SUMS = ("lost_blocks", "searched", "reused", "replayed", "steps", "changed", "stored_bytes")
#: What a report says of each count, and of each kind of proof.
_CHECKS = {
    "steps": "move{s} {were} replayed by this job, from the bytes that are stored.",
    "replayed": "answer{s} {were} validated by this job, from the bytes that are stored.",
    "reused": "result{s} {were} verified earlier by the same versions; checksums still match.",
    "certificate": "impossible instance{s} had a certificate that the puzzle's check accepted.",
    "search": "impossible instance{s} {were} proved by a complete search.",
    ASSERTED: "instance{s} {were} only asserted to be impossible, with no proof.",
    "searched": "instance{s} agreed with a complete search.",
    "unproven": "claim{s} of impossibility had no proof, and {were} withheld.",
    "lost_blocks": "damaged block{s} named no instance. Precompute the range again.",
}


class Damage(NamedTuple):
    """The instances of a block that an audit found damaged."""

    rank: Rank
    span: Span
    instances: int
    params: Params
    """A grid's size, or any other puzzle's first instance."""


@dataclass
class SweepFindings(Findings):
    failures: Smallest[Failure] = field(default_factory=Smallest)
    shrunk: Smallest[Failure] = field(default_factory=Smallest)
    """Smaller failures that were found from those of a sample. The counts leave them out."""
    differences: Smallest[Change] = field(default_factory=Smallest)
    damaged: list[Damage] = field(default_factory=list)
    covered: dict[str, Bounds] = field(default_factory=dict)
    """For a job without a range: the lowest and the highest value of each parameter."""
    proofs: Counter[str] = field(default_factory=Counter)
    """Accepted claims of impossibility, by what they rest on."""
    lost_blocks: int = 0
    """They were so damaged that it is not known which instances they held."""
    searched: int = 0
    reused: int = 0
    replayed: int = 0
    """Answers, where they are not made of moves."""
    steps: int = 0
    changed: int = 0
    stored_bytes: int = 0
    digest: int = 0
    """A sum, so that it does not depend on how the blocks were shared out."""
    standard_covered: int = 0
    standard_instances: int = 0
    """0 if the standard domain is too large to count."""
    has_objective: bool = False

    @property
    def seen(self) -> int:
        """The instances that have a verdict of any kind."""
        return self.accepted + self.rejected + self.unproven

    def merge(self, other: Self) -> None:
        super().merge(other)
        self.shrunk.merge(other.shrunk)
        self.differences.merge(other.differences)
        self.damaged = sorted(self.damaged + other.damaged, key=lambda damage: damage[:3])
        self.widen(other.covered)
        self.proofs.update(other.proofs)
        for name in (*_SUMS, "digest", "standard_covered"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.standard_instances = max(self.standard_instances, other.standard_instances)
        self.has_objective |= other.has_objective

    def widen(self, bounds: Where) -> None:
        for name, (low, high) in bounds.items():
            known = self.covered.get(name, (low, high))
            self.covered[name] = min(known[0], low), max(known[1], high)

    def report(self, common: dict[str, Any]) -> Report:
        failures = Smallest(list(self.failures.ranked))
        failures.merge(self.shrunk)
        damaged = {tuple(damage.params.items()): damage.params for damage in self.damaged}
        own = {
            **{name: getattr(self, name) for name in ("searched", "reused", "steps", "changed")},
            "solved": self.accepted - self.proofs.total(),
            "impossible": self.proofs.total() - self.proofs[ASSERTED],
            "proved_by_certificate": self.proofs["certificate"],
            "proved_by_search": self.proofs["search"],
            "asserted": self.proofs[ASSERTED],
            "failed": self.rejected,
            "failures": failures.entries,
            "digest": f"{self.digest % 2**256:064x}",
            "checks": list(self._checks()),
            "changes": [difference.params for difference in self.differences.entries],
            "differences": self.differences.entries,
            "damaged": list(damaged.values()),
            "covered": self.covered or None,
            "standard_covered": self.standard_covered if self.standard_instances else None,
            "standard_instances": self.standard_instances or None,
        }
        return Report.model_validate(common | own)

    def _checks(self) -> Iterator[str]:
        if not self.expected:
            yield "There was nothing to check: nothing is stored."
        for name, sentence in _CHECKS.items():
            if count := self.proofs[name] or getattr(self, name, 0):
                ending, verb = ("", "was") if count == 1 else ("s", "were")
                yield f"{count:,} {sentence.format(s=ending, were=verb)}"
        if self.has_objective:
            yield (
                '"Optimal" means as good as the puzzle\'s own answer. Its answers were checked '
                "against the rules, but nothing proves that none is better."
            )
        if self.shrunk.ranked:
            yield "Failures were shrunk, so the smallest ones listed may lie outside the sample."
