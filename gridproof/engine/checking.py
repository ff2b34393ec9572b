"""Judge one answer, or one claim of impossibility, with a puzzle's plain validator."""

import operator
import sys
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from itertools import chain, islice
from typing import Any

from gridproof.errors import MalformedAnswer, PluginError, VerificationFailed, excerpt
from gridproof.puzzle import Impossible, Puzzle
from gridproof.reading import notation, text
from gridproof.space import MAX_CELLS, Params, Run, describe, position_of, size_of
from gridproof.verdict import UNPROVEN, Verdict, with_first_illegal

REPLAYABLE_NUMBERS = 20_000

_EXACT_IN_JSON = 2**53  # JavaScript rounds larger integers
_SMALL_GRID_CELLS = 2500


def max_answer_bytes(max_cells: int) -> int:
    """Room for `(0, 999999), ` in UTF-16, in every cell of the largest grid."""
    return 32 * max(max_cells, MAX_CELLS)


def read_answer(answer: object, counted: bool = False) -> list[int]:
    """Numbers, pairs, or text in any notation that `notation` reads. Raises MalformedAnswer."""
    if isinstance(answer, bytes):
        answer = text.decode(answer)
    if isinstance(answer, str):
        return notation.parse_answer(answer, counted=counted)
    return _integers(answer)


def replayable(
    answer: object, counted: bool = False, most: int = REPLAYABLE_NUMBERS
) -> list[int] | None:
    """An answer's numbers for a report or a drawing, unless they are unreadable or too many."""
    # What is too long need not be read to know. Text may have 100 characters to a number.
    longest = most * (100 if isinstance(answer, str | bytes) else 1)
    if not isinstance(answer, Sized) or len(answer) > longest:
        return None
    try:
        numbers = read_answer(answer, counted)
    except MalformedAnswer:
        return None
    fits = len(numbers) <= most and all(abs(n) < _EXACT_IN_JSON for n in numbers)
    return numbers if fits else None


def check_answer(puzzle: Puzzle, params: Params, answer: object, counted: bool = False) -> Verdict:
    """Judge someone's answer, in any form that `read_answer` takes."""
    try:
        numbers = read_answer(answer, counted)
    except MalformedAnswer as error:
        return Verdict.reject("malformed", str(error))
    if not numbers:
        return _check_empty(puzzle, **params)
    verdict = puzzle.validate(numbers, **params)
    if verdict.valid and _calls_impossible(puzzle, **params):
        message = (
            f"THE PUZZLE IS WRONG: this answer is valid, but {puzzle.id} calls "
            f"{describe(params)} impossible. Its solver or its validator has a bug."
        )
        return replace(verdict, message=message, refutes=True)
    if verdict.code == "wrong_length" and not puzzle._finds_first_illegal:
        return _with_tour_completed(puzzle, params, numbers, verdict)
    return verdict


def check_result(puzzle: Puzzle, params: Params, result: list[int] | Impossible) -> Verdict:
    """Judge what the puzzle's own solver returned."""
    if not isinstance(result, Impossible):
        return puzzle.validate(result, **params)
    if result.certificate is None or puzzle.check_certificate is None:
        message = "The solver says that no answer exists, but there is no proof to check."
        return Verdict.reject(UNPROVEN, message)
    if not puzzle.check_certificate(result.certificate, **params):
        message = "The solver's certificate does not prove that this grid is impossible."
        return Verdict.reject("bad_certificate", message)
    return Verdict.accept(f"No answer exists. {result.explanation}".strip())


def verified_result(puzzle: Puzzle, params: Params) -> tuple[list[int] | Impossible, Verdict]:
    """Solve an instance, and raise unless the result is right or merely unproven."""
    solved = puzzle.solve(**params)
    result = solved if isinstance(solved, Impossible) else list(solved)
    verdict = check_result(puzzle, params, result)
    if isinstance(result, Impossible) and puzzle.search is not None:
        verdict = _after_search(puzzle.search(**params), verdict)
    if not verdict.valid and verdict.code != UNPROVEN:
        raise VerificationFailed(
            f"The {puzzle.id} solver is wrong on {describe(params)}. {verdict.message}"
        )
    return result, verdict


def _after_search(count: int | None, verdict: Verdict) -> Verdict:
    """The verdict on a claim of impossibility, once a complete search has had its say."""
    if count:
        message = f"A complete search counts {count:,} answers, but the solver says none exists."
        return Verdict.reject("search_disagrees", message)
    if count == 0 and verdict.code == UNPROVEN:
        return Verdict.accept("No answer exists. A complete search finds none.")
    return verdict


@lru_cache(maxsize=4096)  # a class's file has the same instances again for each student
def _calls_impossible(puzzle: Puzzle, /, **params: int) -> bool:
    return puzzle._calls_impossible(params)


@lru_cache(maxsize=4096)
def _check_empty(puzzle: Puzzle, /, **params: int) -> Verdict:
    """Either way the verdict rests on evidence: a checked proof, or a replayed answer."""
    if not _kernel_finds_answer(puzzle, params):
        result, verdict = verified_result(puzzle, params)
        if isinstance(result, Impossible):
            return verdict
    message = f"An empty answer claims that none exists, but {describe(params)} can be solved."
    return Verdict.reject("solution_exists", message)


def _kernel_finds_answer(puzzle: Puzzle, params: Params) -> bool:
    """Solve and replay a large instance with compiled code, a hundred times as fast as without.

    Only a process that already has Numba does, since loading it takes a second and 100 MB.
    """
    R, C, number = position_of(puzzle, params)
    if R * C <= _SMALL_GRID_CELLS or "numba" not in sys.modules:
        return False
    engine = import_module("gridproof.engine.sweeping").engine_for(puzzle)
    if not engine.is_compiled or puzzle._calls_impossible(params):
        return False
    engine.warm_up(lambda _: None)
    run = Run(R, C, number, number + 1)
    batch = engine.solve(run)
    return not batch.claims and not engine.replay(run, batch)


def _with_tour_completed(
    puzzle: Puzzle, params: Params, numbers: list[int], verdict: Verdict
) -> Verdict:
    """Find the first illegal move for a plug-in whose validator stops at a wrong length.

    Cut the tour to length, or fill it up with unvisited cells. A move that is then rejected counts
    if it was among those given.
    """
    (R, C), width = size_of(params), puzzle.numbers_per_move
    if puzzle.picture != "tour" or R * C > _SMALL_GRID_CELLS:
        return verdict
    count = min(len(numbers) // width, R * C)
    given = [tuple(numbers[n * width : (n + 1) * width]) for n in range(count)]
    grid, visited = (divmod(n, C) if width == 2 else (n,) for n in range(R * C)), set(given)
    moves = islice(chain(given, (cell for cell in grid if cell not in visited)), R * C)
    with suppress(PluginError):
        replayed = puzzle.validate(list(chain.from_iterable(moves)), **params)
        if replayed.step is not None and replayed.step < count:
            return with_first_illegal(verdict, replayed)
    return verdict


def _integers(answer: object) -> list[int]:
    if not _is_list(answer):
        raise MalformedAnswer(f"An answer is a list of integers, not {excerpt(answer)}.")
    items: list[Any] = answer if type(answer) is list else list(answer)  # type: ignore[call-overload]
    if items and all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
        items = [number for pair in items for number in pair]
    if set(map(type, items)) <= {int}:
        return items
    return [_integer(position, item) for position, item in enumerate(items)]


def _is_list(answer: object) -> bool:
    return isinstance(answer, Iterable) and not isinstance(answer, Mapping | set | frozenset)


def _integer(position: int, item: Any) -> int:
    try:
        if not isinstance(item, bool):
            return operator.index(item)
    except TypeError:
        pass
    raise MalformedAnswer(f"Item {position} (counting from 0) is {excerpt(item)}, not an integer.")
