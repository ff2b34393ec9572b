"""Many real workers on one PostgreSQL and Redis, with a plug-in whose work is to sleep.

Sleeping takes no core, so two cores can show where the queue itself stops scaling.
"""

import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import psutil

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, cpu_seconds, scaled
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack

_USUAL_MILLISECONDS = 250
_SHORTER_MILLISECONDS = (125, 60, 1)
_SECONDS = scaled(12)
_JOBS = 8
_WORKERS = sorted({1, 2, scaled(8), scaled(32)})

# An instance only sleeps, but its grid is so large that planning makes it a shard by itself.
_SIDE = 1000
_SLEEPER = """
import time
from gridproof import Puzzle, Verdict

PUZZLE = Puzzle(
    id="sleeper", rules="Wait.", rows=range(1, 2), cols=range(1, 2), picture="none",
    parameters=("R", "C", "ms"), ranges=lambda R, C: {"ms": range(1000)},
    solve=lambda R, C, ms: time.sleep(ms / 1000) or [0], validate=lambda *_, **__: Verdict.accept(),
)
"""


def many_workers(_: Reference) -> Iterator[Row]:
    with TemporaryDirectory() as folder, Postgres(durable=True) as postgres, Redis() as redis:
        postgres.execute("ALTER SYSTEM SET max_connections = 200")
        postgres.stop()
        postgres.start()
        with Stack(folder, database_url=postgres.new_database(), broker_url=redis.url) as stack:
            stack.install_plugin("sleeper", _SLEEPER)
            stack.settings["max_cells"] = 10 * _SIDE**2
            stack.start_api()
            yield from _rows(stack, psutil.Process(postgres.process.pid))


def _rows(stack: Stack, postgres: psutil.Process) -> Iterator[Row]:
    alone = rate = 0.0
    for workers in _WORKERS:
        while more := min(4, workers - len(stack.workers())):
            stack.await_workers(more, of=stack.start_workers(more))
        _shards_per_second(stack, postgres, _USUAL_MILLISECONDS, 2 * workers)  # loads the plug-in
        shards = workers * _SECONDS * 1000 // _USUAL_MILLISECONDS
        rate, measured = _shards_per_second(stack, postgres, _USUAL_MILLISECONDS, shards)
        alone = alone or rate
        yield Row(
            f"Shards of {_USUAL_MILLISECONDS} ms on {workers} worker{'s' * (workers > 1)}",
            measured,
            f"linear: {workers * alone:.1f}/s",
            f"{rate / (workers * alone):.2f}×",
            "at least 0.8×" if workers == 32 else "",
        )
    shards = max(_JOBS, round(rate * _SECONDS))
    for milliseconds in _SHORTER_MILLISECONDS:
        _, measured = _shards_per_second(stack, postgres, milliseconds, shards)
        yield Row(f"The same, shards of {milliseconds} ms", measured)
    _, measured = _shards_per_second(stack, postgres, 1, shards, jobs=_JOBS)
    yield Row(f"The same, in {_JOBS} jobs, which share no lock", measured)


def _shards_per_second(
    stack: Stack, postgres: psutil.Process, milliseconds: int, shards: int, jobs: int = 1
) -> tuple[float, str]:
    """The rate, and the same in words together with what it cost."""
    stack.sql("DELETE FROM blocks")
    each = shards // jobs
    ranges = [(_SIDE + n * each + 1, _SIDE + (n + 1) * each) for n in range(jobs)]
    began, spent, _ = time.perf_counter(), cpu_seconds(postgres), psutil.cpu_percent()
    submit = partial(stack.client.submit, "sleeper", R=_SIDE, where={"ms": milliseconds})
    submitted = [submit(C=cols) for cols in ranges]
    assert [stack.finish(job).solved for job in submitted] == [each] * jobs
    rate, busy = jobs * each / (time.perf_counter() - began), psutil.cpu_percent()
    cost = 1000 * (cpu_seconds(postgres) - spent) / (jobs * each)
    assert stack.sql(f"SELECT count(*) FROM shards WHERE job_id = '{submitted[0].id}'") == [(each,)]
    return rate, f"{rate:.1f}/s; cores {busy:.0f}% busy; PostgreSQL {cost:.1f} ms a shard"
