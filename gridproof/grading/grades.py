"""The files of a grading: a verdict for each row, the rejected answers, and the marks."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple
from typing import Any, NamedTuple, TextIO

from gridproof.engine.checking import REPLAYABLE_NUMBERS, replayable
from gridproof.findings.grade import GradeFindings, RejectedRow, StudentTotals
from gridproof.grading.roster import Student
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.reading.rows import WrittenAnswer
from gridproof.reading.text import inert, one_line
from gridproof.space import Params
from gridproof.verdict import UNPROVEN, Verdict

#: The names under which a job stores these.
GRADES, REJECTIONS, REFUSAL = "results", "rejections", "refusal"

_VERDICT_COLUMNS = ("result", "code", "step", "duplicate_of", "message")
_MOVE_COLUMNS = ("first_illegal", "first_illegal_step", "first_illegal_message")
_SHOWN_CHARACTERS = 1000


class GradedRow(NamedTuple):
    line: int
    student: Student
    params: Params | None
    answer: WrittenAnswer | None
    verdict: Verdict

    @property
    def result(self) -> str:
        if self.verdict.valid:
            return "accepted"
        return UNPROVEN if self.verdict.code == UNPROVEN else "rejected"

    def as_failure(self) -> dict[str, Any]:
        """The fields of a `RowFailure`, but for its answer."""
        whose = {"line": self.line, "name": self.student.name or None, "params": self.params}
        return whose | asdict(self.verdict)


class GradesWriter:
    """Writes a line of CSV for each graded row, and then for each missing one."""

    def __init__(self, puzzle: Puzzle, file: TextIO) -> None:
        self._parameters = puzzle.space.names
        header = ["line", "name", *self._parameters, *_VERDICT_COLUMNS, *_MOVE_COLUMNS]
        self._writer, self._width = csv.writer(file, lineterminator="\n"), len(header)
        self._writer.writerow(header)

    def graded(self, row: GradedRow, duplicate_of: int | None) -> None:
        verdict = row.verdict
        cells = [row.result, verdict.code, verdict.step, duplicate_of, verdict.message]
        move = astuple(verdict.first_illegal) if verdict.first_illegal else ()
        self._write(row.line, row.student, row.params, *cells, *move)

    def missing(self, student: Student, params: Params | None, message: str) -> None:
        self._write(None, student, params, "missing", None, None, None, message)

    def _write(
        self, line: int | None, student: Student, params: Params | None, *verdict: object
    ) -> None:
        cells = [line, student.name, *map((params or {}).get, self._parameters), *verdict]
        cells += [None] * (self._width - len(cells))
        self._writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in cells])


def grades_of(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The header and one student's lines. No cell has a line break, so a line is a row."""
    wanted, rest = inert(name), b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        rows = zip(lines, csv.reader(map(bytes.decode, lines)), strict=True)
        yield b"".join(line + b"\n" for line, row in rows if row[0] == "line" or row[1] == wanted)


def marks(findings: GradeFindings, range_required: bool) -> bytes:
    """A line of CSV for each student. Without a required range, `missing` is left empty."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["name", "account", "mark", *StudentTotals.COUNTS])
    for student in sorted(findings.students.values(), key=lambda each: each.name.casefold()):
        mark = student.verdict if any(findings.students) else findings.verdict
        counts = {name: getattr(student, name) for name in StudentTotals.COUNTS}
        counts["missing"] = student.missing if range_required else None
        writer.writerow([inert(student.name), inert(student.account or ""), mark, *counts.values()])
    return text.getvalue().encode()


def shown_answer(
    answer: WrittenAnswer | None, is_text: bool, counted: bool, most: int = REPLAYABLE_NUMBERS
) -> Answer | None:
    """A rejected answer for a report or a replay, unless it is unreadable or too long."""
    if not is_text:
        return replayable(answer, counted, most)
    fits = isinstance(answer, str) and len(answer) <= most
    return str(answer).encode(errors="replace").decode() if fits else None


def pack_rejected(row: GradedRow, puzzle: Puzzle) -> bytes:
    """One line of JSON. The answer stays text, which costs nothing until someone asks for it."""
    text = json.dumps(row.answer) if isinstance(row.answer, list) else row.answer
    written = {"text": None if isinstance(text, Impossible) else text, "is_text": puzzle.text}
    return json.dumps(row.as_failure() | written).encode()


def is_rejected_row_of(name: str, line: bytes) -> bool:
    """The name stands near the start of a packed row, so a long answer need not be parsed."""
    return f'"name": {json.dumps(name or None)}, "params"'.encode() in line[:10_000]


def unpack_rejected(line: bytes, number: int, counted: bool, most_numbers: int) -> RejectedRow:
    fields = json.loads(line)
    text, is_text = fields.pop("text"), fields.pop("is_text", False)
    return RejectedRow(
        **fields,
        number=number,
        text=text and one_line(text, _SHOWN_CHARACTERS),
        answer=shown_answer(text, is_text, counted, most_numbers),
    )
