"""A plug-in as the rest of gridproof sees it: a `Puzzle` whose functions call into its process."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import decode_source
from typing import Any

from gridproof.errors import PluginError
from gridproof.plugins import host
from gridproof.plugins.process import PluginProcess
from gridproof.plugins.sources import MODULE, PluginSource
from gridproof.plugins.watch import Watch
from gridproof.puzzle import Arguments, Puzzle, Returned
from gridproof.settings.light import setting
from gridproof.space import Params

_LONGEST_PAUSE_SECONDS = 60
_IMPORTS = 3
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
        #: None until it has been imported.
        self.loaded: Puzzle | None = None
        self._dependencies = Watch([])
        self._failure, self._pause, self._retry_at = "", 0.5, 0.0

    def puzzle(self) -> Puzzle:
        """A failed import is tried again after a pause, which is longer if it failed slowly."""
        if self.loaded is None:
            with self.process.lock:
                if self.loaded is None and time.monotonic() >= self._retry_at:
                    self._try_import()
        if self.loaded is None:
            raise PluginError(self._failure)
        return self.loaded

    def is_current(self) -> bool:
        is_outdated = self.process.is_outdated or self._spare.is_outdated
        return not is_outdated and self._dependencies.is_unchanged()

    def module_texts(self) -> tuple[dict[str, str], str]:
        """The text of each of its modules by name, and where its `Puzzle` is, as `module:name`."""
        if self.source.text is not None:
            return {MODULE: decode_source(self.source.text)}, f"{MODULE}:PUZZLE"
        return self.process.call(host.module_texts, self.source.target), self.source.target

    def retire(self) -> None:
        """End its idle processes. A call to the old puzzle starts one again."""
        for process in (self.process, self._spare):
            if process.lock.acquire(blocking=False):
                process.stop()
                process.lock.release()

    def _try_import(self) -> None:
        began = time.monotonic()
        try:
            self.loaded = self._import()
        except PluginError as error:
            now = time.monotonic()
            self._pause = min(_LONGEST_PAUSE_SECONDS, 2 * max(self._pause, now - began))
            self._failure, self._retry_at = str(error), now + self._pause

    def _start(self) -> dict[str, Any]:
        """A file that changes during the import could give the old code the new versions."""
        for _ in range(_IMPORTS):
            self.process.stop()
            began, self.process.fields = time.time(), None
            fields, watch = self.process.start(), Watch(self.process.dependencies)
            if not began <= watch.changed_at <= time.time():
                self._dependencies = watch
                return fields
        raise PluginError(f"The files of the plug-in {self.source.id} change with every import.")

    def _import(self) -> Puzzle:
        described = self._spare.fields = self._start()
        fields: dict[str, Any] = {
            n: self._remote(n) if v is ... else v for n, v in described.items()
        }
        if isinstance(fields["parameters"], dict):
            given = fields["parameters"].items()
            fields["parameters"] = {n: self._remote("values") if v is ... else v for n, v in given}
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
    """The same plug-in each time, until one of its files is edited."""
    with _choosing:
        known = _plugins.get(source.id)
        if known is None or known.source != source or not known.is_current():
            _plugins[source.id] = Plugin(source)
            if known is not None:
                known.retire()
        return _plugins[source.id]
