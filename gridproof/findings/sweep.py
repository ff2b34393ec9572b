"""A solve or audit job's report, and the findings that it is made of."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from gridproof.findings.findings import Findings, Outcome, Rank, Smallest
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.space import Bounds, Params, Span, Where
from gridproof.space.sampling import Summary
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


class Change(Model):
    """A stored result that was replaced. Of a long answer, only where it differs is shown."""

    params: dict[str, int]
    old: str | None = None
    """Null in the reports of releases before 3.0."""
    new: str | None = None


class Report(Model):
    """The findings of a solve or audit job.

    `expected` is the sum of `solved`, `impossible`, `asserted`, `failed` and `missing`.
    """

    job: str
    kind: Literal["solve", "audit"]
    puzzle: str
    verdict: Outcome
    sampled: bool
    """Whether the verdict is only on a sample of the range."""
    scope: str
    """In words, what was exhausted and what was only sampled."""
    sample: Summary | None = None
    """What the sample holds, if the job drew one."""
    covered: dict[str, tuple[int, int]] | None
    """For a job without a range: the lowest and the highest value of each parameter."""
    expected: int
    solved: int
    impossible: int
    """Proved to have no answer."""
    proved_by_certificate: int
    proved_by_search: int
    asserted: int
    """Claimed to have no answer, by a puzzle that asks to be trusted without a proof."""
    failed: int
    missing: int
    unproven: int
    """Of the missing: claimed impossible, with no proof to check."""
    reused: int
    """Already stored, intact and current, and so not solved again."""
    steps: int
    """Moves on a grid that this job replayed."""
    searched: int
    """Instances also covered by a complete search."""
    digest: str
    solver_version: int
    validator_version: int
    timings: Timings
    checks: list[str]
    """What was checked, and how."""
    failures: list[Failure]
    """The smallest ones. Those of a sample are shrunk, which may lead outside it."""
    changed: int
    """Stored results that this job replaced with different ones."""
    changes: list[dict[str, int]]
    """The smallest of those."""
    differences: list[Change]
    """The same, each with its old and its new result."""
    damaged: list[dict[str, int]]
    """Where this audit found damage: R and C of a grid, or else the block's first instance."""
    damage: Literal["remains", "mended", "deleted"] | None = None
    """What has become of that since. It is mended only if all of it is verified now."""
    standard_covered: int | None
    """How many of the verified instances belong to the standard domain."""
    standard_instances: int | None
    """Null if they are too many to count."""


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
            yield "No instance has been found to check."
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
