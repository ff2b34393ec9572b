"""The child process, which imports one plug-in and runs functions on its puzzle for the parent.

Each request is a pickled function and its arguments. Each reply is what that returned, or the
exception that it raised. Pickle is safe here, because a plug-in runs as the same user anyway.

The one argument is the descriptor of a file that the parent reads if a call fails, even by ending
this process. It names the plug-in's function that is under way, and the instance.
"""

import dataclasses
import functools
import gc
import inspect
import json
import math
import mmap
import numbers
import operator
import os
import pickle
import pkgutil
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from gridproof.engine.checking import tidy
from gridproof.errors import GridproofError
from gridproof.plugins.sources import MODULE, PluginSource
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Grid, Params
from gridproof.space.values import ascending, count
from gridproof.verdict import Verdict

#: Python refuses to read or write longer integers, since the time for that grows as the square.
MAX_ANSWER_DIGITS = 100_000


def main(descriptor: int) -> None:
    # From now on, the plug-in finds stdin empty and prints to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    gc.set_threshold(100_000)  # Solvers and validators make many tuples, but hardly any cycles.
    sys.set_int_max_str_digits(MAX_ANSWER_DIGITS)
    under_way = mmap.mmap(descriptor, 0)

    def reply(function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            value = function(*arguments)
        except Exception as error:
            value = error if isinstance(error, GridproofError) else RuntimeError(_summary(error))
        pickle.dump(describe(value) if isinstance(value, Puzzle) else value, replies)
        replies.flush()
        return value

    with suppress(EOFError, BrokenPipeError):  # The parent is gone.
        source, seconds = pickle.load(requests)
        puzzle = reply(_load, source, _Guard(under_way, seconds))
        while True:
            function, arguments = pickle.load(requests)
            reply(function, puzzle, *arguments)


@dataclasses.dataclass
class _Guard:
    under_way: mmap.mmap
    seconds: float

    def around(
        self, name: str, function: Callable[..., Any], check: Callable[[Any], Any]
    ) -> Callable[..., Any]:
        """Limit the time of each call, and have `check` turn its value into plain data."""

        @functools.wraps(function)
        def guarded(*arguments: Any, **params: int) -> Any:
            call = pickle.dumps((name, params))
            self.under_way[: len(call)] = call
            # An unhandled alarm ends the process even inside C code, or with the parent gone.
            signal.setitimer(signal.ITIMER_REAL, self.seconds)
            try:
                return check(function(*arguments, **params))
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)

        return guarded


def describe(puzzle: Puzzle) -> dict[str, Any]:
    """The puzzle's fields as plain data, with an Ellipsis in the place of each function."""

    def plain(value: object) -> object:
        return ... if callable(value) else value

    fields = {f.name: plain(getattr(puzzle, f.name)) for f in dataclasses.fields(Puzzle)}
    if isinstance(puzzle.parameters, Mapping):
        given = puzzle.parameters.items()
        fields["parameters"] = {name: ... if callable(v) else ascending(v) for name, v in given}
    return fields | {"samples": puzzle.examples}


def module_texts(_: Puzzle, target: str) -> dict[str, str]:
    """The text of each module of an installed plug-in's package that has been imported."""
    package = target.partition(":")[0].partition(".")[0]
    own = {name: m for name, m in sys.modules.items() if name.partition(".")[0] == package}
    return {
        name: "".join(inspect.findsource(m)[0]) if _has_text(m) else "" for name, m in own.items()
    }


def _has_text(module: ModuleType) -> bool:
    path = Path(getattr(module, "__file__", None) or "")
    return path.suffix == ".py" and path.stat().st_size > 0


def _load(source: PluginSource, guard: _Guard) -> Puzzle:
    """Return a copy of the plug-in's puzzle in which every function is guarded."""
    own: Puzzle = guard.around("import", _import, lambda puzzle: puzzle)(source)
    changes: dict[str, Any] = {
        name: guard.around(name, function, functools.partial(check, own))
        for name, check in _CHECKS.items()
        if (function := getattr(own, name)) is not None
    }
    if isinstance(own.parameters, Mapping):
        changes["parameters"] = {
            name: guard.around(f"the values of {name}", v, ascending) if callable(v) else v
            for name, v in own.parameters.items()
        }
    puzzle = dataclasses.replace(own, **changes, samples=own.examples)
    # A mistake in the ranges shows now, and not in the middle of someone's request.
    first: Params = {}
    for name in puzzle.space.names:
        if not (values := puzzle.space.values(first, {})):
            break
        first[name] = values[0]
    return puzzle


def _import(source: PluginSource) -> Puzzle:
    if source.text is None:
        puzzle = pkgutil.resolve_name(source.target)
    else:
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__ = source.target
        exec(compile(source.text, source.target, "exec"), vars(module))
        if (puzzle := getattr(module, "PUZZLE", None)) is None:
            raise NameError(f"{source.target} defines no PUZZLE")
    if not isinstance(puzzle, Puzzle):
        raise TypeError(f"{source.target} gives a {type(puzzle).__name__}, not a gridproof.Puzzle")
    if puzzle.id != source.id:
        mend = "name the entry point so" if source.text is None else f'write id="{puzzle.id}"'
        raise ValueError(f"its id is {puzzle.id!r}, not {source.id!r}: {mend}")
    try:
        puzzle.examples  # noqa: B018 (Reading them checks them.)
    except GridproofError as error:
        raise ValueError(f"one of its samples is no instance. {error}") from None
    return puzzle


def _result(puzzle: Puzzle, result: Any) -> object:
    if isinstance(result, Impossible):
        certificate = json.loads(json.dumps(result.certificate, allow_nan=False))
        return Impossible(certificate, _text(puzzle, result.explanation))
    if isinstance(result, str) != puzzle.text:
        needed = "a string, as text=True says" if puzzle.text else "integers; text needs text=True"
        raise TypeError(f"it returned a {type(result).__name__}, not {needed}")
    if not puzzle.text:
        return list(map(operator.index, result))
    if tidy(result) == puzzle.impossible_word:
        raise ValueError(f"it returned the text {result!r}. Return Impossible() instead")
    return result.encode().decode()  # This refuses what no file could hold.


def _verdict(puzzle: Puzzle, verdict: object) -> Verdict:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it returned a {type(verdict).__name__}, not a gridproof.Verdict")
    score: Any = None
    if verdict.valid and puzzle.objective:
        score = verdict.score
        if isinstance(score, numbers.Integral):
            score = int(score)
        elif not (isinstance(score, numbers.Real) and math.isfinite(score := float(score))):
            raise TypeError("with an objective, it must end with Verdict.accept(score=NUMBER)")
    step = None if verdict.step is None else operator.index(verdict.step)
    return Verdict(bool(verdict.valid), str(verdict.code), step, str(verdict.message), score=score)


def _solutions(_: Puzzle, solutions: Any) -> int | None:
    if solutions is not None and (isinstance(solutions, bool) or operator.index(solutions) < 0):
        raise ValueError(f"it returned {solutions!r}, not a count or None")
    return None if solutions is None else operator.index(solutions)


def _ranges(puzzle: Puzzle, ranges: object) -> dict[str, range]:
    assert isinstance(puzzle.space, Grid)
    names = puzzle.space.further_names
    if not isinstance(ranges, Mapping) or set(ranges) != set(names):
        raise TypeError(f"it must return a dict with a range for {' and '.join(names)}")
    if not all(isinstance(values, range) and values.step > 0 for values in ranges.values()):
        raise TypeError("each value must be an ascending range, such as range(0, N + 1)")
    if math.prod(map(count, ranges.values())) >= 2**31:
        raise ValueError("one size must have fewer than 2**31 instances; make parameters a dict")
    return {name: ranges[name] for name in names}


def _text(_: Puzzle, text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"it gave a {type(text).__name__}, not a string")
    return str(text)


def _answers(puzzle: Puzzle, answers: Any) -> list[object]:
    """What `read_output` found in someone's output."""

    def plain(answer: Any) -> object:
        if isinstance(answer, Impossible):
            return Impossible()
        return _text(puzzle, answer) if puzzle.text else list(map(operator.index, answer))

    return list(map(plain, answers))


#: Each checks what one of a plug-in's functions returned, and gives it back as plain data.
_CHECKS: dict[str, Callable[[Puzzle, Any], object]] = {
    "solve": _result,
    "validate": _verdict,
    "check_certificate": lambda _, holds: bool(holds),
    "search": _solutions,
    "allowed": lambda _, is_allowed: bool(is_allowed),
    "ranges": _ranges,
    "read_input": lambda _, cases: [dict(case) for case in cases],
    "write_input": _text,
    "read_output": _answers,
    "write_output": _text,
}


def _summary(error: Exception) -> str:
    """Name the line of the plug-in's own code at which it happened, if there is one."""
    library = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if library not in Path(frame.filename).parents]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


if __name__ == "__main__":
    main(int(sys.argv[1]))
