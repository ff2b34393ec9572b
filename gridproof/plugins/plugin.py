"""A plug-in as the rest of gridproof sees it: a `Puzzle` whose functions call into its process."""

import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import decode_source
from typing import Any

from gridproof.errors import PluginError
from gridproof.light_settings import setting
from gridproof.plugins import host
from gridproof.plugins.process import PluginProcess
from gridproof.plugins.sources import MODULE, PluginSource
from gridproof.puzzle import Arguments, Puzzle, Returned
from gridproof.space import Params

_LONGEST_PAUSE_SECONDS = 60
_REMEMBERED_RANGES = 2**16


@dataclass(frozen=True, kw_only=True, eq=False)
class _RemotePuzzle(Puzzle):
    process: PluginProcess

    def apply(
        self, function: Callable[[Puzzle, *Arguments], Returned], *arguments: *Arguments
    ) -> Returned:
        value: Returned = self.process.call(function, *arguments)
        return value

    @cached_property
    def examples(self) -> list[Params]:
        """The plug-in's process has checked them already."""
        return list(self.process.start()["samples"])


class Plugin:
    def __init__(self, source: PluginSource) -> None:
        seconds = setting("plugin_seconds", 10.0)
        self.source, self.process = source, PluginProcess(source, seconds)
        # Every lookup asks which instances exist, and must not wait behind a slow solver.
        self._spare = PluginProcess(source, seconds)
        self._puzzle: Puzzle | None = None
        self._failure, self._pause, self._retry_at = "", 0.5, 0.0

    def puzzle(self) -> Puzzle:
        """A failed import is tried again after a pause, which is longer if it failed slowly."""
        if self._puzzle is None:
            with self.process.lock:
                if self._puzzle is None and time.monotonic() >= self._retry_at:
                    self._try_import()
        if self._puzzle is None:
            raise PluginError(self._failure)
        return self._puzzle

    def module_texts(self) -> tuple[dict[str, str], str]:
        """The text of each of its modules by name, and where its `Puzzle` is, as `module:name`."""
        if self.source.text is not None:
            return {MODULE: decode_source(self.source.text)}, f"{MODULE}:PUZZLE"
        return self.process.call(host.module_texts, self.source.target), self.source.target

    def retire(self) -> None:
        """End the processes that are idle. Whoever still has the puzzle starts one again."""
        for process in (self.process, self._spare):
            if process.lock.acquire(blocking=False):
                process.stop()
                process.lock.release()

    def _try_import(self) -> None:
        began = time.monotonic()
        try:
            self._puzzle = self._import()
        except PluginError as error:
            now = time.monotonic()
            self._pause = min(_LONGEST_PAUSE_SECONDS, 2 * max(self._pause, now - began))
            self._failure, self._retry_at = str(error), now + self._pause

    def _import(self) -> Puzzle:
        described = self._spare.fields = self.process.start()
        fields: dict[str, Any] = {
            n: self._remote(n) if v is ... else v for n, v in described.items()
        }
        if isinstance(fields["parameters"], dict):
            given = fields["parameters"].items()
            fields["parameters"] = {n: self._remote("values") if v is ... else v for n, v in given}
        if self.source.text is not None:
            # Nobody remembers to raise a version after each edit, so the text is the version.
            version = int.from_bytes(hashlib.sha256(self.source.text).digest()) % (2**31 - 1) + 1
            fields |= {"solver_version": version, "validator_version": version}
        puzzle = _RemotePuzzle(**fields, process=self.process)
        self.process.describe = self._spare.describe = puzzle.space.describe
        return puzzle

    def _remote(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **params: int) -> Any:
            return self.process.call(_call, name, arguments, params)

        @lru_cache(_REMEMBERED_RANGES)
        def ask_without_waiting(**params: int) -> Any:
            if not self.process.lock.acquire(blocking=False):
                return self._spare.call(_call, name, (), params)
            try:
                return call(**params)
            finally:
                self.process.lock.release()

        return ask_without_waiting if name in ("ranges", "values", "allowed") else call


def _call(puzzle: Puzzle, name: str, arguments: tuple[Any, ...], params: Params) -> Any:
    """This runs in the plug-in's process."""
    if name == "values":
        return puzzle.space.values(params, {})
    return getattr(puzzle, name)(*arguments, **params)


_plugins: dict[str, Plugin] = {}
_choosing = threading.Lock()


def plugin_for(source: PluginSource) -> Plugin:
    """The same plug-in each time, until its file is edited."""
    with _choosing:
        known = _plugins.get(source.id)
        if known is None or known.source != source:
            _plugins[source.id] = Plugin(source)
            if known is not None:
                known.retire()
        return _plugins[source.id]
