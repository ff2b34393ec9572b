"""Limit the time of each call to a plug-in's function, and check what it returns."""

import dataclasses
import functools
import json
import math
import mmap
import numbers
import operator
import pickle
import signal
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gridproof.engine.checking import tidy
from gridproof.puzzle import Impossible, Puzzle
from gridproof.space import Grid, Params
from gridproof.space.values import ascending, count
from gridproof.verdict import Verdict


@dataclasses.dataclass
class Guard:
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
        puzzle = dataclasses.replace(own, **changes, samples=own.examples)
        # A mistake in the ranges shows now, and not in the middle of someone's request.
        first: Params = {}
        for name in puzzle.space.names:
            if not (values := puzzle.space.values(first, {})):
                break
            first[name] = values[0]
        return puzzle

    def _each_yield(self, generate: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """A generator's code runs when it is asked for a value, so each of those is a call."""
        values, end = self.around("generate", generate, iter)(*arguments), object()
        return iter(self.around("generate", lambda: next(values, end), lambda value: value), end)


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
