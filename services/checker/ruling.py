"""Decide one test, and whose fault it is if something is wrong. Both protocols share this."""

import contextlib
import os
import re
import sys
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gridproof import registry
from gridproof.engine.checking import check_answer, max_answer_bytes
from gridproof.errors import GridproofError, InvalidInput, MalformedAnswer
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode
from gridproof.space import MAX_CELLS, Params, describe, parse_params
from gridproof.verdict import UNPROVEN

#: testlib's code for a failure. To Kattis, anything but 42 and 43 is one.
FAILURE_STATUS = 3

_WORD = re.compile(r"[^\s,;\ufeff\x1a]+")


class Outcome(Enum):
    ACCEPTED = auto()
    WRONG = auto()
    MALFORMED = auto()
    FAILURE = auto()
    """Of the checker or the jury, never of the contestant."""


class Ruling(NamedTuple):
    outcome: Outcome
    message: str


def rule(
    puzzle_name: str, input_path: str, answer_path: str, output_path: str | None, counted: bool
) -> Ruling:
    """Judge the output in `output_path`, or else on stdin.

    Never raises: a traceback would exit with 1, which testlib takes for a wrong answer.
    """
    try:
        puzzle, max_cells = registry.get(puzzle_name), _max_cells()
        params = _read_input(puzzle, input_path, max_cells)
        _check_jury(puzzle, params, answer_path, counted)
        ruling = _check_contestant(puzzle, params, output_path, counted, max_cells)
    except GridproofError as error:
        ruling = Ruling(Outcome.FAILURE, str(error))
    except OSError as error:
        what = error.filename or "the output"
        ruling = Ruling(Outcome.FAILURE, f"Cannot read {what}: {error.strerror}.")
    except BaseException as error:
        ruling = Ruling(Outcome.FAILURE, f"The checker was stopped by {error!r}.")
    one_line = "".join(c if c.isprintable() else " " for c in ruling.message)
    return Ruling(ruling.outcome, one_line)


def say(message: str) -> None:
    """Write to stderr, unbuffered, so that a closed one cannot change the exit code."""
    with contextlib.suppress(OSError):
        os.write(2, f"{message}\n".encode(errors="replace"))


def _max_cells() -> int:
    if not os.environ.get("GRIDPROOF_MAX_CELLS"):
        return MAX_CELLS
    from gridproof.settings import Settings  # deferred: it takes longer than all the rest

    return Settings.load().max_cells


def _read_text(path: str) -> str:
    try:
        return decode(Path(path).read_bytes())
    except MalformedAnswer as error:
        raise InvalidInput(f"Cannot read {path}. {error}") from None


def _read_input(puzzle: Puzzle, path: str, max_cells: int) -> Params:
    words = _WORD.findall(_read_text(path))
    if len(words) != len(puzzle.parameters):
        raise InvalidInput(
            f"The input file must hold {len(puzzle.parameters)} numbers, "
            f"{' '.join(puzzle.parameters)}, not {len(words)}."
        )
    try:
        return parse_params(puzzle, dict(zip(puzzle.parameters, words, strict=True)), max_cells)
    except InvalidInput as error:
        raise InvalidInput(f"The input file is wrong. {error}") from None


def _check_jury(puzzle: Puzzle, params: Params, path: str, counted: bool) -> None:
    """No verdict depends on the jury's answer, but a wrong one means that the test is unsound."""
    answer = _read_text(path)
    if answer.strip():
        verdict = check_answer(puzzle, params, answer, counted)
        if not verdict.valid:
            raise InvalidInput(
                f"The jury's answer for {describe(params)} is not accepted. {verdict.message} "
                "Correct the answer file, or leave it empty."
            )


def _check_contestant(
    puzzle: Puzzle, params: Params, path: str | None, counted: bool, max_cells: int
) -> Ruling:
    limit = max_answer_bytes(max_cells)
    try:
        with sys.stdin.buffer if path is None else Path(path).open("rb") as file:
            output = file.read(limit + 1)
    except (FileNotFoundError, IsADirectoryError):
        return Ruling(Outcome.MALFORMED, "There is no output file.")
    if len(output) > limit:
        return Ruling(Outcome.MALFORMED, f"The output is longer than {limit:,} bytes.")

    verdict = check_answer(puzzle, params, output, counted)
    if verdict.valid:
        return Ruling(Outcome.ACCEPTED, verdict.message)
    special = {MalformedAnswer.code: Outcome.MALFORMED, UNPROVEN: Outcome.FAILURE}
    return Ruling(special.get(verdict.code, Outcome.WRONG), verdict.message)
