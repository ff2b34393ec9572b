"""Run a plan's tasks on all cores, and hand over their findings in the plan's order."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import ClassVar, Protocol

from gridproof.findings.findings import Findings
from gridproof.judge.plan import Plan
from gridproof.space import Run

_TASKS_AHEAD_PER_CORE = 4


class Solution(Protocol):
    tasks_per_core: ClassVar[int]

    def judge(self, runs: Sequence[Run]) -> Iterator[Findings]:
        """Account for every instance, with failures in order. Called from several threads."""


def findings_in_order(
    solution: Solution, plan: Plan, cancelled: threading.Event
) -> Generator[Findings, None, None]:
    """The first failure to come out is the smallest, whichever core met one first.

    Closing the generator early stops every task.
    """
    cores = _cores()
    # Threads suffice: they wait on pipes, and the kernels release the GIL.
    pool = ThreadPoolExecutor(cores)
    starting = (
        _start(pool, solution, task) for task in plan.tasks(cores * solution.tasks_per_core)
    )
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


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(pool: ThreadPoolExecutor, solution: Solution, task: Sequence[Run]) -> Iterator[Findings]:
    """Queue the task now. Its findings can be read as they are made, and then its error, if any."""
    findings: SimpleQueue[Findings | None] = SimpleQueue()

    def work() -> None:
        for finding in solution.judge(task):
            findings.put(finding)

    def results() -> Iterator[Findings]:
        while finding := findings.get():
            yield finding
        future.result()

    future = pool.submit(work)
    future.add_done_callback(lambda _: findings.put(None))
    return results()
