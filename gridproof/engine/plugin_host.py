"""The child process, which imports one plug-in and calls its functions for the parent.

A request names a function and a list of cases, and then has the positional arguments of each
call. The reply has a value for each call up to the first that raised, and then that error or None.
"""

import operator
import signal
import sys
import traceback
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from gridproof.engine import frames
from gridproof.puzzle import Impossible, Puzzle
from gridproof.verdict import Verdict


def main(puzzle_id: str, target: str) -> None:
    requests, replies = frames.take_pipes()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    request: list[Any] = []
    while frames.read_values(requests, request):
        (seconds, function, cases), *arguments = request
        request, failure = [], None
        try:
            for i, params in enumerate(cases):
                # An unhandled alarm ends the process even inside C code, or with the parent gone.
                signal.setitimer(signal.ITIMER_REAL, seconds)
                given = [a.tolist() if type(a) is array else a for a in arguments[i :: len(cases)]]
                result = _call(_load(puzzle_id, target), function, given, params)
                replies.write(frames.value_frame(result))
                replies.flush()  # if the next call ends the process, the parent knows which it was
        except Exception as error:
            failure = _summary(error)
        signal.setitimer(signal.ITIMER_REAL, 0)
        replies.write(frames.value_frame(failure) + frames.end_frame())
        replies.flush()


@cache
def _load(puzzle_id: str, target: str) -> Puzzle:
    puzzle = EntryPoint(puzzle_id, target, "").load()
    if not isinstance(puzzle, Puzzle):
        raise TypeError(f"{target} is a {type(puzzle).__name__}, not a gridproof.Puzzle")
    if puzzle.id != puzzle_id:
        raise ValueError(f"the entry point is named {puzzle_id!r}, but the id is {puzzle.id!r}")
    return puzzle


def _call(puzzle: Puzzle, function: str, arguments: list[Any], params: dict[str, int]) -> Any:
    if function == "import":
        data = {name: value for name, value in vars(puzzle).items() if not callable(value)}
        return data | {side: [data[side].start, data[side].stop] for side in ("rows", "cols")}
    return _ENCODERS[function](getattr(puzzle, function)(*arguments, **params))


def _result(result: Iterable[int] | Impossible) -> object:
    if isinstance(result, Impossible):
        return vars(result)
    numbers = list(result)
    return frames.packed(numbers) or list(map(operator.index, numbers)) or vars(Impossible())


def _verdict(verdict: object) -> object:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it returned a {type(verdict).__name__}, not a gridproof.Verdict")
    return verdict.valid, verdict.code, verdict.step, verdict.message


#: Each checks what one of a plug-in's functions returned, and makes it fit for a frame.
_ENCODERS: dict[str, Callable[[Any], object]] = {
    "solve": _result,
    "validate": _verdict,
    "check_certificate": bool,
}


def _summary(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


if __name__ == "__main__":
    main(*sys.argv[1:])
