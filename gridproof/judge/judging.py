"""A judging on this machine, with a thread for each core."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from threading import Event

from gridproof.findings.findings import rank_of
from gridproof.findings.judge import JudgeFindings
from gridproof.judge.building import Build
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


def findings(
    solution: Submission | Sequence[str],
    plan: Plan,
    *,
    sandboxed: bool,
    on_compile: Callable[[str], None] = lambda _: None,
) -> Generator[JudgeFindings, None, None]:
    """The build's findings, then each instance's, smallest first. Closing this ends the run.

    `solution` may be a command. `on_compile` is called if a kernel has to be compiled.
    """
    referee, cancelled = Referee(plan.puzzle), Event()
    with Workspace(sandboxed=sandboxed) as workspace:
        workspace.checkpoint = partial(_unless_set, cancelled)
        with ExitStack() as at_the_end:
            if plan.domain.steps > _SHORT_RUN_MOVES:  # Numba loads while the compiler works.
                meanwhile = at_the_end.enter_context(ThreadPoolExecutor(1))
                at_the_end.callback(meanwhile.submit(referee.use_kernels, on_compile).result)
            built = plan.build(solution, workspace)
        yield findings_of(built, plan)
        if built.failure:
            return
        judged, has_failed = solution_for(built, plan, referee), False
        in_order = _on_all_cores(judged, plan.tasks(plan.runs), cancelled)
        with closing(judged), closing(in_order):
            for found in in_order:
                if found.rejected and not has_failed:
                    judged.examine(found.failures.entries[0])
                    has_failed = True
                yield found


def findings_of(built: Build, plan: Plan) -> JudgeFindings:
    """A solution that does not build or load is one rejection, with no instance."""
    found = JudgeFindings(language=built.standard, main=built.main, warnings=built.warnings)
    found.unreached = plan.domain.sampled and bool(plan.domain.sample.summary.shortfall)
    if failure := built.failure:
        verdict = Verdict.reject(failure.code, failure.message)
        found.record(rank_of(plan.puzzle, None), None, verdict, lambda: failure)
    return found


def _on_all_cores(
    solution: Solution, tasks: Iterable[Portion], cancelled: Event
) -> Generator[JudgeFindings, None, None]:
    """The findings come in the order of the tasks. Closing the generator stops every task."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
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
