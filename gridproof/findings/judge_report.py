"""What a judging found, as `--json` prints it."""

from typing import Literal, TypeAlias

from pydantic import Field

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Failure, Model, Timings

#: The names of the folders that say what their solutions should get.
Expectation: TypeAlias = Literal[
    "accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"
]


class JudgeFailure(Failure):
    """`params` is null if the solution failed before its first case."""

    output: str
    """The compiler's messages, or the end of what the solution printed besides its answer."""
    input: str = ""
    """The contest's input file, if the case only fails among the others in it."""
    reproduce: str
    """A shell command."""


class JudgeCoverage(Model):
    judged: int
    requested: int
    """Instances within the requested rows and columns."""
    standard_judged: int
    standard: int
    """Instances in the puzzle's standard domain."""


class TimedCase(Model):
    params: dict[str, int]
    seconds: float


class FailingSize(Model):
    R: int
    C: int
    rejected: int


class JudgeReport(Model):
    puzzle: str
    verdict: Outcome
    accepted: int
    rejected: int
    unproven: int
    """Empty answers that the puzzle can neither prove nor refute."""
    reasons: dict[str, int]
    """Rejections by verdict code."""
    coverage: JudgeCoverage
    sampled: bool
    """Only some instances of each size were to be judged, because of `quick` or `case`."""
    keeps_state: bool = False
    """A class failed after other cases but not in a fresh process, which is not held against it."""
    seconds: float
    failures: list[JudgeFailure]
    """The smallest ones."""
    failing_sizes: list[FailingSize]
    """All of them, smallest first."""
    refuted: list[dict[str, int]]
    """The smallest instances that the puzzle calls impossible, but that got a valid answer."""
    language: str | None = None
    """Such as C++11. Null for a command, and for a source that did not build."""
    warnings: list[str] = Field(default_factory=list)
    """The compiler's warnings about undefined behaviour."""
    slowest: TimedCase | None = None


class JudgeJobReport(JudgeReport):
    """The findings of a judge job."""

    job: str
    kind: Literal["judge"]
    filename: str
    validator_version: int
    timings: Timings


class FolderRow(Model):
    solution: str
    """Its path within the folder."""
    expected: Expectation | None
    met: bool | None
    """Null if nothing is expected."""
    report: JudgeJobReport | JudgeReport | None
    error: str | None = None
    """Why it could not be judged."""


class FolderReport(Model):
    puzzle: str
    verdict: Literal["passed", "failed"]
    """Every expectation was met or, in a folder with none, every solution passed."""
    solutions: list[FolderRow]
