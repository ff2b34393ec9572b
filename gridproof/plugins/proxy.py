"""A plug-in as the rest of gridproof sees it: a `Puzzle` whose functions call into its process."""

import hashlib
import threading
import time
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from gridproof.engine.light_settings import setting
from gridproof.errors import PluginError
from gridproof.plugins.process import PluginProcess, Values
from gridproof.plugins.sources import PluginSource
from gridproof.puzzle import SIZE, SQUARE, Impossible, Puzzle
from gridproof.space import Domain, Params
from gridproof.verdict import Verdict

_LONGEST_PAUSE_SECONDS = 60
_PREFETCHED_SIZES = 4096

#: Each undoes the host's encoding of what one of a plug-in's functions returned.
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "solve": lambda result: Impossible(**result) if isinstance(result, dict) else result,
    "validate": lambda fields: fields and Verdict(*fields),
}
_FUNCTIONS = ("solve", "validate", "check_certificate", "search")
_HOOKS = ("read_input", "write_input", "read_output", "write_output")


class Plugin:
    def __init__(self, source: PluginSource) -> None:
        self.process = PluginProcess(source, setting("plugin_seconds", 10.0))
        self._puzzle: Puzzle | None = None
        self._failure, self._pause, self._retry_at = "", 0.5, 0.0

    def puzzle(self) -> Puzzle:
        """A failed import is tried again after a pause, which is longer if it failed slowly."""
        if self._puzzle is None:
            with self.process.turn:
                if self._puzzle is None and time.monotonic() >= self._retry_at:
                    self._try_import()
        if self._puzzle is None:
            raise PluginError(self._failure)
        return self._puzzle

    def retire(self) -> None:
        """End the process, unless a call is under way. Whoever still has the puzzle restarts it."""
        if self.process.turn.acquire(blocking=False):
            self.process.stop()
            self.process.turn.release()

    def _try_import(self) -> None:
        began = time.monotonic()
        try:
            self._puzzle = self._import()
        except PluginError as error:
            now = time.monotonic()
            self._pause = min(_LONGEST_PAUSE_SECONDS, 2 * max(self._pause, now - began))
            self._failure, self._retry_at = str(error), now + self._pause

    def _import(self) -> Puzzle:
        self.process.start()
        data, ranges = dict(self.process.data), _Ranges(self.process)
        data |= {side: range(*data[side]) for side in ("rows", "cols")}
        data["parameters"] = tuple(data["parameters"])
        if (text := self.process.source.text) is not None:
            # Nobody remembers to raise a version after each edit, so the text is the version.
            version = int.from_bytes(hashlib.sha256(text).digest()) % (2**31 - 1) + 1
            data |= {"solver_version": version, "validator_version": version}
        functions: dict[str, Any] = {n: _Remote(self.process, n) for n in (*_FUNCTIONS, *_HOOKS)}
        functions["ranges"] = ranges
        puzzle = Puzzle(**functions | data)  # `data` has None for the absent
        if puzzle.ranges is not None:
            ranges.prefetch(Domain.standard(puzzle))
        return puzzle


@dataclass(frozen=True)
class _Remote:
    """One of a plug-in's functions."""

    process: PluginProcess
    name: str

    def __call__(self, /, *arguments: Any, **params: int) -> Any:
        (result,) = self.each([params], *([argument] for argument in arguments))
        return result.tolist() if isinstance(result, array) else result

    def each(self, cases: Sequence[Params], *columns: Iterable[Any]) -> list[Any]:
        results = self.process.call([self.name], cases, *columns)
        return list(map(_DECODERS[self.name], results)) if self.name in _DECODERS else results


class _Ranges:
    """A plug-in's `ranges`. Every lookup needs them, so they never wait behind a slow call."""

    def __init__(self, process: PluginProcess) -> None:
        self._process = process
        self._spare = PluginProcess(process.source, process.seconds, process.data)
        self._standard: dict[tuple[int, ...], Mapping[str, range]] = {}
        self._other = lru_cache(maxsize=2**16)(lambda **size: self._fetch([size])[0])

    def __call__(self, **size: int) -> Mapping[str, range]:
        return self._standard.get(tuple(size.values())) or self._other(**size)

    def prefetch(self, domain: Domain) -> None:
        names = SQUARE if domain.puzzle.parameters[:1] == SQUARE else SIZE
        sides = [size[: len(names)] for size in islice(domain.sizes(), _PREFETCHED_SIZES)]
        sizes = [dict(zip(names, size, strict=True)) for size in sides]
        self._standard = dict(zip(sides, self._fetch(sizes), strict=True))

    def _fetch(self, sizes: list[Params]) -> list[Mapping[str, range]]:
        if self._process.turn.acquire(blocking=False):
            try:
                found = self._process.call(["ranges"], sizes)
            finally:
                self._process.turn.release()
        else:
            found = self._spare.call(["ranges"], sizes)
        return [{name: range(*bounds) for name, bounds in ranges.items()} for ranges in found]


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


def has_process(puzzle: Puzzle) -> bool:
    return isinstance(puzzle.solve, _Remote)


def solve_and_verify(puzzle: Puzzle, cases: Sequence[Params]) -> Values:
    """For each case its result, the verdict on that and the search's count, in one exchange."""
    assert isinstance(puzzle.solve, _Remote)
    functions = ["solve", "validate", "search"][: 3 if puzzle.search else 2]
    with closing(puzzle.solve.process.stream(functions, cases)) as values:
        for result in values:
            verdict, count = next(values), next(values) if puzzle.search else None
            yield _DECODERS["solve"](result), _DECODERS["validate"](verdict), count


_plugins: dict[str, Plugin] = {}
_choosing = threading.Lock()


def plugin_for(source: PluginSource) -> Plugin:
    """The same plug-in each time, until its file is edited."""
    with _choosing:
        known = _plugins.get(source.id)
        if known is None or known.process.source != source:
            _plugins[source.id] = Plugin(source)
            if known is not None:
                known.retire()
        return _plugins[source.id]
