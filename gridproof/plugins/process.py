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
from collections.abc import Generator, Iterable, Sequence
from itertools import chain
from typing import IO, Any, TypeAlias

from gridproof.engine import frames
from gridproof.errors import PluginCrashed, PluginError
from gridproof.plugins.sources import PluginSource
from gridproof.space import Params, describe

_COMMAND = (sys.executable, "-P", "-m", "gridproof.plugins.host")

Values: TypeAlias = Generator[Any, None, None]


class _Reply:
    """Values that are read as they are asked for, unless another call needs the pipe first."""

    def __init__(self, unread: Values) -> None:
        self._unread = unread
        self._read_early: list[Any] = []
        self._failure: PluginError | None = None

    def __iter__(self) -> Values:
        yield from self._unread
        yield from self._read_early
        if self._failure:
            raise self._failure

    def clear_the_pipe(self) -> None:
        try:
            self._read_early.extend(self._unread)
        except PluginError as failure:
            self._failure = failure  # it belongs to this reply, and not to the other call


class PluginProcess:
    """Starts the child when it is needed, and again after it has died."""

    def __init__(self, source: PluginSource, seconds: float, data: Any = None) -> None:
        self.source, self.seconds = source, seconds
        #: The puzzle's fields, other than its functions, as the first import gave them.
        self.data = data
        #: Held during a call, since the child serves one at a time.
        self.turn = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._reply: _Reply | None = None
        atexit.register(self.stop)

    def start(self) -> None:
        with self.turn:
            if self._reply is not None:
                self._reply.clear_the_pipe()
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
        return list(self.stream(functions, cases, *columns))

    def stream(
        self, functions: Sequence[str], cases: Sequence[Params], *columns: Iterable[Any]
    ) -> Values:
        """The same, but value by value while the child works on. Closing it early ends the child.

        This thread may make other calls before it has read all values.
        """
        with self.turn:
            self.start()
            self._reply = _Reply(self._exchange(functions, cases, *columns))
            yield from self._reply

    def stop(self) -> None:
        if self._child is not None:
            with contextlib.suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None

    def _import(self) -> None:
        """A file's text comes from here, not from the disk, where it may have been edited since."""
        name, target, text = self.source
        source = None if text is None else array("B", text)
        (data,) = self._exchange(["import"], [{}], [name], [target], [source])
        if self.data not in (None, data):
            raise PluginError(f"The plug-in {name} was upgraded while in use. Restart gridproof.")
        self.data = data

    def _exchange(
        self, functions: Sequence[str], cases: Sequence[Params], *columns: Iterable[Any]
    ) -> Values:
        values = chain([(self.seconds, functions, cases)], *columns)
        request = b"".join([*map(frames.value_frame, values), frames.end_frame()])
        self._under_way[0] = 0
        try:
            yield from frames.read_values(self._send(request))
            return
        except frames.CallFailed as failure:
            kind, cause = PluginError, str(failure)
        except EOFError:
            kind, cause = self._death()
        except BaseException:
            self.stop()  # abandoned: the rest of this reply would be taken for the next
            raise
        case, turn = divmod(self._under_way[0], len(functions))
        params, function = cases[case], functions[turn]
        instance = f" on {describe(params)}" if params else ""
        raise kind(f"The plug-in {self.source.id} failed in {function}{instance}: {cause}")

    def _send(self, request: bytes) -> IO[bytes]:
        """Return the pipe that the reply comes through."""
        assert self._child
        assert self._child.stdin
        assert self._child.stdout
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.write(request)
            self._child.stdin.flush()
        return self._child.stdout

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
