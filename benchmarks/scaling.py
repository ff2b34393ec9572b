"""Many real workers on one PostgreSQL and Redis, with a plug-in whose work is to sleep.

Sleeping takes no core, so two cores can show where the queue itself stops scaling.
"""

import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import psutil

from benchmarks.baseline import Reference
from benchmarks.measuring import Row
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack

_USUAL_MILLISECONDS = 250
_SHORTER_MILLISECONDS = (125, 60, 30, 1)
_SECONDS = 12

# An instance sleeps for R milliseconds, and is a shard by itself.
_SLEEPER = """
import time
from gridproof import Puzzle, Verdict

PUZZLE = Puzzle(
    id="sleeper", rules="Wait.", rows=range(1, 2), cols=range(1, 2), numbers_per_move=1,
    solve=lambda R, C: time.sleep(R / 1000) or [0], validate=lambda *_, **__: Verdict.accept(),
)
"""
_ONE_INSTANCE_A_SHARD = """
import sys
if "api" in sys.orig_argv:
    from workers.kinds.sweep import planning
    planning._SHARD_COST = 1
    planning._MAX_SHARDS = 10**12
"""


def many_workers(_: Reference) -> Iterator[Row]:
    with TemporaryDirectory() as folder, Postgres(durable=True) as postgres, Redis() as redis:
        postgres.execute("ALTER SYSTEM SET max_connections = 200")
        postgres.stop()
        postgres.start()
        with Stack(folder, database_url=postgres.new_database(), broker_url=redis.url) as stack:
            stack.install_plugin("sleeper", _SLEEPER)
            stack.patch(_ONE_INSTANCE_A_SHARD)
            stack.start_api()
            yield from _rows(stack)


def _rows(stack: Stack) -> Iterator[Row]:
    alone = rate = 0.0
    for workers in (1, 2, 8, 32):
        while more := min(4, workers - len(stack.workers())):
            stack.await_workers(more, of=stack.start_workers(more))
        shards = workers * _SECONDS * 1000 // _USUAL_MILLISECONDS
        rate, busy = _shards_per_second(stack, _USUAL_MILLISECONDS, shards)
        alone = alone or rate
        yield Row(
            f"Shards of {_USUAL_MILLISECONDS} ms on {workers} worker{'s' * (workers > 1)}",
            f"{rate:.1f}/s, cores {busy:.0f}% busy",
            f"linear: {workers * alone:.1f}/s",
            f"{rate / (workers * alone):.2f}×",
            "at least 0.8×" if workers == 32 else "",
        )
    for milliseconds in _SHORTER_MILLISECONDS:
        rate, busy = _shards_per_second(stack, milliseconds, round(rate * _SECONDS))
        yield Row(f"The same, shards of {milliseconds} ms", f"{rate:.1f}/s, cores {busy:.0f}% busy")


def _shards_per_second(stack: Stack, milliseconds: int, shards: int) -> tuple[float, float]:
    stack.sql("DELETE FROM blocks")
    job = stack.client.submit("sleeper", R=milliseconds, C=(1, shards))
    began, _ = time.perf_counter(), psutil.cpu_percent()
    assert stack.finish(job).solved == shards
    return shards / (time.perf_counter() - began), psutil.cpu_percent()
