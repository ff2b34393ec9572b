"""A grade job has one shard, which grades the upload and stores a verdict for each row."""

import io
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection

import gridproof
from db.errors import Conflict
from db.queue import files
from db.queue.jobs import JobRow, Shard
from gridproof.errors import InvalidInput
from gridproof.findings.grade import GradeFindings, GradeReport, Refusal
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.grader import grade_file
from gridproof.grading.grades import GRADES, REFUSAL, REJECTIONS, GradedRow, pack_rejected
from gridproof.reading.choices import ChoiceNeeded, Choices
from gridproof.verdict import Verdict
from workers.kinds.base import Attempt, Kind, Order, Product, Request

SAVE_SECONDS = 0.5
#: A page of rejected rows is read from pieces of about this size.
_PIECE_BYTES = 2**20


class GradeRequest(Request, Choices):
    """With any bounds or a sample, every student must answer each of the selected instances."""

    sampled: bool = False

    @property
    def range_required(self) -> bool:
        return bool(self.as_query())


class Grade(Kind[GradeRequest, GradeFindings]):
    request_model = GradeRequest
    findings_model = GradeFindings
    is_private = True

    def is_quick_to_plan(self, order: Order[GradeRequest]) -> bool:
        request = order.request
        return not request.range_required or request.domain(order.puzzle, order.settings).is_quick

    def prepare(self, order: Order[GradeRequest]) -> GradeRequest:
        """A range that can be neither exhausted nor sampled is refused before the file is read."""
        if not order.request.range_required:
            return order.request
        domain = order.request.domain(order.puzzle, order.settings)
        if not (domain.sampled or domain.instances):
            raise InvalidInput(f"{order.puzzle.id} has no instance in this range.", field="where")
        return order.request.model_copy(update={"sampled": domain.sampled})

    def plan(self, order: Order[GradeRequest]) -> list[Shard]:
        assert order.request.upload
        return [Shard(work=None, instances=0, cost=order.request.upload.size)]

    def run(self, attempt: Attempt[GradeRequest]) -> Product[GradeFindings]:
        job_id = attempt.claim.job_id
        request, puzzle, settings = attempt.request, attempt.puzzle, attempt.settings
        required = request.domain(puzzle, settings) if request.range_required else None
        with (
            tempfile.TemporaryFile() as upload,
            io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="") as grades,
        ):
            upload.writelines(files.stream(attempt.database, job_id, "upload"))
            file = AnswerFile(puzzle, upload, request, settings, attempt.checkpoint)
            journal = _Journal(attempt, file)
            try:
                findings = grade_file(file, required, grades, journal.earlier(), journal.add)
            except ChoiceNeeded as choice:
                journal.save_refusal(choice)
                raise
            grades.flush()
            pieces = attempt.cleanup.enter_context(files.compressed(grades.buffer))

        def store(connection: Connection) -> None:
            journal.finish(connection)
            files.put(connection, job_id, GRADES, pieces)

        rows = findings.accepted + findings.rejected + findings.unproven
        return Product(findings, store, total=rows)

    def merge(
        self, order: Order[GradeRequest], findings: GradeFindings, more: GradeFindings
    ) -> None:
        """What the only shard found is all that the job finds."""
        vars(findings).update(vars(more))

    def report(self, job: JobRow, findings: GradeFindings, common: dict[str, Any]) -> GradeReport:
        if job.state != "succeeded":
            message = f"Job {job.id} is {job.state} and has no grades. {job.error or ''}"
            raise Conflict(message.strip())
        request = GradeRequest(**job.request)
        return GradeReport(
            **common, filename=request.filename, range_required=request.range_required
        )


class _Journal:
    """Saves the verdicts as they come, so that another attempt need not judge those rows again.

    The rejected rows are saved in the same transactions, and stay when the job is done.
    """

    def __init__(self, attempt: Attempt[GradeRequest], file: AnswerFile) -> None:
        self._attempt, self._job_id, self._file = attempt, attempt.claim.job_id, file
        # Verdicts are only taken over from an attempt that would have judged alike.
        puzzle, max_cells = attempt.puzzle, attempt.settings.max_cells
        judge = gridproof.__version__, puzzle.solver_version, puzzle.validator_version, max_cells
        self._verdicts = f"verdicts {judge}"
        self._rows = self._rejected = self._saved_rows = 0
        self._unsaved: dict[str, bytearray] = defaultdict(bytearray)  # by the file's name
        self._saved_at = time.monotonic()
        self._json = TypeAdapter(Verdict)

    def earlier(self) -> Iterator[Verdict]:
        for line in files.lines(self._attempt.database, self._job_id, self._verdicts, 0):
            self._saved_rows += 1
            yield self._json.validate_json(line)

    def add(self, row: GradedRow) -> None:
        self._rows += 1
        self._rejected += row.result == "rejected"
        if self._rows <= self._saved_rows:
            return
        self._unsaved[self._verdicts] += self._json.dump_json(row.verdict) + b"\n"
        if row.result == "rejected":
            self._unsaved[REJECTIONS] += pack_rejected(row, self._attempt.puzzle) + b"\n"
        is_due = time.monotonic() - self._saved_at >= SAVE_SECONDS
        if is_due or len(self._unsaved[REJECTIONS]) >= _PIECE_BYTES:
            self._attempt.database.require_room()
            cost_done = int(self._attempt.claim.shard.cost * self._file.fraction_read())
            self._attempt.save(self._store, done=self._rows, cost_done=cost_done)
            self._saved_at = time.monotonic()

    def finish(self, connection: Connection) -> None:
        """Complete the rejected rows and drop the verdicts, as part of the job's commit."""
        self._store(connection)
        files.remove_others(connection, self._job_id, keep=("upload", REJECTIONS))

    def save_refusal(self, choice: ChoiceNeeded) -> None:
        """A job's error is only a sentence, so the options are kept beside the upload."""
        refusal = Refusal.of(choice).model_dump_json()

        def store(connection: Connection) -> None:
            files.remove_others(connection, self._job_id, keep=("upload",))
            files.put_lines(connection, self._job_id, REFUSAL, 0, refusal.encode())

        self._attempt.save(store, done=0, cost_done=0)

    def _store(self, connection: Connection) -> None:
        """Each piece of a file is numbered by the line with which it begins."""
        if not self._saved_rows:
            files.remove_others(connection, self._job_id, keep=("upload",))
        for name, count in (self._verdicts, self._rows), (REJECTIONS, self._rejected):
            if lines := bytes(self._unsaved.pop(name, b"")):
                files.put_lines(connection, self._job_id, name, count - lines.count(b"\n"), lines)
        self._saved_rows = self._rows
