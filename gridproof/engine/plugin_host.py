"""The child process: import one plug-in and answer calls to it."""

import json
import operator
import os
import signal
import sys
import traceback
from dataclasses import asdict
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from gridproof.puzzle import Impossible, Puzzle
from gridproof.verdict import Verdict


def main(puzzle_id: str, target: str) -> None:
    # Keep the pipes to ourselves: what the plug-in prints goes to stderr, and it reads nothing.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    for line in requests:
        seconds, function, arguments, params = json.loads(line)
        # An unhandled alarm ends the process even inside C code, and even if the parent is gone.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            result = _call(_load(puzzle_id, target), function, arguments, params)
            reply = json.dumps({"result": result}, allow_nan=False)
        except Exception as error:
            reply = json.dumps({"error": _summary(error)})
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(reply, file=replies, flush=True)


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
    if function == "check_certificate":
        return bool(puzzle.check_certificate and puzzle.check_certificate(*arguments, **params))
    if function == "validate":
        verdict = puzzle.validate(*arguments, **params)
        if not isinstance(verdict, Verdict):
            raise TypeError(f"it returned a {type(verdict).__name__}, not a gridproof.Verdict")
        return asdict(verdict)
    result = puzzle.solve(**params)
    if isinstance(result, Impossible):
        return asdict(result)
    return [operator.index(number) for number in result] or asdict(Impossible())


def _summary(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


if __name__ == "__main__":
    main(*sys.argv[1:])
