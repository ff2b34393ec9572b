"""Whole commands, from the start of the process to its end."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.baseline import Reference
from benchmarks.measuring import Row, empty_stack, in_turns, time_row, timed, watching_memory
from tests.support.stack import Stack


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
    options = {"stdout": subprocess.DEVNULL, "timeout": None}
    with watching_memory() as peaks:
        seconds = timed(partial(stack.run, *words, **options))
    return seconds, max(peaks.values())
