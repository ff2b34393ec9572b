"""Whole Lilypads jobs on warm workers, from POST to `succeeded`."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.baseline import Reference
from benchmarks.measuring import (
    ROUNDS,
    STACKS,
    Row,
    empty_stack,
    in_turns,
    peak_megabytes,
    time_row,
    timed,
)
from tests.support.stack import Stack


def sweep(stack: Stack, side: int = 50) -> float:
    """Into an empty store."""
    stack.sql("DELETE FROM blocks")
    began = time.perf_counter()
    job = stack.client.wait(stack.client.submit("lilypads", R=(1, side), C=(1, side)).id)
    seconds = time.perf_counter() - began
    report = stack.client.report(job.id)
    assert (report.verdict, report.steps) == ("passed", sum(n * n for n in range(side + 1)) ** 2)
    return seconds


def warm(stack: Stack, workers: int) -> None:
    stack.start_up(workers)
    sweep(stack, 20)


def against_reference(reference: Reference) -> Iterator[Row]:
    for kind in STACKS:
        with empty_stack(kind) as stack:
            warm(stack, 2)
            job, base = in_turns(partial(sweep, stack), reference.seconds)
        yield time_row(f"Lilypads job, {kind}", job, "reference.c", base, "at most 0.5×")


def two_workers_against_one(reference: Reference) -> Iterator[Row]:
    """Beside what the machine itself gains from its second core, which may be shared."""
    copies = reference.seconds, partial(reference.seconds, 2)
    for kind in STACKS:
        with empty_stack(kind) as two, empty_stack(kind) as one:
            warm(two, 2)
            warm(one, 1)
            sweeps = partial(sweep, one), partial(sweep, two)
            slow, fast, alone, together = in_turns(*sweeps, *copies, rounds=3 * ROUNDS)
        yield time_row(f"One worker, {kind}", slow, "two workers", fast, "at least 1.7×")
        yield time_row("For scale: reference.c twice in a row", 2 * alone, "at once", together)


def larger_domain(_: Reference) -> Iterator[Row]:
    with empty_stack() as large, empty_stack() as standard:
        warm(large, 2)
        warm(standard, 2)
        slow, fast = in_turns(partial(sweep, large, 74), partial(sweep, standard), rounds=3)
        yield time_row("Lilypads 1..74, 10.3 times the steps", slow, "1..50", fast, "at most 11×")
        for name, more, less in zip(
            ("API", "worker"), _peaks(large), _peaks(standard), strict=True
        ):
            figures = f"{more:.0f} MB", f"1..50: {less:.0f} MB", f"{more / less:.2f}×"
            yield Row(f"The same, peak memory of the {name}", *figures, "at most 1.2×")


def single_answers(_: Reference) -> Iterator[Row]:
    for kind in STACKS:
        with empty_stack(kind) as stack:
            warm(stack, 2)
            idle = _missing_answers(stack, R=95)
            sweeping = stack.client.submit("lilypads", R=(1, 90), C=(1, 90))
            busy = _missing_answers(stack, R=96)
            assert stack.client.job(sweeping.id).state == "running"
        work = f"A missing answer during a sweep, slowest of {len(busy)}, {kind}"
        yield time_row(work, max(busy), "idle", max(idle), "about 1 s")


def _missing_answers(stack: Stack, R: int) -> list[float]:
    ask = partial(stack.client.answer, "lilypads", R=R, r0=0, c0=0)
    return [timed(partial(ask, C=C)) for C in range(21, 41)]


def _peaks(stack: Stack) -> tuple[float, float]:
    (up,) = stack.processes
    return peak_megabytes(up.popen.pid), max(peak_megabytes(child.pid) for child in up.children())
