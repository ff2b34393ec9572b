"""The parent's side of a plug-in: a `Puzzle` whose functions call into a child process.

A plug-in that crashes or hangs there takes nothing else down.
"""

import atexit
import contextlib
import signal
import subprocess
import sys
import threading
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

from gridproof.engine import frames
from gridproof.errors import PluginCrashed, PluginError
from gridproof.puzzle import Impossible, Puzzle
from gridproof.settings import Settings
from gridproof.space import Params, describe
from gridproof.verdict import Verdict

#: Each undoes the host's encoding of what one of a plug-in's functions returned.
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "solve": lambda result: Impossible(**result) if isinstance(result, dict) else result,
    "validate": lambda fields: Verdict(*fields),
    "check_certificate": bool,
}


class PluginProcess:
    """Starts the child when it is needed, and again after it has died."""

    def __init__(self, puzzle_id: str, target: str, seconds: float) -> None:
        self._id, self._seconds = puzzle_id, seconds
        self._command = [sys.executable, "-Pm", "gridproof.engine.plugin_host", puzzle_id, target]
        self._child: subprocess.Popen[bytes] | None = None
        self._turn = threading.RLock()
        self._loaded: Puzzle | str | None = None
        atexit.register(self._stop)

    def puzzle(self) -> Puzzle:
        """A failed import is remembered, so that a hanging one costs its time limit only once."""
        if self._loaded is None:
            with self._turn:
                self._loaded = self._loaded or self._import()
        if isinstance(self._loaded, str):
            raise PluginError(self._loaded)
        return self._loaded

    def _import(self) -> Puzzle | str:
        try:
            (data,) = self.call("import", [{}])
        except PluginError as error:
            return str(error)
        data |= {side: range(*data[side]) for side in ("rows", "cols")}
        data["parameters"] = tuple(data["parameters"])
        return Puzzle(**{name: _Remote(self, name) for name in _DECODERS} | data)

    def call(self, function: str, cases: Sequence[Params], *columns: Iterable[Any]) -> list[Any]:
        """Call `function` on each case, with one positional argument from each column."""
        values = chain([(self._seconds, function, cases)], *columns)
        request = b"".join([*map(frames.value_frame, values), frames.end_frame()])
        reply: list[Any] = []
        with self._turn:
            try:
                survived = self._exchange(request, reply)
            except BaseException:
                self._stop()  # interrupted: its reply would be taken for the next call's
                raise
            kind, cause = (PluginError, reply.pop()) if survived else self._death()
        if cause is None:
            return reply
        params = cases[min(len(reply), len(cases) - 1)]
        instance = f" on {describe(params)}" if params else ""
        raise kind(f"The plug-in {self._id} failed in {function}{instance}: {cause}")

    def _exchange(self, request: bytes, reply: list[Any]) -> bool:
        if self._child is None or self._child.poll() is not None:
            self._stop()
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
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
            limit = f"{self._seconds:g} s (GRIDPROOF_PLUGIN_SECONDS)"
            return PluginError, f"no result within the limit of {limit}"
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return PluginCrashed, f"its process ended with {how}"

    def _stop(self) -> None:
        if self._child is not None:
            with contextlib.suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None


@dataclass(frozen=True)
class _Remote:
    """One of a plug-in's functions."""

    process: PluginProcess
    name: str

    def __call__(self, *arguments: Any, **params: int) -> Any:
        (result,) = self.each([params], *([argument] for argument in arguments))
        return result.tolist() if isinstance(result, array) else result

    def each(self, cases: Sequence[Params], *columns: Iterable[Any]) -> list[Any]:
        return list(map(_DECODERS[self.name], self.process.call(self.name, cases, *columns)))


def call_each(
    function: Callable[..., Any], cases: Sequence[Params], *columns: Iterable[Any]
) -> list[Any]:
    """Call a puzzle's function on each case: for a plug-in, in one exchange with its process.

    Each column gives every call one positional argument. Answers go in and come out as arrays.
    """
    if isinstance(function, _Remote):
        return function.each(cases, *columns) if cases else []
    return [
        function(*(a.tolist() if hasattr(a, "tolist") else a for a in arguments), **params)
        for params, *arguments in zip(cases, *columns, strict=True)
    ]


@cache
def process_for(puzzle_id: str, target: str) -> PluginProcess:
    return PluginProcess(puzzle_id, target, Settings.load().plugin_seconds)
