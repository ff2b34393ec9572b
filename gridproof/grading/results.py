"""The results file: a line of CSV for each graded row, then for the missing ones."""

import csv
import re
from typing import TextIO

from gridproof.puzzle import Puzzle
from gridproof.space import Params
from gridproof.verdict import UNPROVEN, Verdict

# Where lists are separated by semicolons, a spreadsheet starts a new cell after each of those too.
_START_OF_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*+[=+\-@\uff1d\uff0b\uff0d\uff20])""")


class Results:
    def __init__(self, puzzle: Puzzle, file: TextIO) -> None:
        self._parameters = puzzle.parameters
        self._write = csv.writer(file, lineterminator="\n").writerow
        self._write(
            ["line", "name", *self._parameters, "result", "code", "step", "duplicate_of", "message"]
        )

    def graded(
        self, line: int, name: str, params: Params | None, verdict: Verdict, first_line: int | None
    ) -> None:
        result, code, message = result_of(verdict), inert(verdict.code), inert(verdict.message)
        self._write(
            [line, *self._whose(name, params), result, code, verdict.step, first_line, message]
        )

    def missing(self, name: str, params: Params | None, message: str) -> None:
        self._write([None, *self._whose(name, params), "missing", None, None, None, message])

    def _whose(self, name: str, params: Params | None) -> list[object]:
        return [inert(name), *map((params or {}).get, self._parameters)]


def result_of(verdict: Verdict) -> str:
    return "accepted" if verdict.valid else UNPROVEN if verdict.code == UNPROVEN else "rejected"


def inert(text: str) -> str:
    """An apostrophe makes a spreadsheet take what follows as text."""
    return _START_OF_FORMULA.sub("'", text)
