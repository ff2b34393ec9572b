"""Decide one test, and whose fault it is if something is wrong. Both protocols share this."""

import contextlib
import os
import sys
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gridproof import registry
from gridproof.engine.checking import check_answer, max_answer_bytes
from gridproof.engine.light_settings import setting
from gridproof.errors import GridproofError, InvalidInput, MalformedAnswer
from gridproof.judge.formats import Format, name_case
from gridproof.reading.text import decode
from gridproof.space import MAX_CELLS, Params, describe
from gridproof.verdict import UNPROVEN, Verdict

#: testlib's code for a failure. To Kattis, anything but 42 and 43 is one.
FAILURE_STATUS = 3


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
        files, max_cells = (
            Format(registry.get(puzzle_name), counted),
            setting("max_cells", MAX_CELLS),
        )
        cases = _read_input(files, input_path, max_cells)
        _check_jury(files, cases, answer_path)
        ruling = _check_contestant(files, cases, output_path, max_cells)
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


def _read_text(path: str) -> str:
    try:
        return decode(Path(path).read_bytes())
    except MalformedAnswer as error:
        raise InvalidInput(f"Cannot read {path}. {error}") from None


def _read_input(files: Format, path: str, max_cells: int) -> list[Params]:
    text = _read_text(path)
    try:
        return files.read_input(text, max_cells)
    except InvalidInput as error:
        raise InvalidInput(f"The input file is wrong. {error}") from None


def _check_jury(files: Format, cases: list[Params], path: str) -> None:
    """No verdict depends on the jury's answer, but a wrong one means that the test is unsound."""
    text = _read_text(path)
    if text.strip() and (ruling := _check(files, cases, text)).outcome is not Outcome.ACCEPTED:
        instance = f" for {describe(cases[0])}" if len(cases) == 1 else ""
        raise InvalidInput(
            f"The jury's answer{instance} is not accepted. {ruling.message} "
            "Correct the answer file, or leave it empty."
        )


def _check_contestant(
    files: Format, cases: list[Params], path: str | None, max_cells: int
) -> Ruling:
    limit = max_answer_bytes(max_cells)
    try:
        with sys.stdin.buffer if path is None else Path(path).open("rb") as file:
            output = file.read(limit + 1)
    except (FileNotFoundError, IsADirectoryError):
        return Ruling(Outcome.MALFORMED, "There is no output file.")
    if len(output) > limit:
        return Ruling(Outcome.MALFORMED, f"The output is longer than {limit:,} bytes.")
    return _check(files, cases, output)


def _check(files: Format, cases: list[Params], output: bytes | str) -> Ruling:
    try:
        answers = files.read_output(output, cases)
    except MalformedAnswer as error:
        return Ruling(Outcome.MALFORMED, str(error))
    verdicts = [check_answer(files.puzzle, *pair) for pair in zip(cases, answers, strict=True)]
    i = min(range(len(cases)), key=lambda i: _urgency(verdicts[i]))
    outcome, message = _outcome(verdicts[i]), verdicts[i].message
    if len(cases) == 1:
        return Ruling(outcome, message)
    if outcome is Outcome.ACCEPTED:
        return Ruling(outcome, f"All {len(cases):,} cases are right.")
    return Ruling(outcome, f"{name_case(cases, i)}: {message}")


def _urgency(verdict: Verdict) -> tuple[bool, ...]:
    """A refutation is told first, then a wrong answer, and then a claim that has no proof."""
    return not verdict.refutes, verdict.valid, verdict.code == UNPROVEN


def _outcome(verdict: Verdict) -> Outcome:
    if verdict.refutes or verdict.code == UNPROVEN:
        return Outcome.FAILURE
    if verdict.valid:
        return Outcome.ACCEPTED
    return Outcome.MALFORMED if verdict.code == MalformedAnswer.code else Outcome.WRONG
