"""The verdict on one answer, or one claim of impossibility, by a puzzle's plain validator."""

import marshal
import math
import operator
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any, cast

from gridproof.engine.builtin import BuiltinPuzzle
from gridproof.errors import MalformedAnswer, PluginError, VerificationFailed, excerpt
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.reading import notation, text
from gridproof.space import MAX_CELLS, Params
from gridproof.verdict import ASSERTED, UNPROVEN, Verdict, against_own_score, with_first_illegal

REPLAYABLE_NUMBERS = 20_000

_EXACT_IN_JSON = 2**53  # JavaScript rounds larger integers
_SMALL_GRID_CELLS = 2500
#: A class's file has the same instances again for each student, so recent ones are remembered.
_REMEMBERED = 4096

_ACCEPTED = Verdict.accept()
_NO_PROOF = Verdict.reject(
    UNPROVEN, "The solver says that no answer exists, but there is no proof to check."
)
_BAD_PROOF = Verdict.reject(
    "bad_certificate", "The solver's certificate does not prove that this instance is impossible."
)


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


def as_answer(puzzle: Puzzle, given: object, counted: bool = False) -> Answer | Impossible:
    """Read what someone gave as this puzzle's kind of answer. Raises MalformedAnswer."""
    if isinstance(given, Impossible) or (puzzle.text and given is None):
        return Impossible()
    if isinstance(given, bytes):
        given = text.decode(given)
    if isinstance(given, str) and given.strip() == puzzle.impossible_word:
        return Impossible()
    if not puzzle.text:
        return read_answer(given, counted) or Impossible()
    if not isinstance(given, str):
        raise MalformedAnswer(f"An answer to {puzzle.id} is text, not {excerpt(given)}.")
    return tidy(given)


def tidy(answer: str) -> str:
    """A validator sees text as it would come out of a file, whoever wrote it and on what system."""
    return answer.replace("\r\n", "\n").strip()


def check_answer(puzzle: Puzzle, params: Params, given: object, counted: bool = False) -> Verdict:
    """The verdict on someone's answer, in any form that `as_answer` takes."""
    try:
        answer = as_answer(puzzle, given, counted)
    except MalformedAnswer as error:
        return Verdict.reject(error.code, str(error))
    if isinstance(answer, Impossible):
        return _check_claim(puzzle, **params)
    verdict = puzzle.apply(replay, params, answer)
    if verdict.valid:
        verdict = _against_own_result(puzzle, params, verdict)
        # A fraction has been compared exactly by now, and JSON has no place for one.
        is_plain = isinstance(verdict.score, int | float | None)
        return verdict if is_plain else replace(verdict, score=float(verdict.score or 0))
    is_searched = isinstance(puzzle, BuiltinPuzzle)  # These find the first illegal move anyway.
    if verdict.code == "wrong_length" and isinstance(answer, list) and not is_searched:
        return _with_tour_completed(puzzle, params, answer, verdict)
    return verdict


def check_answers(
    puzzle: Puzzle, cases: Sequence[Params], answers: Sequence[object], counted: bool = False
) -> list[Verdict]:
    """The same for many answers, with one round trip to a plug-in's process."""
    try:
        return puzzle.apply(_check_each, cases, answers, counted)
    except PluginError:  # A solver that dies on one instance need not cost the others' verdicts.
        return _check_each(puzzle, cases, answers, counted)


def check_result(puzzle: Puzzle, params: Params, result: Answer | Impossible) -> Verdict:
    """The verdict on what the puzzle's own solver returned, before any complete search."""
    if not isinstance(result, Impossible):
        return puzzle.apply(replay, params, result)
    if not (verdict := replay(puzzle, params, result)).valid:
        return verdict
    if (proof := proof_of(puzzle, result, None)) == ASSERTED:
        return _proven(ASSERTED, "The puzzle asserts this without a proof.", result.explanation)
    return _proven(str(proof), result.explanation)


def replay(puzzle: Puzzle, params: Params, result: Answer | Impossible) -> Verdict:
    """The same without the words that explain an accepted claim, for loops inside `apply`."""
    if isinstance(result, Impossible):
        if result.certificate is not None and (check := puzzle.check_certificate):
            # Instances may share a certificate, so a check that uses it up gets a copy.
            certificate = marshal.loads(marshal.dumps(cast(Any, result.certificate)))
            return _ACCEPTED if check(certificate, **params) else _BAD_PROOF
        return _ACCEPTED if puzzle.trust_impossible else _NO_PROOF
    try:
        return puzzle.validate(result, **params)
    except ValueError as error:
        if not puzzle.text:
            raise
        # A validator of text has to parse it, and this is how parsing fails.
        message = f"The answer cannot be read: {str(error)[:200]}"
        return Verdict.reject(MalformedAnswer.code, message)


def proof_of(puzzle: Puzzle, claim: Impossible, solutions: int | None) -> str | None:
    """What a claim rests on, if anything. `solutions` is what a complete search counted."""
    if claim.certificate is not None and puzzle.check_certificate is not None:
        return "certificate"
    if solutions == 0:
        return "search"
    return ASSERTED if puzzle.trust_impossible else None


def solve(puzzle: Puzzle, params: Params) -> Answer | Impossible:
    """The solver's result, which is not verified yet."""
    solved = puzzle.solve(**params)
    if (type(solved) is list and solved) or isinstance(solved, Impossible):
        return solved
    return tidy(solved) if isinstance(solved, str) else list(solved) or Impossible()


def verified_result(puzzle: Puzzle, params: Params) -> tuple[Answer | Impossible, Verdict]:
    """Solve an instance, and raise unless the result is right or merely unproven."""
    result = solve(puzzle, params)
    verdict = check_result(puzzle, params, result)
    if isinstance(result, Impossible) and puzzle.search is not None:
        verdict = _after_search(puzzle.search(**params), verdict)
    if not verdict.valid and verdict.code != UNPROVEN:
        raise wrong_solver(puzzle, params, verdict)
    return result, verdict


def wrong_solver(puzzle: Puzzle, params: Params, verdict: Verdict) -> VerificationFailed:
    instance = puzzle.space.describe(params)
    return VerificationFailed(f"The {puzzle.id} solver is wrong on {instance}. {verdict.message}")


def _check_each(
    puzzle: Puzzle, cases: Sequence[Params], answers: Sequence[object], counted: bool
) -> list[Verdict]:
    return [check_answer(puzzle, *pair, counted) for pair in zip(cases, answers, strict=True)]


def _proven(proof: str, *sentences: str) -> Verdict:
    return replace(Verdict.accept(" ".join(("No answer exists.", *sentences)).strip()), proof=proof)


def _after_search(count: int | None, verdict: Verdict) -> Verdict:
    """The verdict on a claim of impossibility, once a complete search has had its say."""
    if count:
        message = f"A complete search counts {count:,} answers, but the solver says none exists."
        return Verdict.reject("search_disagrees", message)
    if count == 0 and (verdict.code == UNPROVEN or verdict.proof == ASSERTED):
        return _proven("search", "A complete search finds none.")
    return verdict


def _against_own_result(puzzle: Puzzle, params: Params, verdict: Verdict) -> Verdict:
    """A valid answer stays accepted even where it shows the puzzle to be wrong."""
    if puzzle.objective and (own := _own_score(puzzle, **params)) is not None:
        return against_own_score(verdict, own, puzzle.objective)
    if puzzle.objective or _calls_impossible(puzzle, **params):
        message = (
            f"THE PUZZLE IS WRONG: this answer is valid, but {puzzle.id} calls "
            f"{puzzle.space.describe(params)} impossible. Its solver or its validator has a bug."
        )
        return replace(verdict, message=message, refutes=True)
    return verdict


@lru_cache(_REMEMBERED)
def _calls_impossible(puzzle: Puzzle, /, **params: int) -> bool:
    return puzzle.calls_impossible(params)


@lru_cache(_REMEMBERED)
def _own_score(puzzle: Puzzle, /, **params: int) -> float | None:
    """None if the solver calls the instance impossible. A solver that fails is an error here."""
    result = solve(puzzle, params)
    if isinstance(result, Impossible):
        return None
    if not (verdict := check_result(puzzle, params, result)).valid:
        raise wrong_solver(puzzle, params, verdict)
    return verdict.score


@lru_cache(_REMEMBERED)
def _check_claim(puzzle: Puzzle, /, **params: int) -> Verdict:
    """The verdict rests on the puzzle's proof, or on its own answer, replayed.

    A built-in construction is proved for all sizes, so a large answer need not be built to know.
    """
    if not isinstance(puzzle, BuiltinPuzzle) or puzzle.calls_impossible(params):
        result, verdict = verified_result(puzzle, params)
        if isinstance(result, Impossible):
            return verdict
    claim = "The answer" if puzzle.impossible_word else "An empty answer"
    message = f"{claim} claims that none exists, but {puzzle.space.describe(params)} can be solved."
    return Verdict.reject("solution_exists", message)


def _with_tour_completed(
    puzzle: Puzzle, params: Params, numbers: list[int], verdict: Verdict
) -> Verdict:
    """Find the first illegal move for a plug-in whose validator stops at a wrong length.

    Cut the tour to length, or fill it up with unvisited cells. A move that is then rejected counts
    if it was among those given.
    """
    size, width = puzzle.space.size(params), puzzle.numbers_per_move
    if puzzle.picture != "tour" or size is None or math.prod(size) > _SMALL_GRID_CELLS:
        return verdict
    R, C = size
    count = min(len(numbers) // width, R * C)
    given = [tuple(numbers[n * width : (n + 1) * width]) for n in range(count)]
    grid, visited = (divmod(n, C) if width == 2 else (n,) for n in range(R * C)), set(given)
    moves = islice(chain(given, (cell for cell in grid if cell not in visited)), R * C)
    with suppress(Exception):  # The answer is rejected already, and this only adds a detail.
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
