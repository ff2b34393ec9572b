"""A grade job has one shard, which grades the upload and stores a verdict for each row."""

import io
import tempfile
from typing import Any

from sqlalchemy import Connection

from db.errors import Conflict
from db.queue import files
from db.queue.jobs import JobRow, Shard
from gridproof.findings.grade_report import GradeReport, grades_in
from gridproof.findings.untyped import Findings
from gridproof.grading import Options, grade_file
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request
from workers.kinds.grade.journal import Journal


class GradeRequest(Request):
    """With R and C, every instance of that range is required."""

    counted: bool = False
    name_columns: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None


class Grade(Kind[GradeRequest]):
    request_model = GradeRequest
    is_private = True

    def plan(self, order: Order[GradeRequest]) -> list[Shard]:
        assert order.request.upload
        return [Shard(work=None, instances=0, cost=order.request.upload.size)]

    def run(self, attempt: Attempt[GradeRequest]) -> Outcome:
        request, job_id, journal = attempt.request, attempt.claim.job_id, Journal(attempt)
        options = Options(
            required=request.R and request.domain(attempt.puzzle, attempt.settings),
            counted=request.counted,
            name_columns=request.name_columns,
            encoding=request.encoding,
            sheet=request.sheet,
            max_cells=attempt.settings.max_cells,
        )
        with (
            tempfile.TemporaryFile() as upload,
            io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="") as results,
        ):
            upload.writelines(files.stream(attempt.database, job_id, "upload"))
            findings = grade_file(attempt.puzzle, upload, results, options, journal)
            results.flush()
            pieces = attempt.cleanup.enter_context(files.compressed(results.buffer))

        def store(connection: Connection) -> None:
            journal.finish(connection)
            files.put(connection, job_id, "results", pieces)

        rows = findings.accepted + findings.rejected + findings.unproven
        return Outcome(findings, store, total=rows)

    def report(self, job: JobRow, findings: Findings, common: dict[str, Any]) -> GradeReport:
        if job.state != "succeeded":
            message = f"Job {job.id} is {job.state} and has no grades. {job.error or ''}"
            raise Conflict(message.strip())
        asked = {"filename": job.request.get("filename"), "range_required": "R" in job.request}
        return GradeReport.model_validate(common | grades_in(findings) | asked)
