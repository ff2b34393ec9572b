"""What all benchmarks share: stacks, timing in turns, peak memory and table rows."""

import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack

ROUNDS = 5
#: Cuts every series of turns short, for a quicker and noisier run.
MOST_ROUNDS = int(os.environ.get("BENCH_ROUNDS", 100))
STACKS = ("SQLite", "PostgreSQL and Redis")


class Row(NamedTuple):
    work: str
    measured: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""


@contextmanager
def empty_stack(kind: str = STACKS[0]) -> Iterator[Stack]:
    with TemporaryDirectory() as folder:
        if kind == STACKS[0]:
            with Stack(folder) as stack:
                yield stack
            return
        with (
            Postgres(durable=True) as postgres,
            Redis() as redis,
            Stack(folder, database_url=postgres.new_database(), broker_url=redis.url) as stack,
        ):
            yield stack


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turns(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The median of each. Taking turns spreads a shared machine's moods evenly."""
    results = [[measure() for measure in measures] for _ in range(min(rounds, MOST_ROUNDS))]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def peak_megabytes(pid: int) -> float:
    """Peak resident memory of a running process. Linux only."""
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else 0


def time_row(work: str, seconds: float, against: str, baseline: float, target: str = "") -> Row:
    ratio = f"{seconds / baseline:.2f}×"
    return Row(work, f"{seconds:.2f} s", f"{against}: {baseline:.2f} s", ratio, target)
