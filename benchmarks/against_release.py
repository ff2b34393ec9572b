"""The last commit against release 1.0.0: the first `make run`, and an idle `up`."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, time_row, timed
from tests.support.released import check_out
from tests.support.stack import Process, Stack
from tests.support.waiting import eventually

_IDLE_SECONDS = 30


def first_minutes(_: Reference) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        clones = [check_out(name, Path(folder, name)) for name in ("HEAD", "1.0.0")]
        ours, theirs = map(_first_run, clones)
        yield time_row("First `make run`, empty caches", ours, "1.0.0", theirs, "at most 0.5×")
        (ours, our_wait), (theirs, their_wait) = map(_idle, clones)
    yield time_row("CPU of an idle `up` in a minute", ours, "1.0.0", theirs, "at most 0.5×")
    yield time_row("The same, a missing answer", our_wait, "1.0.0", their_wait, "at most 1×")


def _environment(clone: Path) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {
        "XDG_CACHE_HOME": str(clone / "cache"),
        "GRIDPROOF_HOME": str(clone / "home"),
    }


def _first_run(clone: Path) -> float:
    run = partial(subprocess.run, cwd=clone, env=_environment(clone), check=True)
    return timed(partial(run, ["make", "run"], capture_output=True))


def _idle(clone: Path) -> tuple[float, float]:
    """CPU seconds a minute, and the mean wait for an answer that is not stored."""
    with Stack(clone / "stack") as stack:
        command = [clone / ".venv/bin/gridproof", "up", "--port", str(stack.port), "--workers", "2"]
        stack.processes.append(up := Process(command, _environment(clone), clone / "log", clone))
        eventually(lambda: "gridproof is at" in up.log.read_text())
        stack.await_workers(2, of=up)
        time.sleep(2)
        before = _cpu_seconds(up)
        time.sleep(_IDLE_SECONDS)
        per_minute = (_cpu_seconds(up) - before) * 60 / _IDLE_SECONDS

        waits = []
        for C in range(1, 21):
            time.sleep(0.13)  # out of step with any polling
            waits.append(timed(partial(stack.client.answer, "click-on-all", R=40, C=C)))
    return per_minute, sum(waits) / len(waits)


def _cpu_seconds(up: Process) -> float:
    times = [process.cpu_times() for process in (psutil.Process(up.popen.pid), *up.children())]
    return float(sum(spent.user + spent.system for spent in times))
