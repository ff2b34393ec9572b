"""A program that we do not trust to finish, and the limits that it is held to.

The kernel counts its CPU time and peak memory, and those counts decide the verdict. The judge also
looks at it many times a second, to stop it early and to notice that it only waits.
"""

import json
import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

import psutil

from gridproof.judge.host import HostFault
from gridproof.judge.limits import Limits
from gridproof.verdict import Verdict

_TICK_SECONDS = 0.05
_LOOKS_PER_SEARCH = 10
# A longer gap between two looks means that the machine, or the judge, was paused.
_LONGEST_TICK_SECONDS = 0.5
# A solution that lowers its own priority could wait for a core for ever, so that is limited too.
_MOST_SLOWDOWN = 30
_WORKING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_SHOWN_BYTES = 2000
# An allocation that is refused outright never shows up as resident memory.
_OUT_OF_MEMORY = ("MemoryError", "bad_alloc")


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


class Launcher:
    """The judge's end of `launcher.py`. `prefix` is the command of a Python, with its sandbox."""

    def __init__(self, prefix: Sequence[str]) -> None:
        script = Path(__file__).with_name("launcher.py").read_text("utf-8")
        self.socket, theirs = socket.socketpair()
        with tempfile.TemporaryFile() as errors:
            with theirs:
                self.process = subprocess.Popen(
                    [*prefix, "-I", "-S", "-c", script],
                    stdin=theirs.fileno(),
                    stdout=errors,
                    stderr=errors,
                    env={},
                    start_new_session=True,  # Its programs are known by this session.
                )
            if not self.socket.recv(1):
                self.close()
                raise ChildProcessError(end_of(errors) or "it ran nothing")

    def close(self) -> None:
        self.socket.close()
        self.process.wait()


class Process:
    """One run of a program. `files` become its descriptors, beginning with stdin."""

    def __init__(
        self, launcher: Launcher, request: dict[str, Any], files: Sequence[IO[bytes]]
    ) -> None:
        self._session, self._outputs = launcher.process.pid, files[1:3]
        self._members: list[psutil.Process] = []
        self._ending: dict[str, Any] = {}
        self._connection, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(
                launcher.socket, [b"."], [*(f.fileno() for f in files), theirs.fileno()]
            )
        self._connection.sendall(json.dumps(request).encode() + b"\n")

    @property
    def left_nothing_behind(self) -> bool:
        return bool(self._ending.get("is_clean"))

    def watch(
        self,
        limits: Limits,
        checkpoint: Callable[[], None],
        until: IO[bytes] | None = None,
        spent: float = 0,
    ) -> Verdict | None:
        """Wait until it ends, `until` can be read, or it breaks a limit.

        The CPU time that it had `spent` before is not counted. Nor is waiting for a core or a disk.
        """
        events = select.poll()
        events.register(until or self._connection, select.POLLIN)
        idle = elapsed = 0.0
        looked_at, before = time.monotonic(), spent
        for look in count(1):
            checkpoint()
            if events.poll(1000 * _TICK_SECONDS):
                break
            usage, now = self.usage(), time.monotonic()
            # Searching for processes is slow. New ones matter most when the known ones wait.
            if usage.seconds <= before or look % _LOOKS_PER_SEARCH == 0:
                self._members = []
                usage = self.usage()
            tick = min(now - looked_at, _LONGEST_TICK_SECONDS)
            is_idle = usage.seconds <= before and not any(map(_is_working, self._members))
            idle, elapsed = idle + tick * is_idle, elapsed + tick
            looked_at, before = now, usage.seconds
            if fault := self.excess(limits, usage, spent):
                return fault
            if max(idle, elapsed / _MOST_SLOWDOWN) > limits.idle_seconds:
                message = f"It was not done after {limits.idle_seconds:g} s."
                return Verdict.reject("time_limit", message)
        return None

    def usage(self) -> Usage:
        """What its living processes, and the children that they have waited for, have used."""
        self._members = self._members or _members_of(self._session)
        seconds, peak_bytes = 0.0, 0
        for member in self._members:
            with suppress(psutil.Error):
                seconds += sum(member.cpu_times()[:4])
                peak_bytes += _peak_bytes(member)
        return Usage(seconds, peak_bytes)

    def excess(self, limits: Limits, usage: Usage, spent: float = 0) -> Verdict | None:
        printed = max(os.fstat(file.fileno()).st_size for file in self._outputs if not file.closed)
        return limits.exceeded(usage.seconds - spent, usage.peak_bytes, printed)

    def stop(self) -> Usage:
        """Kill whatever still runs, and return what the kernel has counted for all of it."""
        if not self._ending:
            with self._connection, self._connection.makefile() as lines, suppress(OSError):
                with suppress(OSError):
                    self._connection.shutdown(socket.SHUT_WR)
                self._ending = json.loads(lines.readline() or "{}")
        if not self._ending:
            raise HostFault("the process that starts solutions was killed, or cannot start any")
        if trouble := self._ending["trouble"]:
            raise HostFault(f"it cannot start a program ({trouble})")
        return Usage(self._ending["seconds"], self._ending["peak_bytes"])

    def crash(self) -> Verdict | None:
        """The fault, if any, in the way that it ended."""
        if not (status := self._ending["status"]):
            return None
        if any(word in end_of(self._outputs[1]) for word in _OUT_OF_MEMORY):
            return Verdict.reject("memory_limit", "It asked for more memory than there is.")
        if status > 0:
            return Verdict.reject("crashed", f"It exited with status {status}.")
        message = f"It died of signal {-status} ({signal.strsignal(-status)})."
        return Verdict.reject("crashed", message)


def end_of(file: IO[bytes]) -> str:
    """The last of what a program printed to a file."""
    start = max(0, os.fstat(file.fileno()).st_size - _SHOWN_BYTES)
    text = os.pread(file.fileno(), _SHOWN_BYTES, start).decode(errors="replace")
    return "…" * (start > 0) + text.strip("\n")


def _members_of(session: int) -> list[psutil.Process]:
    """The launcher and its sandbox are left out. They form the session's first process group."""
    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == session != os.getpgid(pid):
                members.append(psutil.Process(pid))
    return members


def _peak_bytes(member: psutil.Process) -> int:
    """Only Linux tells the peak of a living process. Elsewhere its present size has to do."""
    with suppress(OSError):
        if peak := re.search(rb"\nVmHWM:\s*(\d+)", Path(f"/proc/{member.pid}/status").read_bytes()):
            return 1024 * int(peak[1])
    return int(member.memory_info().rss)


def _is_working(member: psutil.Process) -> bool:
    """A JVM's first thread sleeps while another one works, so every thread is asked."""
    with suppress(psutil.Error):
        return member.status() in _WORKING or any(
            psutil.Process(thread.id).status() in _WORKING for thread in member.threads()
        )
    return False
