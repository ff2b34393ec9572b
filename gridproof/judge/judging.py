"""One run from start to finish: build the solution, judge it and write the report."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gridproof.findings.findings import Findings
from gridproof.findings.judge_report import Coverage, JudgeReport
from gridproof.judge.building import build
from gridproof.judge.classes import TopcoderClass
from gridproof.judge.commands import BatchCommand, Command
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.plan import Plan
from gridproof.judge.referee import Referee
from gridproof.judge.scheduling import Solution, findings_in_order
from gridproof.judge.workspace import Workspace, open_workspace
from gridproof.space import Domain, Params
from gridproof.verdict import Verdict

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
        self._total = Findings(expected=plan.instances)
        self._began = time.monotonic()

    def run(
        self,
        *,
        keep_going: bool,
        on_progress: Callable[[Findings], None],
        on_compile: Callable[[str], None],
    ) -> None:
        with open_workspace() as workspace:
            try:
                solution = self._prepare(workspace)
            except Fault as fault:
                verdict, output = Verdict.reject(fault.code, fault.message), fault.output
                self._total.record(None, verdict, lambda: {"output": output})
                return
            on_progress(self._total)
            with closing(self._findings(solution, workspace, on_compile)) as in_order:
                for findings in in_order:
                    self._total.merge(findings)
                    if self._total.rejected and not keep_going:
                        break
                    on_progress(self._total)

    def report(self, reproduce: Callable[[Params | None], str]) -> JudgeReport:
        """`reproduce` gives the command that runs one instance or, for None, the whole plan."""
        total = self._total
        for entry in total.listed("failures"):
            entry["reproduce"] = reproduce(
                None if "needs_other_cases" in entry else entry["params"]
            )
        return JudgeReport(
            **total.summary(),
            puzzle=self._puzzle.id,
            coverage=Coverage(
                judged=total.totals["judged"],
                requested=self._plan.domain.instances,
                standard_judged=total.totals["standard"],
                standard=Domain.standard(self._puzzle).instances,
            ),
            keeps_state=total.details.get("keeps_state", False),
            seconds=round(time.monotonic() - self._began, 3),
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
    ) -> Generator[Findings, None, None]:
        """Short runs, and the many that fail on a small grid, never wait for Numba."""
        rest = self._plan
        if rest.moves > _SHORT_RUN_MOVES:
            opening, rest = rest.split(_OPENING_MOVES)
            yield from findings_in_order(solution, opening, workspace.cancelled)
            self._referee.use_kernels(on_compile)
        yield from findings_in_order(solution, rest, workspace.cancelled)
