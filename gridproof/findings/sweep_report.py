"""The report of a solve or audit job."""

from typing import Literal

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.space.sampling import Summary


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
