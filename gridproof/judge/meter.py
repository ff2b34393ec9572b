"""Measure the time and memory that the processes of one session use, from outside."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from gridproof.judge.limits import MEGABYTE, Limits

TICK_SECONDS = 0.05
# A longer gap between two samples means that the machine, or the judge, was paused.
_LONGEST_TICK_SECONDS = 0.5
# A solution that lowers its own priority waits for a core for ever, so this patience has an end.
_SLOWEST_MACHINE = 30
_WORKING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Meter:
    """Time spent waiting for a core or for the disk is never held against a solution."""

    def __init__(self, session: int, limits: Limits, *, sandboxed: bool) -> None:
        self._session, self._limits, self._sandboxed = session, limits, sandboxed
        self._sampled_at, self._cpu_total = time.monotonic(), 0.0
        self.begin_case()
        self._extra_seconds = limits.runtime_seconds

    def begin_case(self) -> None:
        self._began = time.monotonic()
        self._extra_seconds = self._cpu = self._idle = self._elapsed = 0.0
        self._samples = 0

    @property
    def case_seconds(self) -> float:
        """The time by the clock, less what the samples show to be waiting for a core."""
        by_clock = time.monotonic() - self._began
        return min(by_clock, max(0, self._cpu) + self._idle + 2 * TICK_SECONDS)

    def excess(self) -> tuple[str, str] | None:
        """Take a sample if one is due. Return the code and message of a limit that is broken."""
        elapsed = time.monotonic() - self._sampled_at
        if elapsed < TICK_SECONDS:
            return None
        self._sampled_at += elapsed
        members = list(self.members())
        cpu_total, sizes = _usage(members)
        if self._samples:  # What happened before the first sample may belong to the case before.
            used, elapsed = cpu_total - self._cpu_total, min(elapsed, _LONGEST_TICK_SECONDS)
            self._cpu += used
            self._elapsed += elapsed
            self._idle += elapsed * (used <= 0 and not any(map(_is_working, members)))
        self._cpu_total, self._samples = cpu_total, self._samples + 1
        return self._broken_limit(sizes)

    def members(self) -> Iterator[psutil.Process]:
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == self._session:
                    yield psutil.Process(pid)

    def _broken_limit(self, sizes: list[int]) -> tuple[str, str] | None:
        limits = self._limits
        allowed = (limits.megabytes + limits.runtime_megabytes) * MEGABYTE
        # A driver and its child share pages that both are charged for, so the sum gets more room.
        if max(sizes, default=0) > allowed or (self._sandboxed and sum(sizes) > 3 * allowed):
            return "memory_limit", f"It used more than {limits.megabytes:,} MB of memory."
        if self._cpu > limits.seconds + self._extra_seconds:
            return "time_limit", f"It used more than {limits.seconds:g} s of CPU time."
        if max(self._idle, self._elapsed / _SLOWEST_MACHINE) > limits.idle_seconds:
            return "time_limit", f"It was not done after {limits.idle_seconds:g} s."
        return None


def _usage(members: list[psutil.Process]) -> tuple[float, list[int]]:
    """The CPU seconds of all members and of their ended children, and each one's resident bytes."""
    cpu_seconds, sizes = 0.0, []
    for member in members:
        with suppress(psutil.Error):
            times = member.cpu_times()
            cpu_seconds += times.user + times.system + times.children_user + times.children_system
            sizes.append(member.memory_info().rss)
    return cpu_seconds, sizes


def _is_working(member: psutil.Process) -> bool:
    """A JVM's first thread sleeps while another one works, so every thread is asked."""
    with suppress(psutil.Error):
        return member.status() in _WORKING or any(
            psutil.Process(thread.id).status() in _WORKING for thread in member.threads()
        )
    return False
