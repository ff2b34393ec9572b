"""Save a grading's verdicts as it goes, so that another attempt need not judge those rows again.

The rejected rows are saved in the same transactions, and stay for `GET …/rejections`.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import Connection

import gridproof
from db.queue import files
from gridproof.errors import InvalidInput
from gridproof.grading import GradedRow, Progress
from gridproof.grading.rejections import pack
from gridproof.grading.results import result_of
from gridproof.verdict import Verdict
from workers.kinds.base import Attempt

SAVE_SECONDS = 0.5
#: A page of rejected rows is read from pieces of about this size.
_PIECE_BYTES = 2**20


@dataclass
class _Lines:
    """A stored file that grows. Each piece is numbered by the line with which it begins."""

    name: str
    count: int = 0
    saved: int = 0
    unsaved: bytearray = field(default_factory=bytearray)

    def add(self, line: bytes) -> None:
        self.unsaved += line + b"\n"
        self.count += 1

    def pass_over_saved_line(self) -> None:
        self.count = self.saved = self.count + 1


class Journal(Progress):
    def __init__(self, attempt: Attempt[Any]) -> None:
        self._attempt, self._job_id = attempt, attempt.claim.job_id
        # Verdicts are only taken over from an attempt that would have judged alike.
        judge = gridproof.__version__, attempt.settings.max_cells
        self._verdicts, self._rejections = _Lines(f"verdicts {judge}"), _Lines(files.REJECTIONS)
        self._recalled, self._saved_at = 0, time.monotonic()

    def earlier_verdicts(self) -> Iterator[Verdict]:
        read = TypeAdapter(Verdict).validate_json
        for piece in files.stream(self._attempt.database, self._job_id, self._verdicts.name):
            for line in piece.splitlines():
                self._recalled += 1
                yield read(line)

    def checkpoint(self) -> None:
        self._attempt.checkpoint()

    def graded(self, row: GradedRow, fraction: Callable[[], float]) -> None:
        is_rejected = result_of(row.verdict) == "rejected"
        if self._verdicts.count == (most := self._attempt.settings.max_upload_rows):
            limit = f"{most:,} rows (GRIDPROOF_MAX_UPLOAD_ROWS)"
            raise InvalidInput(f"The file is past the limit of {limit}.")
        if self._verdicts.count < self._recalled:
            self._verdicts.pass_over_saved_line()
            if is_rejected:
                self._rejections.pass_over_saved_line()
            return
        self._verdicts.add(orjson.dumps(row.verdict))
        if is_rejected:
            self._rejections.add(pack(row))
        is_due = time.monotonic() - self._saved_at >= SAVE_SECONDS
        if is_due or len(self._rejections.unsaved) >= _PIECE_BYTES:
            self._save(fraction())

    def finish(self, connection: Connection) -> None:
        """Complete the rejected rows and drop the verdicts, as part of the job's commit."""
        self._store(connection)
        files.remove_others(connection, self._job_id, keep=("upload", files.REJECTIONS))

    def _save(self, fraction: float) -> None:
        self._attempt.database.require_room()
        cost_done = int(self._attempt.claim.shard.cost * fraction)
        self._attempt.save(self._store, done=self._verdicts.count, cost_done=cost_done)
        self._saved_at = time.monotonic()

    def _store(self, connection: Connection) -> None:
        if not self._verdicts.saved:
            files.remove_others(connection, self._job_id, keep=("upload",))
        for lines in (self._verdicts, self._rejections):
            if data := bytes(lines.unsaved):
                files.put_lines(connection, self._job_id, lines.name, lines.saved, data)
                lines.saved, lines.unsaved = lines.count, bytearray()
