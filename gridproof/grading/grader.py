"""Judge every row of a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, TextIO

from gridproof.engine.checking import check_answer
from gridproof.errors import InvalidInput, LimitExceeded, MalformedAnswer
from gridproof.findings.untyped import Findings
from gridproof.grading.gradebook import Gradebook, GradedRow
from gridproof.grading.ledger import Ledger
from gridproof.grading.results import Results
from gridproof.grading.roster import Roster
from gridproof.puzzle import Puzzle
from gridproof.reading.columns import ANSWER, Columns
from gridproof.reading.formats import AnswerFile
from gridproof.reading.rows import Row, Skipped, storable
from gridproof.space import MAX_CELLS, Domain, Params, size_of
from gridproof.verdict import UNPROVEN, IllegalMove, Verdict

#: Judging an empty answer takes solving its grid. A file may ask for as much as this many of the
#: largest grids, and for one more cell with each character of its other answers.
MAX_EMPTY_GRIDS = 100
#: Room for `(0, 999999), ` in every cell of the largest grid.
_ROW_BYTES_PER_CELL = 16
#: `check_answer` remembers at least this many verdicts on empty answers, so repeats cost nothing.
_REMEMBERED_INSTANCES = 4096


@dataclass(frozen=True)
class Options:
    required: Domain | None = None
    counted: bool = False
    name_columns: Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None
    max_cells: int = MAX_CELLS


class Progress:
    """Follows a grading. This one does nothing; a job's saves its place, and may raise to stop."""

    def earlier_verdicts(self) -> Iterator[Verdict]:
        """The verdicts on the first rows, if an earlier attempt has judged them already."""
        return iter(())

    def checkpoint(self) -> None:
        """Called for every row, and on the way through a stretch without any."""

    def graded(self, row: GradedRow, fraction: Callable[[], float]) -> None:
        """Called for every row. `fraction` tells how much of the file has been read."""


def grade_file(
    puzzle: Puzzle, upload: IO[bytes], results: TextIO, options: Options, progress: Progress
) -> Findings:
    """Grade `upload` from its start, write a verdict for each row to `results`, and add them up.

    A bad row is rejected. Only a file that is unreadable or ambiguous raises `InvalidInput`.
    """
    largest = max(options.max_cells, MAX_CELLS)
    wanted, roster = Columns(puzzle, options.name_columns), Roster()
    file = AnswerFile(wanted, _ROW_BYTES_PER_CELL * largest, progress.checkpoint)
    allowance, earlier = _Allowance(MAX_EMPTY_GRIDS * largest), progress.earlier_verdicts()
    with closing(Ledger(puzzle)) as ledger, closing(file):
        book = Gradebook(options.required, options.counted, ledger, Results(puzzle, results))
        for row in file.rows(upload, options.encoding, options.sheet):
            if isinstance(row, Skipped):
                book.skip(row)
                continue
            params, fault = _instance(puzzle, row, options.max_cells)
            student = roster.student_of(row, is_readable=not fault)
            verdict = next(earlier, None) or _judge(puzzle, row, params, fault, options.counted)
            graded = GradedRow(row.line, student, params, row.answer, verdict)
            allowance.charge(graded)
            book.add(graded)
            progress.graded(graded, file.fraction)
            del graded, row.cells[:]  # or a huge row would still be held while the next is read
        findings = book.finish(roster, progress.checkpoint)
    findings.details |= {"encoding": file.encoding, "sheet": file.sheet}
    return findings


def _instance(puzzle: Puzzle, row: Row, max_cells: int) -> tuple[Params | None, str | None]:
    """The row's parameters if they can be read, and what is wrong with the row if anything is."""
    try:
        return row.params(puzzle, max_cells), row.fault
    except InvalidInput as error:
        return None, row.fault or f"{error}{row.conversion(error.field)}"


def _judge(
    puzzle: Puzzle, row: Row, params: Params | None, fault: str | None, counted: bool
) -> Verdict:
    if params is None or row.answer is None:
        return _storable(Verdict.reject(MalformedAnswer.code, fault or "The row has no answer."))
    verdict = check_answer(puzzle, params, row.answer, counted)
    if verdict.code == MalformedAnswer.code:
        verdict = replace(verdict, message=verdict.message + row.conversion(ANSWER))
    return _storable(verdict)


def _storable(verdict: Verdict) -> Verdict:
    """A plug-in's verdict may hold any text."""
    move = verdict.first_illegal
    move = move and IllegalMove(storable(move.code, 100), move.step, storable(move.message, 500))
    code, message = storable(verdict.code, 100), storable(verdict.message, 500)
    if (code, message, move) == (verdict.code, verdict.message, verdict.first_illegal):
        return verdict
    return replace(verdict, code=code, message=message, first_illegal=move)


class _Allowance:
    """Keeps the work on a file's empty answers in proportion to the file."""

    def __init__(self, cells: int) -> None:
        self._limit = self._cells = cells
        self._spend = lru_cache(_REMEMBERED_INSTANCES)(self._spend_again)

    def charge(self, row: GradedRow) -> None:
        if row.params is None or row.answer is None:
            return
        R, C = size_of(row.params)
        self._cells += len(row.answer)
        was_solved = row.verdict.valid or row.verdict.code in ("solution_exists", UNPROVEN)
        if was_solved and len(row.answer) < R * C:  # too short to be anything but empty
            self._spend(R * C, *row.params.values())
        if self._cells < 0:
            raise LimitExceeded(
                f"By line {row.line}, the empty answers are for grids of more than {self._limit:,} "
                "cells in all, and each has to be solved. Split the file."
            )

    def _spend_again(self, cells: int, *_instance: int) -> None:
        self._cells -= cells
