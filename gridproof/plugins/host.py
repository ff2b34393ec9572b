"""The child process, which imports one plug-in and calls its functions for the parent.

A request names functions and the cases to call each on, and then has each case's positional
arguments. The reply has a value for each call, or ends with the error of the first that raised.
The first request calls `import`.

The one argument is a file descriptor, of memory that the parent reads if this process dies. It
holds the number of the call under way. Reporting each call through the pipe would wake the parent
for each, which takes as long as a small call does.
"""

import gc
import inspect
import json
import math
import mmap
import operator
import pkgutil
import signal
import sys
import time
import traceback
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

from gridproof.engine import frames
from gridproof.puzzle import Impossible, Puzzle
from gridproof.verdict import Verdict

#: The name under which a one-file plug-in is imported, whatever its file is called.
MODULE = "gridproof_plugin"


# A reply goes out in parts, so that the parent can work on one while the next is computed.
_PART_BYTES = 2**15
_PART_SECONDS = 0.02


def main(shared: int) -> None:
    host, under_way = _Host(), memoryview(mmap.mmap(shared, 0)).cast("q")
    requests, replies = frames.take_pipes()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(100_000)  # solvers and validators make many tuples, but hardly any cycles
    with suppress(EOFError, BrokenPipeError):  # the parent is gone
        while True:
            for part in _reply(host, under_way, *frames.read_values(requests)):
                signal.setitimer(signal.ITIMER_REAL, 0)  # a slow reader is no fault of the plug-in
                replies.write(part)
                replies.flush()


def _reply(
    host: "_Host", under_way: memoryview, request: list[Any], *arguments: Any
) -> Iterator[bytearray]:
    seconds, functions, cases = request
    part, due = bytearray(), time.monotonic() + _PART_SECONDS
    try:
        for n, ((i, params), function) in enumerate(product(enumerate(cases), functions)):
            under_way[0] = n
            # An unhandled alarm ends the process even inside C code, or with the parent gone.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            given = [a.tolist() if type(a) is array else a for a in arguments[i :: len(cases)]]
            part += frames.value_frame(host.call(function, given, params))
            if len(part) >= _PART_BYTES or time.monotonic() >= due:
                yield part
                part, due = bytearray(), time.monotonic() + _PART_SECONDS
    except Exception as error:
        yield part + frames.frame(frames.Frame.FAILURE, _summary(error).encode(errors="replace"))
    else:
        yield part + frames.end_frame()


class _Host:
    def call(self, function: str, arguments: list[Any], params: dict[str, int]) -> object:
        if function == "import":
            return self._import(*arguments)
        if function == "sources":
            return self._sources()
        if function == "validate" and not arguments:
            return self._verify_solved(params)
        result = getattr(self._puzzle, function)(*arguments, **params)
        if function == "ranges":
            return _ranges(result, self._puzzle.parameters[len(params) :])
        encoded = _ENCODERS[function](result)
        if function == "solve":
            self._solved: Any = encoded
        return encoded

    def _verify_solved(self, params: dict[str, int]) -> object:
        """The verdict on a copy of the last result, as it was sent. None if a claim is unproven."""
        puzzle, solved = self._puzzle, self._solved
        if not isinstance(solved, dict):
            return _verdict(
                puzzle.validate(solved.tolist() if type(solved) is array else solved, **params)
            )
        certificate = json.loads(json.dumps(solved["certificate"]))
        if certificate is None or puzzle.check_certificate is None:
            return None
        return (
            _verdict(Verdict.accept()) if puzzle.check_certificate(certificate, **params) else None
        )

    def _import(self, puzzle_id: str, target: str, source: list[int] | None) -> object:
        """`target` is an entry point or, with its `source`, a file. Returns the puzzle's data."""
        self._target = target
        if source is None:
            puzzle = pkgutil.resolve_name(target)
        else:
            module = sys.modules[MODULE] = ModuleType(MODULE)
            module.__file__ = target
            exec(compile(bytes(source), target, "exec"), vars(module))
            if (puzzle := getattr(module, "PUZZLE", None)) is None:
                raise NameError(f"{target} defines no PUZZLE")
        if not isinstance(puzzle, Puzzle):
            raise TypeError(f"{target} gives a {type(puzzle).__name__}, not a gridproof.Puzzle")
        if puzzle.id != puzzle_id:
            mend = "name the entry point so" if source is None else f'write id="{puzzle.id}"'
            raise ValueError(f"its id is {puzzle.id!r}, not {puzzle_id!r}: {mend}")
        self._puzzle = puzzle
        data = {name: value for name, value in vars(puzzle).items() if not callable(value)}
        return data | {side: [data[side].start, data[side].stop] for side in ("rows", "cols")}

    def _sources(self) -> dict[str, str]:
        """The text of each module of an installed plug-in's package that has been imported."""
        package = self._target.partition(":")[0].partition(".")[0]
        own = {name: m for name, m in sys.modules.items() if name.partition(".")[0] == package}
        return {
            name: "".join(inspect.findsource(m)[0]) if _has_text(m) else ""
            for name, m in own.items()
        }


def _has_text(module: ModuleType) -> bool:
    path = Path(getattr(module, "__file__", None) or "")
    return path.suffix == ".py" and path.stat().st_size > 0


def _result(result: Iterable[int] | Impossible) -> object:
    if isinstance(result, Impossible):
        return vars(result)
    numbers = result if isinstance(result, list) else list(result)
    return frames.packed(numbers) or list(map(operator.index, numbers)) or vars(Impossible())


def _verdict(verdict: object) -> object:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it returned a {type(verdict).__name__}, not a gridproof.Verdict")
    return verdict.valid, verdict.code, verdict.step, verdict.message


def _count(count: Any) -> int | None:
    if count is not None and (isinstance(count, bool) or operator.index(count) < 0):
        raise ValueError(f"it returned {count!r}, not a count or None")
    return None if count is None else operator.index(count)


def _ranges(ranges: object, names: tuple[str, ...]) -> object:
    if not isinstance(ranges, Mapping) or set(ranges) != set(names):
        raise TypeError(f"it must return a dict with a range for {' and '.join(names)}")
    if not all(isinstance(values, range) and values.step > 0 for values in ranges.values()):
        raise TypeError("each value must be an ascending range, such as range(0, N + 1)")
    if math.prod(map(len, ranges.values())) >= 2**31:
        raise ValueError("one size must have fewer than 2**31 instances")
    return {name: (ranges[name].start, ranges[name].stop, ranges[name].step) for name in names}


def _text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"it returned a {type(text).__name__}, not a string")
    return text


#: Each checks what one of a plug-in's functions returned, and makes it fit for a frame.
_ENCODERS: dict[str, Callable[[Any], object]] = {
    "solve": _result,
    "validate": _verdict,
    "check_certificate": bool,
    "search": _count,
    "read_input": lambda cases: [dict(case) for case in cases],
    "write_input": _text,
    "read_output": lambda answers: [list(map(operator.index, answer)) for answer in answers],
    "write_output": _text,
}


def _summary(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


if __name__ == "__main__":
    main(int(sys.argv[1]))
