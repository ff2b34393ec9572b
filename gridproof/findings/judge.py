"""A judging's report, and the findings that it is made of, which merge in any order."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer

from gridproof.findings.findings import Findings, Outcome, Rank, Smallest
from gridproof.findings.reports import Failure, Model, Timings
from gridproof.space import Params
from gridproof.space.sampling import Summary

#: The names of the folders that say what their solutions should get.
Expectation: TypeAlias = Literal[
    "accepted", "wrong_answer", "time_limit_exceeded", "run_time_error"
]

#: The rank of a failure in a full input, on a case that fails on its own too. That case has most
#: likely been counted in its own place, so this failure only counts if there is no other.
UNCOUNTED: Rank = (2,)

_TAKEN_BACK = ("accepted", "unproven", "asserted", "fresh", "standard_unrejected")
_REPORTED = ("asserted", "fresh", "language", "main", "warnings", "slowest")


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


class Scope(Model):
    """What was to be judged, for the report. A job stores it, since it may outlive its plug-in."""

    requested: int | None = None
    standard: int | None = None
    sampled: bool = False
    description: str
    sample: Summary | None = None


class Rejection(JudgeFailure):
    """A failure as it is kept until the report is made."""

    reproduce: str = ""
    cases: list[Params] = Field(default_factory=list)
    """All the cases of its input, if it passes on its own."""
    is_standard: bool = False
    shrunk: "Rejection | None" = None
    """A smaller instance that fails in the same way. It need not belong to the sample."""

    def in_brief(self) -> "Rejection":
        """Without what can be long, since one is kept for each size of grid."""
        long = {"answer": None, "output": ""} | ({"input": ""} if self.cases else {})
        return self.model_copy(update=long | {"cases": self.cases[-1:]})


@dataclass(frozen=True)
class SizeFindings:
    """The rejections on one size of grid."""

    rejected: int
    rank: Rank
    smallest: Rejection | None
    """It lacks its answer and output. Judgings of release 1.1.0 did not keep it."""

    def joined(self, other: "SizeFindings") -> "SizeFindings":
        first = min(self, other, key=lambda each: each.rank)
        return replace(first, rejected=self.rejected + other.rejected)


#: JSON has no keys that are tuples, so this is stored as pairs.
BySize: TypeAlias = Annotated[
    dict[tuple[int, int], SizeFindings],
    PlainSerializer(
        lambda sizes: sorted(sizes.items()), list[tuple[tuple[int, int], SizeFindings]]
    ),
    BeforeValidator(lambda pairs: {tuple(size): found for size, found in pairs}),
]


@dataclass
class JudgeFindings(Findings):
    failures: Smallest[Rejection] = field(default_factory=Smallest)
    asserted: int = 0
    """Accepted claims of impossibility that nothing proves."""
    fresh: int = 0
    unconfirmed: Smallest[Params] = field(default_factory=Smallest)
    cost: int = 0
    standard_unrejected: int = 0
    standard_rejected: int = 0
    """These two count the judged instances that lie in the puzzle's standard domain."""
    failing_sizes: BySize = field(default_factory=dict)
    """It stays empty unless the puzzle is on a grid."""
    slowest: TimedCase | None = None
    language: str | None = None
    main: str | None = None
    warnings: list[str] = field(default_factory=list)
    by_shard: dict[int, Counter[str]] = field(default_factory=dict)
    """What each shard has counted, in a job that stops at its first failure."""

    @property
    def verdict(self) -> Outcome:
        return "failed" if self.failures.ranked else super().verdict

    @property
    def is_unusable(self) -> bool:
        """Whether the solution failed before its first case, and has not failed on any."""
        return bool(self.rejected) and self.failures.entries[0].params is None

    @property
    def judged(self) -> int:
        return self.accepted + self.unproven + (0 if self.is_unusable else self.rejected)

    def merge(self, other: "JudgeFindings") -> None:
        super().merge(other)
        self.asserted += other.asserted
        self.fresh += other.fresh
        self.unconfirmed.merge(other.unconfirmed)
        self.cost += other.cost
        self.standard_unrejected += other.standard_unrejected
        self.standard_rejected += other.standard_rejected
        for size, found in other.failing_sizes.items():
            known = self.failing_sizes.get(size)
            self.failing_sizes[size] = known.joined(found) if known else found
        timed = filter(None, (self.slowest, other.slowest))
        self.slowest = max(timed, key=lambda t: (t.seconds, *t.params.values()), default=None)
        # Every shard finds the same for these, unless workers have different compilers.
        self.language = max(filter(None, (self.language, other.language)), default=None)
        self.main = self.main or other.main
        self.warnings = max(self.warnings, other.warnings)
        for shard, counts in other.by_shard.items():
            self.by_shard[shard] = self.by_shard.get(shard, Counter()) + counts

    def credit_to(self, shard: int) -> None:
        counts = {name: getattr(self, name) for name in (*_TAKEN_BACK, "rejected")}
        self.by_shard[shard] = +Counter(counts)

    def report_fields(
        self, scope: Scope, *, keep_going: bool, reproduce: Callable[[Params | None], str]
    ) -> dict[str, Any]:
        """All of a `JudgeReport` but its puzzle, its time and its limits.

        `reproduce` gives the command that judges one case or, for None, all of them.
        """
        shows_all = keep_going and self.rejected and not self.is_unusable
        shown = self if shows_all else self._up_to_first_failure()

        def failure(entry: Rejection) -> JudgeFailure:
            command = reproduce(None if entry.cases or entry.intermittent else entry.params)
            return JudgeFailure.model_validate(dict(entry) | {"reproduce": command})

        failures = shown.failures.entries[: shown.rejected]
        if failures and (shrunk := failures[0].shrunk):
            failures[0] = shrunk.model_copy(update={"shrunk_from": failures[0].params})
        sizes = sorted(shown.failing_sizes.items(), key=lambda item: item[1].rank)
        return shown.summary() | {
            "failures": list(map(failure, failures)),
            "failing_sizes": [
                {
                    "R": R,
                    "C": C,
                    "rejected": at.rejected,
                    "failure": at.smallest and failure(at.smallest),
                }
                for (R, C), at in sizes
            ],
            "coverage": {
                "judged": shown.judged,
                "requested": scope.requested,
                "standard_judged": shown.standard_unrejected + shown.standard_rejected,
                "standard": scope.standard,
            },
            "sampled": scope.sampled,
            "scope": scope.description,
            "sample": scope.sample,
            "unconfirmed": self.unconfirmed.entries,
            **{name: getattr(shown, name) for name in _REPORTED},
        }

    def _up_to_first_failure(self) -> Self:
        """Leave out what later shards found meanwhile, which a local judging never reaches."""
        if not self.failures.ranked:
            return self
        rank, first = self.failures.ranked[0]
        later, has_failed = Counter[str](), False
        if rank == UNCOUNTED:  # Its case was counted as accepted.
            later.update(accepted=1, standard_unrejected=first.is_standard)
        for _, counts in sorted(self.by_shard.items()):
            later.update(counts if has_failed else {})
            has_failed |= counts["rejected"] > 0
        smallest = sorted(self.failing_sizes.items(), key=lambda item: item[1].rank)[:1]
        return replace(
            self,
            **{name: getattr(self, name) - later[name] for name in _TAKEN_BACK},
            rejected=1,
            reasons=Counter([first.code]),
            failures=Smallest([(rank, first)]),
            standard_rejected=int(first.is_standard),
            failing_sizes={size: replace(at, rejected=1) for size, at in smallest},
        )
