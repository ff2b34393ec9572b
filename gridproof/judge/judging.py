"""A judging on this machine, from the build to the report."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, takewhile
from threading import Event
from typing import NamedTuple

from gridproof.findings.judge_report import JudgeReport
from gridproof.findings.untyped import Findings
from gridproof.judge import report, solutions
from gridproof.judge.building import adopt, build
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan, tasks
from gridproof.judge.referee import Referee
from gridproof.judge.scheduling import findings_in_order, unless_cancelled
from gridproof.judge.sources import Source, as_argument
from gridproof.judge.workspace import open_workspace
from gridproof.space import Domain, Params

# The plain validator replays about a million moves in the time that Numba takes to load.
_SHORT_RUN_MOVES = 1_000_000
_OPENING_MOVES = 100_000


class Judging:
    """`report` can be called after an interrupted `run` too, and tells how far it got."""

    def __init__(
        self,
        solution: Source | Sequence[str],
        plan: Plan,
        options: JudgeOptions,
        *,
        sandboxed: bool = False,
        on_compile: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`solution` is a source, or the words of a command. `on_compile` hears of a slow start."""
        self._solution, self._plan, self._options = solution, plan, options
        self._sandboxed, self._on_compile = sandboxed, on_compile
        self._total = Findings(expected=plan.instances, details=report.domain_sizes(plan.domain))
        self._began = time.monotonic()

    def run(self, on_progress: Callable[[Findings], None] = lambda _: None) -> None:
        with closing(self.findings()) as in_order:
            for findings in in_order:
                report.merge(self._total, findings)
                if self._total.rejected and not self._options.keep_going:
                    break
                on_progress(self._total)

    def report(self) -> JudgeReport:
        solution = self._solution
        named = [as_argument(solution.name)] if isinstance(solution, Source) else ["--", *solution]
        words = ["--sandbox", *named] if self._sandboxed else named
        fields = report.fields(self._total, self._plan.domain.puzzle.id, self._options, words)
        return JudgeReport(**fields, seconds=round(time.monotonic() - self._began, 3))

    def findings(self) -> Generator[Findings, None, None]:
        """Those of the build, and then those of the instances, smallest first."""
        puzzle, options, cancelled = self._plan.domain.puzzle, self._options, Event()
        referee = Referee(puzzle, options.counted)
        with open_workspace(sandboxed=self._sandboxed) as workspace:
            workspace = replace(workspace, checkpoint=unless_cancelled(cancelled))
            try:
                if isinstance(self._solution, Source):
                    as_class = options.calls_class(self._solution, puzzle)
                    ready = build(self._solution, puzzle, workspace, as_class=as_class)
                else:
                    ready = adopt(self._solution, workspace)
                yield solutions.built(ready)
                solution = solutions.load(ready, referee, options, workspace)
            except Fault as fault:
                yield solutions.unusable(fault)
                return
            solution.close()  # Each thread starts a process of its own.

            todo = list(tasks(self._plan.runs, self._plan.cost, options.groups_cases(puzzle)))
            moves = [*accumulate(sum(run.instances * run.cells for run in t.runs) for t in todo)]
            # Short judgings, and the many that fail on a small grid, never wait for Numba.
            if moves and moves[-1] > _SHORT_RUN_MOVES:
                opening = len([*takewhile(lambda so_far: so_far <= _OPENING_MOVES, moves)])
                yield from findings_in_order(solution, todo[:opening], cancelled)
                referee.use_kernels(self._on_compile)
                todo = todo[opening:]
            yield from findings_in_order(solution, todo, cancelled)


class Failing(NamedTuple):
    cases: list[Params]
    """One instance, or a whole input if it takes that. Empty if the source does not build."""
    code: str
    """A verdict's code, or `refuted` for a valid answer that the puzzle calls impossible."""
    message: str


def failing_instances(source: Source, domain: Domain, options: JudgeOptions) -> Iterator[Failing]:
    """Every failure on the whole domain, smallest first. Closing this ends the judging."""
    with closing(Judging(source, Plan.complete(domain), options).findings()) as in_order:
        for findings in in_order:
            for entry in findings.listed("refuted"):
                yield Failing([entry["params"]], "refuted", "The puzzle calls it impossible.")
            for entry in findings.listed("failures"):
                cases = entry.get("cases", [entry["params"]] if entry["params"] else [])
                yield Failing(
                    cases, entry["code"], f"{entry['message']}\n{entry['output']}".strip()
                )
