"""What all benchmarks share: stacks, timing in turns, CPU time, peak memory and table rows."""

import ctypes
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from tests.support.servers import Postgres, Redis
from tests.support.stack import GRIDPROOF, Stack
from workers.queue.duties import Duty

ROUNDS = 5
#: Cuts every series of turns short, for a quicker and noisier run.
MOST_ROUNDS = int(os.environ.get("BENCH_ROUNDS", 100))
#: Multiplies the largest counts of instances, to try a benchmark out.
SCALE = float(os.environ.get("BENCH_SCALE", 1))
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


def scaled(count: int) -> int:
    return max(1, round(count * SCALE))


def scaled_side(side: int, power: int) -> int:
    """For work that grows with this power of a grid's side."""
    return max(2, round(side * float(SCALE ** (1 / power))))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def adopt_orphans() -> None:
    """A plug-in's process outlives its worker, and would take its CPU time out of the count."""
    set_child_subreaper = 36
    assert ctypes.CDLL(None).prctl(set_child_subreaper, ctypes.c_ulong(1), None, None, None) == 0


def cpu_seconds(root: psutil.Process) -> float:
    """Of a process and all below it, living or ended."""
    seconds = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def servers_cpu_seconds() -> float:
    """Of every process that the benchmark has started, but not of the benchmark itself."""
    own = psutil.Process()
    return cpu_seconds(own) - float(sum(own.cpu_times()[:2]))


def cpu_timed(work: Callable[[], object]) -> float:
    """What `work` costs the commands, servers and workers, all added up."""
    before = servers_cpu_seconds()
    work()
    return servers_cpu_seconds() - before


def in_turns(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The median of each. Taking turns spreads a shared machine's moods evenly."""
    results = [[measure() for measure in measures] for _ in range(min(rounds, MOST_ROUNDS))]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def peak_megabytes(pid: int) -> float:
    """Peak resident memory of a running process. Linux only."""
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else 0


@contextmanager
def watching_memory() -> Iterator[dict[str, float]]:
    """Fills in the peak megabytes of each kind of gridproof's processes, while they run."""
    peaks: dict[str, float] = {}

    def look() -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, OSError):
                if kind := _kind_of(process):
                    peaks[kind] = max(peaks.get(kind, 0), peak_megabytes(process.pid))

    with Duty("memory", 0.2, look):
        yield peaks


def _kind_of(process: psutil.Process) -> str | None:
    match process.cmdline():
        case [_, "-P", "-m", "workers", *_]:
            return "a worker"
        case [_, "-P", "-m", *_]:
            return "a plug-in's process"
        case [_, program, command, *_] if program == GRIDPROOF:
            return f"`gridproof {command}`"
    return None


def memory_rows(
    work: str, peaks: dict[str, float], against: str, baseline: dict[str, float]
) -> Iterator[Row]:
    for kind, peak in sorted(peaks.items()):
        figures = f"{peak:.0f} MB", f"{against}: {baseline[kind]:.0f} MB"
        yield Row(
            f"{work}, peak memory of {kind}", *figures, f"{peak / baseline[kind]:.2f}×", "flat"
        )


def time_row(work: str, seconds: float, against: str, baseline: float, target: str = "") -> Row:
    ratio = f"{seconds / baseline:.2f}×"
    return Row(work, f"{seconds:.2f} s", f"{against}: {baseline:.2f} s", ratio, target)
