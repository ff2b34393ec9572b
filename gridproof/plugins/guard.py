"""Limit the time of each call to a plug-in's function, and check what it returns."""

import dataclasses
import functools
import marshal
import math
import mmap
import numbers
import operator
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from pydantic_core import from_json, to_json

from gridproof.engine.checking import tidy
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Params
from gridproof.space.values import ascending, count
from gridproof.verdict import UNPROVEN, Verdict

_TICK_SECONDS = 0.1
_ACCEPTED = Verdict.accept()
_PLAIN_MARSHAL = 2  # Later versions look for shared objects, which doubles the cost.
#: To gridproof, these do not mean a wrong answer. So a validator's use of one gets a prefix.
_RESERVED_CODES = {UNPROVEN, "set_aside", "compile_error", "crashed"}
_RESERVED_CODES |= {"time_limit", "memory_limit", "output_limit"}


class Guard:
    """An unhandled alarm ends the process even inside C code, or with the parent gone.

    Setting an alarm costs more than most calls do. So one alarm serves for many calls, and a thread
    puts it off at each tick, unless the call that was under way at the last tick still is.
    """

    def __init__(self, under_way: mmap.mmap, seconds: float) -> None:
        self._under_way, self._seconds = under_way, seconds
        self._call: bytes | None = None
        self._is_watching = False
        self._changing = threading.Lock()

    def around(
        self, name: str, function: Callable[..., Any], check: Callable[[Any], Any]
    ) -> Callable[..., Any]:
        """Limit the time of each call, and have `check` turn its value into plain data."""
        under_way = self._under_way

        @functools.wraps(function)
        def guarded(*arguments: Any, **params: int) -> Any:
            self._call = call = marshal.dumps((name, params), _PLAIN_MARSHAL)
            under_way[: len(call)] = call
            if not self._is_watching:
                self._start_watching()
            try:
                return check(function(*arguments, **params))
            finally:
                self._call = None

        return guarded

    def puzzle(self, own: Puzzle) -> Puzzle:
        """A copy of the plug-in's puzzle in which every function is guarded."""
        changes: dict[str, Any] = {
            name: self.around(name, function, functools.partial(check, own))
            for name, check in _CHECKS.items()
            if (function := getattr(own, name)) is not None
        }
        if isinstance(own.parameters, Mapping):
            changes["parameters"] = {
                name: self.around(f"the values of {name}", v, ascending) if callable(v) else v
                for name, v in own.parameters.items()
            }
        if own.generate:
            changes["generate"] = functools.partial(self._each_yield, own.generate)
        rules = _text(own, own.rules)
        puzzle = dataclasses.replace(own, **changes, samples=own.examples, rules=rules)
        # A mistake in the ranges shows now, and not in the middle of someone's request.
        first: Params = {}
        for name in puzzle.space.names:
            if not (values := puzzle.space.values(first, {})):
                break
            first[name] = values[0]
        return puzzle

    def _start_watching(self) -> None:
        with self._changing:
            if not self._is_watching:
                self._is_watching = True
                signal.setitimer(signal.ITIMER_REAL, self._seconds + _TICK_SECONDS)
                threading.Thread(target=self._watch, args=(self._call,), daemon=True).start()

    def _watch(self, seen: bytes | None) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._changing:
                self._is_watching = False  # From here on, a call that begins waits for the lock.
                if (call := self._call) is None:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                    return
                if call is not seen:
                    signal.setitimer(signal.ITIMER_REAL, self._seconds + _TICK_SECONDS)
                self._is_watching, seen = True, call

    def _each_yield(self, generate: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """A generator's code runs when it is asked for a value, so each of those is a call."""
        values, end = self.around("generate", generate, iter)(*arguments), object()
        return iter(self.around("generate", lambda: next(values, end), lambda value: value), end)


def _result(puzzle: Puzzle, result: Any) -> object:
    if type(result) is list and not puzzle.text:  # This is by far the most common.
        return [*map(operator.index, result)]
    if isinstance(result, Impossible):
        return _claim(to_json(result.certificate), _text(puzzle, result.explanation))
    if isinstance(result, str) != puzzle.text:
        needed = "a string, as text=True says" if puzzle.text else "integers; text needs text=True"
        raise TypeError(f"it returned a {type(result).__name__}, not {needed}")
    if not puzzle.text:
        return list(map(operator.index, result))
    if tidy(result) == puzzle.impossible_word:
        raise ValueError(f"it returned the text {result!r}. Return Impossible() instead")
    return result.encode().decode()  # This refuses what no file could hold.


@functools.lru_cache(maxsize=64)
def _claim(certificate: bytes, explanation: str) -> Impossible:
    """Claims that are alike become one object, which a block then stores once."""
    if not isinstance(decoded := from_json(certificate, allow_inf_nan=False), dict | None):
        raise TypeError('a certificate is a dict, as in Impossible({"kind": "odd"}, "N is odd.")')
    return Impossible(decoded, explanation)


def _verdict(puzzle: Puzzle, verdict: object) -> Verdict:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"it returned a {type(verdict).__name__}, not a gridproof.Verdict")
    if verdict.valid is True and verdict.message == _ACCEPTED.message and not puzzle.objective:
        return _ACCEPTED
    score: Any = None
    if verdict.valid and puzzle.objective:
        score = verdict.score
        if isinstance(score, numbers.Integral):
            score = int(score)
        elif not (isinstance(score, numbers.Real) and math.isfinite(score)):
            raise TypeError("with an objective, it must end with Verdict.accept(score=NUMBER)")
        elif not isinstance(score, Fraction):  # As floats, two close fractions would be equal.
            score = float(score)
    step = None if verdict.step is None else operator.index(verdict.step)
    code = f"answer_{verdict.code}" if verdict.code in _RESERVED_CODES else str(verdict.code)
    code, message = _text(puzzle, code), _text(puzzle, str(verdict.message))
    return Verdict(bool(verdict.valid), code, step, message, score=score)


def _holds(_: Puzzle, holds: object) -> bool:
    """Python takes most objects for true, even a rejection or a text that says what is wrong."""
    if isinstance(holds, Verdict):
        return bool(holds.valid)
    if holds and not hasattr(holds, "__float__"):  # Numbers and NumPy's booleans have this.
        raise TypeError(f"it returned a {type(holds).__name__}, not True, False or a Verdict")
    return bool(holds)


def _solutions(_: Puzzle, solutions: Any) -> int | None:
    if solutions is not None and (isinstance(solutions, bool) or operator.index(solutions) < 0):
        raise ValueError(f"it returned {solutions!r}, not a count or None")
    return None if solutions is None else operator.index(solutions)


def _ranges(puzzle: Puzzle, ranges: object) -> dict[str, range]:
    names = puzzle.space.names[len(puzzle.space.standard) :]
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
    return text.encode(errors="replace").decode()  # JSON cannot hold a lone surrogate.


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
    "check_certificate": _holds,
    "search": _solutions,
    "allowed": lambda _, is_allowed: bool(is_allowed),
    "ranges": _ranges,
    "read_input": lambda _, cases: [dict(case) for case in cases],
    "write_input": _text,
    "read_output": _answers,
    "write_output": _text,
}
