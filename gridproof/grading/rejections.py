"""How a rejected row is stored with its answer, and how it is shown again."""

import json
from dataclasses import asdict

from gridproof.engine.checking import replayable
from gridproof.findings.grade_report import RejectedRow
from gridproof.findings.untyped import Findings
from gridproof.grading.gradebook import GradedRow
from gridproof.reading.rows import one_line

_SHOWN_CHARACTERS = 1000


def pack(row: GradedRow) -> bytes:
    """One line of JSON. The answer stays text, which costs nothing until someone asks for it."""
    verdict = row.verdict
    whose = {"line": row.line, "name": row.student.name or None, "params": row.params}
    why = {"code": verdict.code, "step": verdict.step, "message": verdict.message}
    first_illegal = verdict.first_illegal and asdict(verdict.first_illegal)
    return json.dumps(whose | why | {"first_illegal": first_illegal, "text": row.answer}).encode()


def unpack(line: bytes, number: int, counted: bool, most_numbers: int) -> RejectedRow:
    fields = json.loads(line)
    text = fields.pop("text")
    return RejectedRow(
        **fields,
        number=number,
        text=text and one_line(text, _SHOWN_CHARACTERS),
        answer=replayable(text, counted, most_numbers),
    )


def were_kept(findings: Findings) -> bool:
    """Release 1.0.0 kept no rejected rows, and did not count solved instances either."""
    return "solved" in findings.details


def among_failures(findings: Findings) -> list[RejectedRow]:
    """The rejected rows that a report lists, in the order of the file."""
    failures = sorted(findings.listed("failures"), key=lambda failure: failure["line"])
    return [RejectedRow(**failure, number=n, text=None) for n, failure in enumerate(failures)]
