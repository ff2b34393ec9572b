"""The report of a solve or audit job."""

from typing import Literal

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Failure, Model, Timings


class Report(Model):
    """The findings of a solve or audit job. solved + impossible + failed + missing = expected."""

    job: str
    kind: Literal["solve", "audit"]
    puzzle: str
    verdict: Outcome
    expected: int
    solved: int
    impossible: int
    failed: int
    missing: int
    unproven: int
    """Of the missing: claimed impossible, with no proof to check."""
    reused: int
    steps: int
    """Moves replayed by this job."""
    searched: int
    """Instances also covered by a complete search."""
    digest: str
    solver_version: int
    validator_version: int
    timings: Timings
    checks: list[str]
    """What was checked, and how."""
    failures: list[Failure]
    """The smallest ones."""
    changed: int = 0
    """Stored results that this job replaced with different ones."""
    changes: list[dict[str, int]] = []  # noqa: RUF012
    """The smallest of those."""
    damaged: list[dict[str, int]] = []  # noqa: RUF012
    """R and C of every size in which this audit found damage."""
    standard_covered: int | None = None
    """How many of the verified instances belong to the standard domain."""
    standard_instances: int | None = None
