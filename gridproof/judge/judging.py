"""One run from start to finish: build the solution, judge it and write the report."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gridproof.engine.checking import replayable
from gridproof.findings.findings import Outcome
from gridproof.findings.judge_report import Coverage, JudgeFailure, JudgeReport
from gridproof.judge.building import build
from gridproof.judge.classes import TopcoderClass
from gridproof.judge.commands import BatchCommand, Command
from gridproof.judge.findings import Finding, Rejected, Solution
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.plan import Plan
from gridproof.judge.referee import Referee
from gridproof.judge.scheduling import findings_in_order
from gridproof.judge.tally import Tally
from gridproof.judge.workspace import Workspace, open_workspace
from gridproof.space import Domain, Params

# The plain validator replays about a million moves in the time that Numba takes to load.
_SHORT_RUN_MOVES = 1_000_000
_OPENING_MOVES = 100_000


@dataclass(frozen=True)
class Submission:
    """A solution, and the terms on which it is run."""

    program: Path | Sequence[str]
    """A source file with a class, or the words of a command."""
    limits: Limits
    batch: bool = False
    counted: bool = False


class Judging:
    """`report` can be called after an interrupted `run` too, and tells how far it got."""

    def __init__(self, submission: Submission, plan: Plan) -> None:
        self._submission, self._plan, self._puzzle = submission, plan, plan.domain.puzzle
        self._referee = Referee(self._puzzle, submission.counted)
        self._tally = Tally(self._puzzle)
        self._unloadable: Fault | None = None
        self._began = time.monotonic()

    def run(
        self,
        *,
        keep_going: bool,
        on_progress: Callable[[Tally], None],
        on_compile: Callable[[str], None],
    ) -> None:
        with open_workspace() as workspace:
            try:
                solution = self._prepare(workspace)
            except Fault as fault:
                self._unloadable = fault
                self._tally.reasons[fault.code] += 1
                return
            on_progress(self._tally)
            with closing(self._findings(solution, workspace, on_compile)) as findings:
                for finding in findings:
                    self._tally.add(finding)
                    if self._tally.failures and not keep_going:
                        break
                    on_progress(self._tally)

    def report(self, reproduce: Callable[[Params | None], str]) -> JudgeReport:
        """`reproduce` gives the command that runs one instance or, for None, the whole plan."""
        tally = self._tally
        return JudgeReport(
            puzzle=self._puzzle.id,
            verdict=self._outcome(),
            accepted=tally.accepted,
            rejected=tally.rejected,
            unproven=tally.unproven,
            reasons=dict(tally.reasons.most_common()),
            coverage=Coverage(
                judged=0 if self._unloadable else tally.judged,
                requested=self._plan.domain.instances,
                standard_judged=tally.standard,
                standard=Domain(self._puzzle, self._puzzle.rows, self._puzzle.cols).instances,
            ),
            keeps_state=tally.keeps_state,
            seconds=round(time.monotonic() - self._began, 3),
            failures=self._failures(reproduce),
        )

    def _prepare(self, workspace: Workspace) -> Solution:
        program, limits = self._submission.program, self._submission.limits
        if isinstance(program, Path):
            driver_command = build(program, self._puzzle, limits, workspace)
            return TopcoderClass(driver_command, self._referee, limits, workspace)
        kind = BatchCommand if self._submission.batch else Command
        return kind(program, self._referee, limits, workspace)

    def _findings(
        self, solution: Solution, workspace: Workspace, on_compile: Callable[[str], None]
    ) -> Generator[Finding, None, None]:
        """Short runs, and the many that fail on a small grid, never wait for Numba."""
        rest = self._plan
        if rest.moves > _SHORT_RUN_MOVES:
            opening, rest = rest.split(_OPENING_MOVES)
            yield from findings_in_order(solution, opening, workspace.cancelled)
            self._referee.use_kernels(on_compile)
        yield from findings_in_order(solution, rest, workspace.cancelled)

    def _outcome(self) -> Outcome:
        if self._tally.rejected:
            return "failed"
        return "passed" if self._tally.accepted == self._plan.instances else "incomplete"

    def _failures(self, reproduce: Callable[[Params | None], str]) -> list[JudgeFailure]:
        if fault := self._unloadable:
            failure = JudgeFailure(
                params=None,
                code=fault.code,
                message=fault.message,
                output=fault.output,
                reproduce=reproduce(None),
            )
            return [failure]
        return [_failure(rejected, reproduce) for rejected in self._tally.failures]


def _failure(rejected: Rejected, reproduce: Callable[[Params | None], str]) -> JudgeFailure:
    verdict = rejected.verdict
    note = " The case passes on its own, but not in a batch." * rejected.needs_other_cases
    return JudgeFailure(
        params=rejected.params,
        code=verdict.code,
        step=verdict.step,
        message=verdict.message + note,
        answer=replayable(rejected.answer),
        output=rejected.output,
        reproduce=reproduce(None if rejected.needs_other_cases else rejected.params),
    )
