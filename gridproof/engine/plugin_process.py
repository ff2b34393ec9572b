"""The child process that a plug-in runs in, so that a crash or a hang takes nothing else down."""

import atexit
import contextlib
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO, Any

from gridproof.engine import frames
from gridproof.engine.plugin_sources import PluginSource
from gridproof.errors import PluginCrashed, PluginError
from gridproof.space import Params, describe

_COMMAND = (sys.executable, "-P", "-m", "gridproof.engine.plugin_host")


class PluginProcess:
    """Starts the child when it is needed, and again after it has died."""

    def __init__(self, source: PluginSource, seconds: float, data: Any = None) -> None:
        self.source, self.seconds = source, seconds
        #: The puzzle's fields, other than its functions, as the first import gave them.
        self.data = data
        #: Held during a call, since the child serves one at a time.
        self.turn = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    def start(self) -> None:
        with self.turn:
            if self._child is not None and self._child.poll() is None:
                return
            self.stop()
            with _memory_file() as shared:
                shared.truncate(8)
                self._under_way = memoryview(mmap.mmap(shared.fileno(), 0)).cast("q")
                self._child = subprocess.Popen(
                    (*_COMMAND, str(shared.fileno())),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    pass_fds=[shared.fileno()],
                )
            try:
                self._import()
            except PluginError:
                self.stop()
                raise

    def call(
        self, functions: Sequence[str], cases: Sequence[Params], *columns: Iterable[Any]
    ) -> list[Any]:
        """Call the functions in turn on each case, with a positional argument from each column."""
        with self.turn:
            self.start()
            return self._call(functions, cases, *columns)

    def stop(self) -> None:
        if self._child is not None:
            with contextlib.suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None

    def _import(self) -> None:
        """A file's text comes from here, not from the disk, where it may have been edited since."""
        name, target, text = self.source
        source = None if text is None else array("B", text)
        (data,) = self._call(["import"], [{}], [name], [target], [source])
        if self.data not in (None, data):
            raise PluginError(f"The plug-in {name} was upgraded while in use. Restart gridproof.")
        self.data = data

    def _call(
        self, functions: Sequence[str], cases: Sequence[Params], *columns: Iterable[Any]
    ) -> list[Any]:
        values = chain([(self.seconds, functions, cases)], *columns)
        request = b"".join([*map(frames.value_frame, values), frames.end_frame()])
        reply: list[Any] = []
        self._under_way[0] = 0
        try:
            survived = self._exchange(request, reply)
        except BaseException:
            self.stop()  # interrupted: its reply would be taken for the next call's
            raise
        kind, cause = (PluginError, reply.pop()) if survived else self._death()
        if cause is None:
            return reply
        case, turn = divmod(self._under_way[0], len(functions))
        params, function = cases[case], functions[turn]
        instance = f" on {describe(params)}" if params else ""
        raise kind(f"The plug-in {self.source.id} failed in {function}{instance}: {cause}")

    def _exchange(self, request: bytes, reply: list[Any]) -> bool:
        assert self._child
        assert self._child.stdin
        assert self._child.stdout
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.write(request)
            self._child.stdin.flush()
        return frames.read_values(self._child.stdout, reply)

    def _death(self) -> tuple[type[PluginError], str]:
        assert self._child
        status = self._child.wait()
        if status == -signal.SIGALRM:
            limit = f"{self.seconds:g} s (GRIDPROOF_PLUGIN_SECONDS)"
            return PluginError, f"no result within the limit of {limit}"
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return PluginCrashed, f"its process ended with {how}"


def _memory_file() -> IO[bytes]:
    """On Linux it needs no writable folder, which a container may lack."""
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("under-way"), "r+b")
    return tempfile.TemporaryFile()
