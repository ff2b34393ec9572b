"""A hundred million instances of `squares` on PostgreSQL and Redis, solved and then audited."""

import sys
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import psutil

from benchmarks.baseline import Reference
from benchmarks.measuring import (
    STACKS,
    Row,
    empty_stack,
    memory_rows,
    scaled,
    servers_cpu_seconds,
    watching_memory,
)
from benchmarks.squares_problems import Squares
from gridproof import Job
from tests.support.stack import Stack
from tests.support.waiting import eventually

_COUNT = scaled(10**8)
_FEWER = _COUNT // 100
_SQUARES = Squares()


def with_a_worker_killed(_: Reference) -> Iterator[Row]:
    """A job of a hundredth of the size runs first, as the baseline for memory."""
    with empty_stack(STACKS[1]) as stack:
        stack.settings["puzzle_path"] = _SQUARES.save(stack.folder / "plugins")
        stack.start_api()
        stack.await_workers(3, of=stack.start_workers(3))  # A plug-in leaves one of them idle.
        submit = partial(stack.client.submit, "squares", all=True)
        audit = partial(stack.client.audit, "squares", all=True)
        loop = _SQUARES.plain_loop(_COUNT // 20) * 20

        with watching_memory() as fewer_peaks:
            first = stack.finish(submit(where=_SQUARES.where(_FEWER)))
            stack.finish(audit(where=_SQUARES.where(_FEWER)))
        stack.sql("DELETE FROM blocks")
        size = _database_bytes(stack)

        with watching_memory() as peaks:
            solved = yield from _run(stack, "Solving", submit, loop, kills=True)
            size = _database_bytes(stack) - size
            ((blocks,),) = stack.sql("SELECT count(*) FROM blocks")
            measured = f"{size / 1e6:.1f} MB in {blocks:,} blocks, {size / _COUNT:.2f} bytes each"
            yield Row("The database grew by", measured, target="at most 16 bytes an instance")
            audited = yield from _run(stack, "Auditing", audit, loop, kills=False)
        yield from memory_rows("Both jobs", peaks, f"{_FEWER:,} instances", fewer_peaks)

        yield Row("The solve job's digest", solved.digest, f"audit: {audited.digest}", "", "equal")
        assert audited.digest == solved.digest
        assert stack.finish(audit(where=_SQUARES.where(_FEWER))).digest == first.digest


def _run(
    stack: Stack, work: str, submit: Callable[..., Job], loop: float, kills: bool
) -> Generator[Row, None, Any]:
    """Return the job's report."""
    began, before = time.perf_counter(), servers_cpu_seconds()
    job = submit(where=_SQUARES.where(_COUNT))
    if kills:
        _kill_a_worker(stack, job)
    job = stack.client.wait(job.id, on_progress=_Progress(work).show)
    seconds, cpu = time.perf_counter() - began, servers_cpu_seconds() - before

    report = stack.finish(job)
    assert (report.verdict, report.solved + report.impossible) == ("passed", _COUNT), report
    ((shards, attempts),) = stack.sql(
        f"SELECT count(*), sum(attempt) FROM shards WHERE job_id = '{job.id}'"
    )
    assert attempts > shards or not kills, "The worker was killed between two shards."
    yield Row(
        f"{work} {_COUNT:,} `squares` on three workers{', of which one is killed' * kills}",
        f"{seconds:.0f} s, and {cpu:.0f} s of CPU; {shards:,} shards in {attempts:,} attempts",
        f"plain loop, scaled from a twentieth: {loop:.0f} s",
        f"{cpu / loop:.2f}×",
    )
    return report


def _kill_a_worker(stack: Stack, job: Job) -> None:
    """Kill one in mid-shard, a third of the way through."""
    while (job := stack.client.job(job.id)).progress < 1 / 3:
        assert not job.finished, job
        time.sleep(0.5)

    def stopped_in_a_shard() -> psutil.Process | None:
        listed = max(stack.workers(), key=lambda worker: worker["state"] == "busy")
        worker = psutil.Process(listed["pid"])
        worker.suspend()
        time.sleep(0.1)  # A commit that it has sent may still be on its way.
        if stack.sql(f"SELECT 1 FROM shards WHERE state = 'running' AND worker = '{listed['id']}'"):
            return worker
        worker.resume()
        return None

    eventually(stopped_in_a_shard).kill()


class _Progress:
    def __init__(self, work: str) -> None:
        self._work, self._tenths = work, 0

    def show(self, job: Job) -> None:
        if (tenths := int(10 * job.progress)) > self._tenths:
            self._tenths = tenths
            print(f"{self._work}: {tenths}0% after {job.active_seconds:.0f} s", file=sys.stderr)


def _database_bytes(stack: Stack) -> int:
    return int(stack.sql("SELECT pg_database_size(current_database())")[0][0])
