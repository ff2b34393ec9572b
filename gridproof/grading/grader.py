"""Judge every row of a file."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import IO, TextIO

from gridproof.engine.checking import check_answer, replayable
from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.findings.findings import Entry, Findings
from gridproof.grading.gradebook import Gradebook
from gridproof.grading.ledger import Ledger
from gridproof.grading.results import Results
from gridproof.puzzle import Puzzle
from gridproof.reading.formats import read_rows
from gridproof.reading.rows import ANSWER, Columns, Row, storable
from gridproof.space import MAX_CELLS, Domain, Params
from gridproof.verdict import Verdict

#: Room for `(0, 999999), ` in every cell of the largest grid.
_ROW_BYTES_PER_CELL = 16


def grade_file(
    puzzle: Puzzle,
    file: IO[bytes],
    results: TextIO,
    *,
    required: Domain | None = None,
    counted: bool = False,
    max_cells: int = MAX_CELLS,
    on_progress: Callable[[int], None] | None = None,
) -> Findings:
    """Grade `file` from its start, write a verdict for each row to `results`, and add them up.

    A bad row is rejected; only a file that is unreadable as a whole raises `InvalidInput`.
    `on_progress` is given the number of rows so far, at least once a row, and may raise to stop.
    """
    done = 0

    def report() -> None:
        if on_progress is not None:
            on_progress(done)

    row_bytes = _ROW_BYTES_PER_CELL * max(max_cells, MAX_CELLS)
    with closing(Ledger(puzzle)) as ledger:
        book = Gradebook(required, ledger, Results(puzzle, results))
        for row in read_rows(file, Columns(puzzle), row_bytes, report):
            params, verdict = _judge(puzzle, row, counted, max_cells)
            book.add(
                row.line, row.name(), params, _storable(verdict), partial(_evidence, row, counted)
            )
            done += 1
            report()
        return book.finish(report)


def _evidence(row: Row, counted: bool) -> Entry:
    answer = replayable(None if row.fault else row.cells.get(ANSWER), counted)
    return {"line": row.line, "name": row.name() or None, "answer": answer}


def _judge(
    puzzle: Puzzle, row: Row, counted: bool, max_cells: int
) -> tuple[Params | None, Verdict]:
    try:
        params = row.params(puzzle, max_cells)
    except InvalidInput as error:
        return None, Verdict.reject(MalformedAnswer.code, row.fault or str(error))
    if row.fault or ANSWER not in row.cells:
        return params, Verdict.reject(MalformedAnswer.code, row.fault or "The row has no answer.")
    return params, check_answer(puzzle, params, row.cells[ANSWER], counted)


def _storable(verdict: Verdict) -> Verdict:
    """A plug-in's verdict may hold any text."""
    return replace(
        verdict, code=storable(verdict.code, 100), message=storable(verdict.message, 500)
    )
