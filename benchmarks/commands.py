"""Whole commands, from the start of the process to its end."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, peak_megabytes, time_row, timed
from tests.support.stack import GRIDPROOF, Stack


def precompute(reference: Reference) -> Iterator[Row]:
    with empty_stack() as stack:
        stack.extra_env["NUMBA_CACHE_DIR"] = str(stack.folder / "kernels")
        seconds, peak = watched(stack, "precompute")
        size = (stack.home / "gridproof.db").stat().st_size
    yield time_row(
        "First `precompute` ever, compiling", seconds, "reference.c", reference.seconds()
    )
    yield Row("The same, peak memory of any process", f"{peak:.0f} MB", target="at most 400 MB")
    yield Row("Database with all three domains", f"{size / 1e6:.1f} MB", target="at most 40 MB")

    def from_nothing() -> float:
        with empty_stack() as stack:
            return timed(partial(stack.run, "precompute"))

    from_nothing()  # fills the usual kernel cache
    ours, base = in_turns(from_nothing, reference.seconds)
    yield time_row("`precompute`, nothing stored", ours, "reference.c", base, "at most 2×")


def short_commands(_: Reference) -> Iterator[Row]:
    nothing = partial(subprocess.run, [sys.executable, "-c", "pass"], check=True)
    with empty_stack() as stack:
        stack.run("answer", "collect-all-coins", 1, 3)
        commands = {
            "`--help`": partial(stack.run, "--help"),
            "`check`": partial(stack.run, "check", "collect-all-coins", 1, 3, input="0 1 2"),
            "Cached `answer`, no server": partial(stack.run, "answer", "collect-all-coins", 1, 3),
        }
        base, *times = in_turns(*(partial(timed, run) for run in (nothing, *commands.values())))
    for work, seconds in zip(commands, times, strict=True):
        yield time_row(work, seconds, "`python -c pass`", base)


def watched(stack: Stack, *words: str) -> tuple[float, float]:
    """Seconds, and the peak memory of whichever process needed most."""
    began, peak = time.perf_counter(), 0.0
    quiet = subprocess.DEVNULL
    with psutil.Popen([GRIDPROOF, *words], env=stack.env, stdout=quiet, stderr=quiet) as command:
        while command.poll() is None:
            with suppress(psutil.Error, OSError):
                peak = max(peak, *(peak_megabytes(p.pid) for p in [command, *command.children()]))
            time.sleep(0.1)
    assert command.returncode == 0
    return time.perf_counter() - began, peak
