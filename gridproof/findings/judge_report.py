"""What a judging found, as `--json` prints it."""

from typing import Literal, TypeAlias

from pydantic import Field

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.space.sampling import Summary

#: The names of the folders that say what their solutions should get.
Expectation: TypeAlias = Literal[
    "accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"
]


class JudgeFailure(Failure):
    """`params` is null if the solution failed before its first case."""

    output: str
    """The compiler's messages, or the end of the solution's stderr."""
    input: str = ""
    """The input that it failed on, in the puzzle's format."""
    intermittent: bool = False
    """The same input passed in another process."""
    reproduce: str
    """A shell command."""
    shrunk_from: dict[str, int] | None = None
    """The larger instance of the sample on which this failure was found."""


class JudgeCoverage(Model):
    judged: int
    requested: int | None
    """Instances within the requested range. Null if they are too many to count."""
    standard_judged: int
    standard: int | None
    """Instances in the puzzle's standard domain."""


class TimedCase(Model):
    params: dict[str, int]
    seconds: float


class FailingSize(Model):
    R: int
    C: int
    rejected: int
    failure: JudgeFailure | None
    """The smallest on this size, without its answer and output. Release 1.1.0 did not keep it."""


class JudgeReport(Model):
    puzzle: str
    verdict: Outcome
    accepted: int
    rejected: int
    unproven: int
    """Claims of impossibility that the puzzle can neither prove nor refute."""
    asserted: int
    """Claims of impossibility that were accepted on the puzzle's word, without a proof."""
    fresh: int
    """Cases that ran in a process of their own. Releases before 3.0 did not count them."""
    reasons: dict[str, int]
    """Rejections by verdict code."""
    coverage: JudgeCoverage
    sampled: bool
    """Only a sample, or one case, was to be judged."""
    scope: str
    """What was to be exhausted and what sampled, in words."""
    sample: Summary | None
    time_limit: float
    memory_limit: int
    """CPU seconds and megabytes for one input."""
    seconds: float
    failures: list[JudgeFailure]
    """The smallest ones."""
    failing_sizes: list[FailingSize]
    """All of them, smallest first, if the puzzle is on a grid."""
    refuted: list[dict[str, int]]
    """The smallest instances on which a valid answer beat the puzzle's own result."""
    unconfirmed: list[dict[str, int]]
    """Instances on which a class failed among other cases, but never in a process of its own."""
    main: str | None = None
    """The file in which the submission started."""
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
    """Every entry was judged, and none refuted the puzzle. Every expectation was met or, in a
    folder with none, every solution passed."""
    sampled: bool
    solutions: list[FolderRow]
