"""The child process that a plug-in runs in, so that a crash or a hang takes nothing else down."""

import contextlib
import marshal
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from gridproof.errors import GridproofError, Interrupted, PluginCrashed, PluginError
from gridproof.plugins.sources import PluginSource
from gridproof.space import Params
from gridproof.space.base import list_values

_COMMAND = (sys.executable, "-P", "-m", "gridproof.plugins.host")
#: Room for the name of a function and the largest instance.
_UNDER_WAY_BYTES = 2**13
_CHECKPOINT_MILLISECONDS = 200

_checkpoint: ContextVar[Callable[[], None] | None] = ContextVar("checkpoint", default=None)


@contextlib.contextmanager
def interruptible(checkpoint: Callable[[], None]) -> Iterator[None]:
    """Call `checkpoint` while waiting for a plug-in. If it raises, the plug-in's process ends."""
    token = _checkpoint.set(checkpoint)
    try:
        yield
    finally:
        _checkpoint.reset(token)


class PluginProcess:
    """Starts the child when it is needed, and again after it has died."""

    def __init__(self, source: PluginSource, seconds: float) -> None:
        self.source, self.seconds = source, seconds
        #: The puzzle's fields as the first import gave them.
        self.fields: dict[str, Any] | None = None
        #: The files that went into its versions, besides the text in `source`.
        self.dependencies: list[Path] = []
        #: Whether a later import gave another puzzle than the first.
        self.is_outdated = False
        #: Names an instance in an error.
        self.describe: Callable[[Params], str] = list_values
        #: Held during a call, since the child serves one at a time.
        self.lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._resources = contextlib.ExitStack()
        weakref.finalize(self, self._resources.close)

    def start(self) -> dict[str, Any]:
        """Return the puzzle's fields."""
        with self.lock:
            if self._child is None or self._child.poll() is not None:
                try:
                    self._spawn()
                except BaseException:
                    self.stop()
                    raise
            assert self.fields
            return self.fields

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return `function(puzzle, *arguments)`, as the child computes it."""
        with self.lock:
            self.start()
            return self._exchange((function, arguments))

    def stop(self) -> None:
        self._child = None
        self._resources.close()

    def _spawn(self) -> None:
        self.stop()
        self._resources.enter_context(contextlib.suppress(BrokenPipeError))
        self._under_way = self._resources.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._under_way.write(marshal.dumps(("import", {})).ljust(_UNDER_WAY_BYTES))
        shared, pipe = self._under_way.fileno(), subprocess.PIPE
        child = subprocess.Popen(
            (*_COMMAND, str(shared)), stdin=pipe, stdout=pipe, pass_fds=[shared]
        )
        self._child = self._resources.enter_context(child)
        self._resources.callback(child.kill)
        # A file's text goes with the request, since the file may have been edited in the meantime.
        fields, self.dependencies = self._exchange((self.source, self.seconds))
        if self.fields not in (None, fields):
            self.is_outdated = True
            raise Interrupted(f"The plug-in {self.source.id} has changed while in use. Try again.")
        self.fields = fields

    def _exchange(self, request: object) -> Any:
        child = self._child
        assert child and child.stdin and child.stdout  # noqa: PT018
        try:
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(pickle.dumps(request))
                child.stdin.flush()
            if checkpoint := _checkpoint.get():
                replies = select.poll()
                replies.register(child.stdout, select.POLLIN)
                while not replies.poll(_CHECKPOINT_MILLISECONDS):
                    checkpoint()
            reply = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._death(child) from None
        except BaseException:
            self.stop()  # Otherwise this call's reply would be taken for the next one's.
            raise
        if isinstance(reply, GridproofError):
            raise reply
        if isinstance(reply, Exception):
            raise self._failure(PluginError, str(reply))
        return reply

    def _death(self, child: subprocess.Popen[bytes]) -> PluginError:
        status = child.wait()
        if status == -signal.SIGALRM:
            limit = f"{self.seconds:g} s (GRIDPROOF_PLUGIN_SECONDS)"
            return self._failure(PluginError, f"no result within the limit of {limit}")
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return self._failure(PluginCrashed, f"its process ended with {how}")

    def _failure(self, kind: type[PluginError], cause: str) -> PluginError:
        function, params = marshal.loads(os.pread(self._under_way.fileno(), _UNDER_WAY_BYTES, 0))
        instance = f" on {self.describe(params)}" if params else ""
        return kind(f"The plug-in {self.source.id} failed in {function}{instance}: {cause}")
