"""Test a puzzle's validator: damage valid answers, and see what crashes it and what it accepts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gridproof.domain import Domain
from gridproof.engine.checking import check_answer, verified_result
from gridproof.errors import InvalidInput, MalformedAnswer, PluginError
from gridproof.judge.formats import Format
from gridproof.package.cases import candidates
from gridproof.package.jury import Test, spread
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.space import Params

#: Mutants are made for so many of the smallest instances, and as many from all over the range.
_INSTANCES = 30
_CANDIDATES = 300
_LISTED = 3
_NUMBER_OR_CHARACTER = re.compile(r"[+-]?[0-9]+|\S")
#: The kind of mutant that is a whole output, for the puzzle's `read_output`.
_OUTPUT = "text"


class Mutant(NamedTuple):
    kind: str
    change: str
    answer: Answer


@dataclass
class Example:
    params: Params
    change: str
    answer: Answer
    crash: str | None


@dataclass
class Score:
    """What came of the mutants of one kind."""

    may_be_valid: bool
    """Such a change can give another valid answer, so accepting it is no fault in itself."""
    tried: int = 0
    accepted: int = 0
    crashed: int = 0
    """These also count those that scored better than the solver's answer."""
    examples: list[Example] = field(default_factory=list)


def mutate(domain: Domain) -> dict[str, Score]:
    """A score for each kind of mutant, made from answers all over the domain."""
    puzzle = domain.puzzle
    cases = [found.params for found in candidates(domain, _CANDIDATES) if found.is_solvable]
    if not cases:
        raise InvalidInput(f"{puzzle.id} has no answer in this range to make mutants from.")
    scores: dict[str, Score] = {}
    for params in cases[:_INSTANCES] + spread(cases[_INSTANCES:], _INSTANCES):
        answer = verified_result(puzzle, params)[0]
        assert not isinstance(answer, Impossible)
        has_cells = isinstance(answer, list) and puzzle.space.size(params) is not None
        for mutant in (*_mutants(puzzle, params, answer), *_outputs(puzzle, params, answer)):
            # Nothing is known of the shape of an answer that does not fill a grid.
            is_wrong = mutant.kind not in ("swap", "copy") if has_cells else mutant.kind == "junk"
            score = scores.setdefault(mutant.kind, Score(may_be_valid=not is_wrong))
            if mutant.answer != answer and score.crashed < _LISTED:  # A crash may be a long hang.
                _try(puzzle, params, mutant, score)
    return scores


def is_sound(scores: dict[str, Score]) -> bool:
    return not any(s.crashed or (s.accepted and not s.may_be_valid) for s in scores.values())


def wrong_outputs(puzzle: Puzzle, tests: Sequence[Test]) -> Iterator[tuple[Test, str]]:
    """The first test that has an answer, with a mutant of each kind that the puzzle rejects."""
    files = Format(puzzle)
    for test in tests:
        answers = files.read_output(test.answer, test.cases)
        for i, answer in enumerate(answers):
            if isinstance(answer, Impossible) or not answer:
                continue
            for mutant in {m.kind: m for m in _mutants(puzzle, test.cases[i], answer)}.values():
                answers[i] = mutant.answer
                with suppress(MalformedAnswer, PluginError):  # Crashes are for `mutate` to show.
                    output = files.write_output(answers, test.cases)
                    read = files.read_output(output, test.cases)[i]
                    if not check_answer(puzzle, test.cases[i], read).valid:
                        yield test, output
            return


def _try(puzzle: Puzzle, params: Params, mutant: Mutant, score: Score) -> None:
    accepted, crash = False, None
    try:
        answer: Answer | Impossible = mutant.answer
        if mutant.kind == _OUTPUT:
            (answer,) = Format(puzzle).read_output(str(answer), [params])
        verdict = check_answer(puzzle, params, answer)
        # Junk that is only rejected for its score has passed the validator.
        accepted = verdict.valid or (verdict.code == "not_optimal" and not score.may_be_valid)
        crash = verdict.message if verdict.refutes else None
    except MalformedAnswer:
        pass
    except PluginError as error:
        crash = str(error)
    score.tried += 1
    score.accepted += accepted
    score.crashed += crash is not None
    if crash or (accepted and len(score.examples) < _LISTED):
        score.examples.append(Example(params, mutant.change, mutant.answer, crash))


def _mutants(puzzle: Puzzle, params: Params, answer: Answer) -> Iterator[Mutant]:
    if isinstance(answer, str):
        yield from _text_mutants(answer)
        return
    yield from _move_mutants(puzzle, answer)
    size, width = puzzle.space.size(params), puzzle.numbers_per_move
    cells = size[0] * size[1] if size else 0
    for n in sorted({0, len(answer) // 2, len(answer) - 1, max(0, len(answer) - width)}):
        beyond = max(*answer, *params.values(), cells) + 1
        if size and puzzle.picture == "tour":
            beyond = size[n % 2] if width == 2 else cells
        # Python takes a negative index for one from the end, and 32 or 64 bits wrap around.
        strays = {
            "out of range": [-1, answer[n] - beyond, beyond],
            "huge": [answer[n] + 2**32, answer[n] + 2**64, -(10**30)],
            "junk": [] if size else [-(10**99) - 1],
        }
        for kind, values in strays.items():
            for value in values:
                yield Mutant(kind, f"{value} as number {n}", [*answer[:n], value, *answer[n + 1 :]])


def _move_mutants(puzzle: Puzzle, answer: list[int]) -> Iterator[Mutant]:
    width = puzzle.numbers_per_move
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


def _text_mutants(answer: str) -> Iterator[Mutant]:
    yield Mutant("empty", "no text", "")
    yield Mutant("repeat", "the whole answer twice", f"{answer}\n{answer}".strip())
    for gap in ("", " ", "\n"):
        yield Mutant("junk", f"followed by {gap + '¿?'!r}", f"{answer}{gap}¿?")
    places = (0, len(answer) // 2, len(answer) - 1)
    starts = sorted({len(answer[:place].rstrip("+-0123456789")) for place in places})
    for part in filter(None, (_NUMBER_OR_CHARACTER.search(answer, start) for start in starts)):
        before, after = answer[: part.start()], answer[part.end() :]
        changes = [("drop", ""), ("repeat", part[0] * 2), ("junk", "¿")]
        if part[0][-1] in "0123456789":
            changes += [("out of range", "0"), ("out of range", "-1"), ("huge", str(2**64))]
        for kind, text in changes:
            change = f"{text!r} for {part[0][:20]!r} at character {part.start()}"
            yield Mutant(kind, change, before + text + after)


def _outputs(puzzle: Puzzle, params: Params, answer: Answer) -> Iterator[Mutant]:
    if not (puzzle.read_output and puzzle.write_output):
        return
    text = Format(puzzle).write_output([answer], [params])
    yield Mutant(_OUTPUT, "a blank output", "")
    yield Mutant(_OUTPUT, "the output without its last word", re.sub(r"(?<!\S)\S+\s*\Z", "", text))
    yield Mutant(_OUTPUT, "the output followed by junk", text + "junk\n")
    yield Mutant(_OUTPUT, "the output twice", text * 2)
