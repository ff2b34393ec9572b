"""A judging on this machine, from the build to the report."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from threading import Event
from typing import Any

from gridproof.findings.findings import rank_of
from gridproof.findings.judge_findings import JudgeFindings, Rejection, Scope
from gridproof.findings.judge_report import JudgeReport
from gridproof.judge.building import Build, build, for_command
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.referee import Referee
from gridproof.judge.solutions import Solution, solution_for
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.space import Portion
from gridproof.verdict import Verdict

# The plain validator replays about a million moves in the time that Numba takes to load.
_SHORT_RUN_MOVES = 1_000_000
_TASKS_AHEAD_PER_CORE = 4


class Judging:
    """`report` can be called after an interrupted `run` too, and tells how far it got."""

    def __init__(
        self,
        solution: Submission | Sequence[str],
        plan: Plan,
        *,
        sandboxed: bool,
        on_compile: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`solution` may be a command. `on_compile` is called if a kernel has to be compiled."""
        self._solution, self._plan = solution, plan
        self._sandboxed, self._on_compile = sandboxed, on_compile
        self._total = JudgeFindings(expected=plan.domain.instances)
        self._began = time.monotonic()

    def run(self, on_progress: Callable[[JudgeFindings], None] = lambda _: None) -> None:
        with closing(self.findings()) as in_order:
            for findings in in_order:
                self._total.merge(findings)
                if self._total.rejected and not self._plan.options.keep_going:
                    break
                on_progress(self._total)

    def report(self, *flags: str) -> JudgeReport:
        """`flags` are those that its commands need to read the same submission."""
        if isinstance(self._solution, Submission):
            words = [*["--no-sandbox"] * (not self._sandboxed), as_argument(self._solution.name)]
        else:
            words = [*["--sandbox"] * self._sandboxed, "--", *self._solution]
        plan, seconds = self._plan, round(time.monotonic() - self._began, 3)
        fields = report_fields(
            self._total, plan.scope, plan.options, plan.puzzle.id, *flags, *words
        )
        return JudgeReport(**fields, seconds=seconds)

    def findings(self) -> Generator[JudgeFindings, None, None]:
        """The build's findings, then each instance's, smallest first. Closing this ends the run."""
        plan, referee, cancelled = self._plan, Referee(self._plan.puzzle), Event()
        with Workspace(sandboxed=self._sandboxed) as workspace:
            workspace.checkpoint = partial(_unless_set, cancelled)
            try:
                ready = self._build(workspace, referee)
            except Fault as fault:
                yield findings_of_unusable(plan, fault, getattr(self._solution, "main", None))
                return
            yield findings_of_build(ready, plan.scope)
            solution, has_failed = solution_for(ready, plan, referee), False
            found = _on_all_cores(solution, plan.tasks(plan.runs, plan.cost), cancelled)
            with closing(solution), closing(found):
                for findings in found:
                    if findings.rejected and not has_failed:
                        solution.examine(findings.failures.entries[0])
                        has_failed = True
                    yield findings

    def _build(self, workspace: Workspace, referee: Referee) -> Build:
        plan, solution = self._plan, self._solution
        with ExitStack() as at_the_end:
            if plan.domain.steps > _SHORT_RUN_MOVES:  # Numba loads while the compiler works.
                meanwhile = at_the_end.enter_context(ThreadPoolExecutor(1))
                at_the_end.callback(meanwhile.submit(referee.use_kernels, self._on_compile).result)
            if not isinstance(solution, Submission):
                return for_command(solution, workspace)
            plan.require_suits(solution)
            return build(solution, plan.puzzle, workspace, plan.options.limits)


def report_fields(
    findings: JudgeFindings, scope: Scope, options: JudgeOptions, puzzle_id: str, *solution: str
) -> dict[str, Any]:
    """All of a `JudgeReport` but its time. `solution` ends the commands that reproduce it."""
    reproduce = partial(options.command_line, puzzle_id, solution)
    fields = findings.report_fields(scope, keep_going=options.keep_going, reproduce=reproduce)
    limits = options.model_dump(include={"time_limit", "memory_limit"})
    return fields | limits | {"puzzle": puzzle_id}


def findings_of_build(ready: Build, scope: Scope) -> JudgeFindings:
    found = JudgeFindings(language=ready.standard, main=ready.main, warnings=ready.warnings)
    found.unreached = bool(scope.sample and scope.sample.shortfall)
    return found


def findings_of_unusable(plan: Plan, fault: Fault, main: str | None) -> JudgeFindings:
    """A solution that does not build or load is one rejection, with no instance."""
    findings, verdict = JudgeFindings(main=main), Verdict.reject(fault.code, fault.message)
    failure = Rejection(params=None, code=fault.code, message=fault.message, output=fault.output)
    findings.record(rank_of(plan.puzzle, None), None, verdict, lambda: failure)
    return findings


def as_argument(name: str) -> str:
    """A submission's name as a word of a command, where it must not look like an option."""
    return f"./{name}" if name.startswith("-") else name


def _on_all_cores(
    solution: Solution, tasks: Iterable[Portion], cancelled: Event
) -> Generator[JudgeFindings, None, None]:
    """The findings come in the order of the tasks. Closing the generator stops every task."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    # Threads suffice, since they wait for other processes and the kernels release the GIL.
    pool = ThreadPoolExecutor(cores)
    starting = (_start(pool, solution, task) for task in tasks)
    try:
        started = deque(islice(starting, cores * _TASKS_AHEAD_PER_CORE))
        while started:
            yield from started.popleft()
            started.extend(islice(starting, 1))
    except BaseException:
        cancelled.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start(pool: ThreadPoolExecutor, solution: Solution, task: Portion) -> Iterator[JudgeFindings]:
    """Queue the task now. Its findings can be read as they are made, and then its error, if any."""
    made: SimpleQueue[JudgeFindings | None] = SimpleQueue()

    def work() -> None:
        for findings in chain.from_iterable(solution.judge(task.runs)):
            made.put(findings)

    def results() -> Iterator[JudgeFindings]:
        while findings := made.get():
            yield findings
        future.result()

    future = pool.submit(work)
    future.add_done_callback(lambda _: made.put(None))
    return results()


def _unless_set(cancelled: Event) -> None:
    if cancelled.is_set():
        raise CancelledError
