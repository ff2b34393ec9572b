"""Jobs and results, as the server sends them and the client returns them."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

from pydantic import ConfigDict, Field

from gridproof.findings.findings import Outcome
from gridproof.findings.grade import GradeReport
from gridproof.findings.judge import JudgeJobReport
from gridproof.findings.reports import Model
from gridproof.findings.sweep import Report

JobKind: TypeAlias = Literal["solve", "audit", "grade", "judge"]
JobState: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
AnyReport: TypeAlias = Annotated[Report | GradeReport | JudgeJobReport, Field(discriminator="kind")]

Item = TypeVar("Item")


class Page(Model, Generic[Item]):
    # For each `Page[…]`, Pydantic would search every module for a source that does not exist.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item]
    next_cursor: str | None = Field(
        description="Pass it as `cursor` to get the next page. Null on the last one."
    )


class Reason(Model):
    code: str
    message: str


class Job(Model):
    id: str
    kind: JobKind
    puzzle: str
    R: tuple[int, int] | None = None
    """Inclusive bounds. Null for an audit of what is stored, and a grading that requires none."""
    C: tuple[int, int] | None = None
    where: dict[str, tuple[int, int]] = {}  # noqa: RUF012
    """Inclusive bounds by parameter."""
    sampled: bool = False
    """Whether it covers only a sample of its range."""
    force: bool = False
    stored: bool = False
    """It audits all that was stored, instead of a range."""
    damaged: bool = False
    """It mends what was known to be damaged, instead of a range."""
    state: JobState
    """Whether the work ran to its end. What it found is in `verdict`."""
    verdict: Outcome | None
    """Null until the job has succeeded."""
    needs_attention: bool = False
    """It failed or did not pass, and nobody has dismissed it."""
    backs_results: bool = False
    """Stored results name its report as their evidence, so it cannot be deleted."""
    total: int
    """Instances, or a grade job's rows. It is 0 until the job has counted them."""
    done: int
    progress: float
    """The share of the work done, from 0 to 1. Large instances weigh more than small ones."""
    rate: float | None
    """Instances per second."""
    eta_seconds: float | None
    waiting: Reason | None
    """Why an open job cannot move just now."""
    error: str | None
    """Why the job failed."""
    error_code: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    active_seconds: float = 0
    """The time during which it was being worked on."""
    labels: dict[str, str] = {}  # noqa: RUF012
    submitted_by: str | None = None
    """The name of the token that made it, if that has one."""
    solver_version: int | None = None
    """Only workers with these versions take the job."""
    validator_version: int | None = None
    instance: dict[str, int] | None = None
    """For a single answer: the instance that was asked for. Its block is solved whole."""
    filename: str | None = None
    """Of the upload, if it was given one."""

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Verification(Model):
    method: Literal["replay", "certificate", "search", "asserted"]
    """An answer was replayed. The others say what a claim of impossibility rests on."""
    solver_version: int
    validator_version: int
    job: str
    """The job whose report backs this result."""
    verified_at: datetime


class ResultSummary(Model):
    """A `Result` without its answer."""

    puzzle: str
    params: dict[str, int]
    solvable: bool
    certificate: dict[str, Any] | None
    explanation: str | None
    """The certificate in a sentence."""
    solutions: int | None
    """How many valid answers exist, where a complete search counted them."""
    verification: Verification


class Result(ResultSummary):
    """A stored answer that was replayed, or a stored claim that none exists."""

    answer: list[int] | str | None
    """If the instance is impossible, an empty list, or null for a puzzle whose answers are text."""


class ResultPage(Page[ResultSummary]):
    verified: int | None
    """How many instances in the range have a result. Null after the first page."""
    unverified: int | None
    """How many have none. Null after the first page, and if they are too many to count."""


class Lookup(Model):
    """One instance of a bulk lookup: its result, or why there is none."""

    params: dict[str, int]
    result: Result | None
    error: Reason | None


class Lookups(Model):
    items: list[Lookup]
    """In the order asked for."""
