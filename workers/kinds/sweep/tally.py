"""What a shard found, in a form that adds up the same in any order and any grouping."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from db.block_format import Block
from gridproof.findings.findings import LISTED, Outcome
from gridproof.space import smallest_first

_COUNTS = ("solved", "impossible", "failed", "unproven", "reused", "steps", "searched", "seconds")


@dataclass
class Tally:
    solver_version: int
    validator_version: int
    solved: int = 0
    impossible: int = 0
    failed: int = 0
    unproven: int = 0
    reused: int = 0
    steps: int = 0
    searched: int = 0
    seconds: float = 0
    digest: int = 0  # the sum of one SHA-256 per block, modulo 2**256
    failures: list[dict[str, Any]] = field(default_factory=list)

    def count(self, block: Block) -> None:
        self.solved += block.solved
        self.impossible += block.impossible
        self.failed += block.failed
        self.unproven += block.unproven
        self.searched += block.searched
        named = f"{block.puzzle} {block.r} {block.c} {block.start} ".encode() + block.digest
        self.digest = (self.digest + int.from_bytes(hashlib.sha256(named).digest())) % 2**256

    def list_failures(self, failures: Iterable[dict[str, Any]]) -> None:
        ranked = sorted([*self.failures, *failures], key=lambda f: smallest_first(f["params"]))
        self.failures = ranked[:LISTED]

    def absorb(self, other: "Tally") -> None:
        for name in _COUNTS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        # If an upgrade came in mid-job, the report vouches for the older versions only.
        self.solver_version = min(self.solver_version, other.solver_version)
        self.validator_version = min(self.validator_version, other.validator_version)
        self.digest = (self.digest + other.digest) % 2**256
        self.list_failures(other.failures)

    def missing(self, expected: int) -> int:
        return expected - self.solved - self.impossible - self.failed

    def verdict(self, expected: int) -> Outcome:
        return "failed" if self.failed else "incomplete" if self.missing(expected) else "passed"

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"digest": f"{self.digest:064x}"}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        tally = cls(**data)
        tally.digest = int(data["digest"], 16)
        return tally
