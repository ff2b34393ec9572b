"""Test a puzzle's validator: damage valid answers, and see what crashes it and what it accepts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gridproof.engine.checking import check_answer
from gridproof.errors import InvalidInput, MalformedAnswer, PluginError
from gridproof.judge.formats import Format
from gridproof.package.choosing import Jury, spread
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Params, size_of

#: Moving values about can give another valid answer, so accepting these is no fault in itself.
MAY_BE_VALID = ("swap", "copy")

_INSTANCES = 30
_LISTED = 3


class Mutant(NamedTuple):
    kind: str
    change: str
    answer: list[int] | str
    """Numbers for the validator, or text for `read_output`."""


class Example(NamedTuple):
    params: Params
    mutant: Mutant
    crash: str | None


@dataclass
class Score:
    """What came of the mutants of one kind."""

    tried: int = 0
    accepted: int = 0
    crashed: int = 0
    examples: list[Example] = field(default_factory=list)


def mutate(domain: Domain) -> dict[str, Score]:
    """A score for each kind of mutant, made from answers all over the domain."""
    puzzle, jury = domain.puzzle, Jury(domain)
    cases = list(_solvable(domain, jury))
    if not cases:
        raise InvalidInput(f"{puzzle.id} has no answer in this range to make mutants from.")
    scores: dict[str, Score] = {}
    for params in cases:
        answer = jury.answer(params) or []
        for mutant in (*_mutants(puzzle, params, answer), *_texts(puzzle, params, answer)):
            score = scores.setdefault(mutant.kind, Score())
            if mutant.answer != answer and score.crashed < _LISTED:  # a crash may be a long hang
                _try(puzzle, params, mutant, score)
    return scores


def is_sound(scores: dict[str, Score]) -> bool:
    return not any(s.crashed or (s.accepted and k not in MAY_BE_VALID) for k, s in scores.items())


def _solvable(domain: Domain, jury: Jury) -> Iterator[Params]:
    runs = domain.runs_smallest_first()
    for run in runs[: _INSTANCES // 2] + spread(runs[_INSTANCES // 2 :], _INSTANCES // 2):
        yield from spread(jury.solvable(run), 2)


def _try(puzzle: Puzzle, params: Params, mutant: Mutant, score: Score) -> None:
    accepted, crash = False, None
    try:
        numbers = mutant.answer
        if isinstance(numbers, str):
            (numbers,) = Format(puzzle).read_output(numbers, [params])
        accepted = check_answer(puzzle, params, numbers).valid
    except MalformedAnswer:
        pass
    except PluginError as error:
        crash = str(error)
    score.tried += 1
    score.accepted += accepted
    score.crashed += crash is not None
    if crash or (accepted and len(score.examples) < _LISTED):
        score.examples.append(Example(params, mutant, crash))


def _mutants(puzzle: Puzzle, params: Params, answer: list[int]) -> Iterator[Mutant]:
    width, (R, C) = puzzle.numbers_per_move, size_of(params)
    moves = [answer[n : n + width] for n in range(0, len(answer), width)]
    last = len(moves) - 1

    def with_moves(changes: dict[int, list[int]]) -> list[int]:
        return [number for i, move in enumerate(moves) for number in changes.get(i, move)]

    yield Mutant("empty", "no numbers", [])
    yield Mutant("repeat", "the whole answer twice", answer * 2)
    yield Mutant("repeat", "with a move of zeros at its end", answer + [0] * width)
    if width > 1:
        yield Mutant("drop", "without its last number", answer[:-1])
        yield Mutant("repeat", "its last number twice", answer + answer[-1:])
    for i in sorted({0, last // 2, last}):
        j = (i + 1) % len(moves)
        yield Mutant("drop", f"without move {i}", with_moves({i: []}))
        yield Mutant("repeat", f"move {i} twice", with_moves({i: moves[i] * 2}))
        yield Mutant("swap", f"moves {i} and {j} swapped", with_moves({i: moves[j], j: moves[i]}))
        # A tour that has a cell twice is never right, but a value may well be.
        kind = "repeat" if puzzle.picture == "tour" else "copy"
        yield Mutant(kind, f"move {i} in place of move {j}", with_moves({j: moves[i]}))

    for n in sorted({0, len(answer) // 2, len(answer) - 1, len(answer) - min(width, len(answer))}):
        side = (R, C)[n % 2] if width == 2 else R * C
        beyond = side if puzzle.picture == "tour" else max(*answer, *params.values(), R * C) + 1
        # Python takes a negative index for one from the end, and 32 or 64 bits wrap around.
        strays = {"out of range": [-1, answer[n] - beyond, beyond]}
        strays["huge"] = [answer[n] + 2**32, answer[n] + 2**64, -(10**30)]
        for kind, values in strays.items():
            for value in values:
                changed = [*answer[:n], value, *answer[n + 1 :]]
                yield Mutant(kind, f"{value} as number {n}", changed)


def _texts(puzzle: Puzzle, params: Params, answer: list[int]) -> Iterator[Mutant]:
    if not (puzzle.read_output and puzzle.write_output):
        return
    text = Format(puzzle).write_output([answer], [params])
    shortened = text.rstrip().removesuffix(text.split()[-1])
    yield Mutant("text", "a blank output", "")
    yield Mutant("text", "the output without its last word", shortened)
    yield Mutant("text", "the output followed by junk", text + "junk\n")
    yield Mutant("text", "the output twice", text * 2)
