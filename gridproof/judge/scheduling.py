"""Run tasks on all cores, and hand over their findings in the order of the tasks."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from threading import Event

from gridproof.findings.untyped import Findings
from gridproof.judge.solutions import Solution
from gridproof.space import Portion

_TASKS_AHEAD_PER_CORE = 4


def unless_cancelled(cancelled: Event) -> Callable[[], None]:
    """A checkpoint that ends a task whose findings are no longer wanted."""

    def checkpoint() -> None:
        if cancelled.is_set():
            raise CancelledError

    return checkpoint


def findings_in_order(
    solution: Solution, tasks: Iterable[Portion], cancelled: Event
) -> Generator[Findings, None, None]:
    """The first failure to come out is the smallest, whichever core met one first.

    Closing the generator early stops every task.
    """
    cores = _cores()
    # Threads suffice: they wait on pipes, and the kernels release the GIL.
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
        solution.close()  # A sandbox dies with the thread that started it.


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(pool: ThreadPoolExecutor, solution: Solution, task: Portion) -> Iterator[Findings]:
    """Queue the task now. Its findings can be read as they are made, and then its error, if any."""
    made: SimpleQueue[Findings | None] = SimpleQueue()

    def work() -> None:
        for findings in solution.judge(task.runs):
            made.put(findings)

    def results() -> Iterator[Findings]:
        while findings := made.get():
            yield findings
        future.result()

    future = pool.submit(work)
    future.add_done_callback(lambda _: made.put(None))
    return results()
