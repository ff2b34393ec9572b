"""Run a plan's tasks on all cores, and hand over their findings in the plan's order."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from gridproof.judge.findings import Finding, Solution
from gridproof.judge.plan import Plan, Task

_TASKS_AHEAD_PER_CORE = 4


def findings_in_order(
    solution: Solution, plan: Plan, cancelled: threading.Event
) -> Generator[Finding, None, None]:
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


def _start(pool: ThreadPoolExecutor, solution: Solution, task: Task) -> Iterator[Finding]:
    """Queue the task now. Its findings can be read as they are made, and then its error, if any."""
    findings: SimpleQueue[Finding | None] = SimpleQueue()

    def work() -> None:
        for finding in solution.judge(task):
            findings.put(finding)

    def results() -> Iterator[Finding]:
        while finding := findings.get():
            yield finding
        future.result()

    future = pool.submit(work)
    future.add_done_callback(lambda _: findings.put(None))
    return results()
