"""The parent's side: a `Puzzle` whose functions call into the plug-in's process."""

import atexit
import contextlib
import json
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gridproof.errors import PluginCrashed, PluginError
from gridproof.puzzle import Impossible, Puzzle
from gridproof.settings import Settings
from gridproof.space import Params, describe
from gridproof.verdict import Verdict


class PluginProcess:
    """Starts the child when it is needed, and again after it has died."""

    def __init__(self, puzzle_id: str, target: str, seconds: float) -> None:
        self._id, self._target, self._seconds = puzzle_id, target, seconds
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
            data = self._call("import")
        except PluginError as error:
            return str(error)
        data |= {
            "rows": range(*data["rows"]),
            "cols": range(*data["cols"]),
            "parameters": tuple(data["parameters"]),
            "solve": self._solve,
            "validate": self._validate,
            "check_certificate": None if "check_certificate" in data else self._check_certificate,
        }
        return Puzzle(**data)

    def _solve(self, **params: int) -> list[int] | Impossible:
        result = self._call("solve", **params)
        return result if isinstance(result, list) else Impossible(**result)

    def _validate(self, answer: Sequence[int], **params: int) -> Verdict:
        return Verdict(**self._call("validate", list(answer), **params))

    def _check_certificate(self, certificate: Mapping[str, Any], **params: int) -> bool:
        return bool(self._call("check_certificate", certificate, **params))

    def _call(self, function: str, *arguments: Any, **params: int) -> Any:
        request = json.dumps([self._seconds, function, arguments, params]).encode() + b"\n"
        with self._turn:
            try:
                line = self._exchange(request)
            except BaseException:
                self._stop()  # interrupted: its reply would be taken for the next call's
                raise
            if not line.endswith(b"\n"):
                raise self._death(function, params)
        reply = json.loads(line)
        if "error" in reply:
            raise PluginError(self._failure(function, params, reply["error"]))
        return reply["result"]

    def _exchange(self, request: bytes) -> bytes:
        if self._child is None or self._child.poll() is not None:
            self._stop()
            command = [
                sys.executable,
                "-P",
                "-m",
                "gridproof.engine.plugin_host",
                self._id,
                self._target,
            ]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._child.stdin
        assert self._child.stdout
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.write(request)
            self._child.stdin.flush()
        return self._child.stdout.readline()

    def _death(self, function: str, params: Params) -> PluginError:
        assert self._child
        status = self._child.wait()
        if status == -signal.SIGALRM:
            cause = f"no result within the limit of {self._seconds:g} s (GRIDPROOF_PLUGIN_SECONDS)"
            return PluginError(self._failure(function, params, cause))
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return PluginCrashed(self._failure(function, params, f"its process ended with {how}"))

    def _failure(self, function: str, params: Params, cause: str) -> str:
        instance = f" on {describe(params)}" if params else ""
        return f"The plug-in {self._id} failed in {function}{instance}: {cause}"

    def _stop(self) -> None:
        if self._child is not None:
            with contextlib.suppress(BrokenPipeError), self._child as child:
                child.kill()
            self._child = None


@cache
def process_for(puzzle_id: str, target: str) -> PluginProcess:
    return PluginProcess(puzzle_id, target, Settings.load().plugin_seconds)
