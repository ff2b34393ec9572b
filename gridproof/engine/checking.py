"""Judge one answer, or one claim of impossibility, with a puzzle's plain validator."""

import operator
from collections.abc import Iterable, Mapping, Sized
from typing import Any

from gridproof.errors import MalformedAnswer, VerificationFailed, excerpt
from gridproof.puzzle import Impossible, Puzzle
from gridproof.reading import notation, text
from gridproof.space import MAX_CELLS, Params, describe
from gridproof.verdict import UNPROVEN, Verdict

_REPLAYABLE_NUMBERS = 20_000
_EXACT_IN_JSON = 2**53  # JavaScript rounds larger integers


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


def replayable(answer: object, counted: bool = False) -> list[int] | None:
    """An answer's numbers for a report or a drawing, unless they are unreadable or too many."""
    # What is too long need not be read to know. Text may have 100 characters to a number.
    longest = _REPLAYABLE_NUMBERS * (100 if isinstance(answer, str | bytes) else 1)
    if not isinstance(answer, Sized) or len(answer) > longest:
        return None
    try:
        numbers = read_answer(answer, counted)
    except MalformedAnswer:
        return None
    fits = len(numbers) <= _REPLAYABLE_NUMBERS and all(abs(n) < _EXACT_IN_JSON for n in numbers)
    return numbers if fits else None


def check_answer(puzzle: Puzzle, params: Params, answer: object, counted: bool = False) -> Verdict:
    """Judge someone's answer, in any form that `read_answer` takes."""
    try:
        numbers = read_answer(answer, counted)
    except MalformedAnswer as error:
        return Verdict.reject("malformed", str(error))
    return puzzle.validate(numbers, **params) if numbers else _check_empty(puzzle, params)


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
    if not verdict.valid and verdict.code != UNPROVEN:
        raise VerificationFailed(
            f"The {puzzle.id} solver is wrong on {describe(params)}. {verdict.message}"
        )
    return result, verdict


def _check_empty(puzzle: Puzzle, params: Params) -> Verdict:
    """Either way the verdict rests on evidence: a checked proof, or a replayed answer."""
    result, verdict = verified_result(puzzle, params)
    if isinstance(result, Impossible):
        return verdict
    message = f"An empty answer claims that none exists, but {describe(params)} can be solved."
    return Verdict.reject("solution_exists", message)


def _integers(answer: object) -> list[int]:
    if not _is_list(answer):
        raise MalformedAnswer(f"An answer is a list of integers, not {excerpt(answer)}.")
    items: list[Any] = list(answer)  # type: ignore[call-overload]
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
