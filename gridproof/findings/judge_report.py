"""What a run found, as `--json` prints it."""

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Failure, Model


class JudgeFailure(Failure):
    """`params` is null if the solution failed before its first case."""

    output: str
    """The compiler's messages, or the end of what the solution printed besides its answer."""
    reproduce: str
    """A shell command."""


class Coverage(Model):
    judged: int
    requested: int
    """Instances within the requested rows and columns."""
    standard_judged: int
    standard: int
    """Instances in the puzzle's standard domain."""


class JudgeReport(Model):
    puzzle: str
    verdict: Outcome
    accepted: int
    rejected: int
    unproven: int
    """Empty answers that the puzzle can neither prove nor refute."""
    reasons: dict[str, int]
    """Rejections by verdict code."""
    coverage: Coverage
    keeps_state: bool
    """A class failed after other cases but not in a fresh process, which is not held against it."""
    seconds: float
    failures: list[JudgeFailure]
    """The smallest ones."""
