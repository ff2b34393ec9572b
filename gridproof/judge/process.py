"""A program that we do not trust to finish, run with its pipes and its limits watched."""

import fcntl
import os
import select
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Self

import psutil

from gridproof.judge import sandbox
from gridproof.judge.limits import MEGABYTE, Fault, Limits
from gridproof.judge.meter import TICK_SECONDS, Meter
from gridproof.judge.workspace import Workspace

_PIPE_BYTES = 2**19
_LAST_WORDS_BYTES = 2000
# An allocation that is refused outright never shows up as resident memory.
_OUT_OF_MEMORY = ("MemoryError", "bad_alloc")
_SIGNALLED = 128  # Like a shell, bubblewrap adds this to the signal that ended its command.


class Process:
    """Whatever it starts is measured and killed with it. Its first case has `cells` cells."""

    def __init__(
        self,
        command: Sequence[str],
        limits: Limits,
        workspace: Workspace,
        *,
        cells: int = 0,
        building: bool = False,
    ) -> None:
        self._workspace, self._output_bytes = workspace, Limits.output_bytes(cells)
        self._leader = workspace.start(command, limits, building=building)
        self.meter = Meter(self._leader.pid, limits, sandboxed=workspace.sandboxed)
        assert self._leader.stdin and self._leader.stdout and self._leader.stderr  # noqa: PT018
        self.stdout, self.stderr = bytearray(), bytearray()
        self._unread: dict[IO[bytes], bytearray] = {
            self._leader.stdout: self.stdout,
            self._leader.stderr: self.stderr,
        }
        self._stdin, self._unsent, self._input_ends = self._leader.stdin, b"", False
        os.set_blocking(self._stdin.fileno(), False)
        with suppress(AttributeError, OSError):  # Linux only: fewer switches between the two sides
            fcntl.fcntl(self._leader.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._leader:  # closes the pipes and collects the exit status
            with suppress(OSError):
                os.killpg(self._leader.pid, signal.SIGKILL)  # at one stroke, however fast they fork
            for member in self.meter.members():
                with suppress(psutil.Error):
                    member.kill()

    def begin_case(self, cells: int) -> None:
        """Grant a new allowance of time, and of output for an answer of so many cells."""
        self._output_bytes = Limits.output_bytes(cells)
        self.meter.begin_case()
        self.stderr.clear()

    def send(self, data: bytes, *, last: bool = False) -> None:
        """Queue input. It is written while we read, so that neither side can block the other."""
        self._unsent += data
        self._input_ends = last
        self._write()

    def read(self) -> bool:
        """Wait until `stdout` has grown. Return False once the program has ended instead."""
        known = len(self.stdout)
        while len(self.stdout) == known:
            self._enforce_limits()
            # Asked before looking at the pipes, so that nothing written before the end is missed.
            ended = self._leader.poll() is not None
            if not self._transfer(0 if ended else TICK_SECONDS) and ended:
                return False
        return True

    def take(self, size: int) -> bytearray:
        taken = self.stdout[:size]
        del self.stdout[:size]
        return taken

    def finish(self) -> None:
        """Read to the end, and raise unless the program ended well."""
        while self.read():
            pass
        status = self._leader.returncode
        if self._workspace.sandboxed and self.stderr.startswith(b"bwrap: "):
            sandbox.require()  # A sandbox that has stopped working is not the solution's fault.
        if self._workspace.sandboxed and _SIGNALLED < status < _SIGNALLED + signal.NSIG:
            status = _SIGNALLED - status
        if status:
            raise self.crash(status)

    def crash(self, status: int) -> Fault:
        """The fault of ending with an exit status or, if it is negative, by a signal."""
        if any(word in self._last_words() for word in _OUT_OF_MEMORY):
            return self.fault("memory_limit", "It asked for more memory than there is.")
        if status == 0:
            return self.fault("crashed", "It exited instead of returning an answer.")
        if -status not in signal.valid_signals():
            return self.fault("crashed", f"It exited with status {status}.")
        return self.fault("crashed", f"It died of signal {-status} ({signal.strsignal(-status)}).")

    def fault(self, code: str, message: str) -> Fault:
        seconds = self.meter.case_seconds if code == "time_limit" else 0
        return Fault(code, message, self._last_words(), seconds)

    def _last_words(self) -> str:
        self._transfer(0)
        words = self.stderr[-_LAST_WORDS_BYTES:].decode(errors="replace").strip("\n")
        return "…" * (len(self.stderr) > _LAST_WORDS_BYTES) + words

    def _transfer(self, timeout: float) -> bool:
        """Serve whichever pipes are ready within `timeout`, and say whether any was."""
        if not self._unread and not self._unsent:
            with suppress(subprocess.TimeoutExpired):
                self._leader.wait(timeout)
            return False
        pipes = select.poll()
        for pipe in self._unread:
            pipes.register(pipe, select.POLLIN)
        if self._unsent:
            pipes.register(self._stdin, select.POLLOUT)
        ready = dict(pipes.poll(1000 * timeout))

        if self._unsent and self._stdin.fileno() in ready:
            self._write()
        for pipe in [pipe for pipe in self._unread if pipe.fileno() in ready]:
            if data := pipe.read(_PIPE_BYTES):
                self._unread[pipe] += data
            else:
                del self._unread[pipe]
        return bool(ready)

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[self._stdin.write(self._unsent) or 0 :]
        except BrokenPipeError:
            self._unsent = b""  # a program is free to ignore its input
        if self._input_ends and not self._unsent:
            self._stdin.close()

    def _enforce_limits(self) -> None:
        self._workspace.checkpoint()
        if max(len(self.stdout), len(self.stderr)) > self._output_bytes:
            message = f"It printed more than {self._output_bytes / MEGABYTE:.0f} MB."
            raise self.fault("output_limit", message)
        if excess := self.meter.excess():
            raise self.fault(*excess)
