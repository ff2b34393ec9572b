"""A grade job has one shard, which grades the upload and stores a verdict for each row."""

import io
import tempfile
import time
from typing import Any

from db import files
from db.errors import Conflict
from db.jobs import JobRow
from gridproof.errors import InvalidInput
from gridproof.findings.findings import Findings
from gridproof.findings.grade_report import GradeReport, grades_in
from gridproof.grading import grade_file
from gridproof.space import Portion
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request

_PROGRESS_SECONDS = 0.5


class GradeRequest(Request):
    """With R and C, every instance of that range is required."""

    counted: bool = False


class Grade(Kind[GradeRequest]):
    request_model = GradeRequest

    def plan(self, order: Order[GradeRequest]) -> list[Portion]:
        assert order.request.upload
        return [Portion(runs=[], instances=0, cost=order.request.upload.size)]

    def run(self, attempt: Attempt[GradeRequest]) -> Outcome:
        request, claim, settings = attempt.request, attempt.claim, attempt.settings
        reported, lines = time.monotonic(), 0

        def on_progress(rows: int) -> None:
            nonlocal reported
            attempt.checkpoint()
            if rows > settings.max_upload_rows:
                limit = f"{settings.max_upload_rows:,} rows (GRIDPROOF_MAX_UPLOAD_ROWS)"
                raise InvalidInput(f"The file is past the limit of {limit}.")
            if time.monotonic() - reported >= _PROGRESS_SECONDS:
                share = claim.cost * rows // lines if rows < lines else 0  # JSON may be one line
                attempt.save(done=rows, cost_done=share)
                reported = time.monotonic()

        with (
            tempfile.TemporaryFile() as upload,
            io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="") as results,
        ):
            for piece in files.stream(attempt.database, claim.job_id, "upload"):
                upload.write(piece)
                lines += piece.count(b"\n")
            findings = grade_file(
                attempt.puzzle,
                upload,
                results,
                required=request.R and request.domain(attempt.puzzle, settings),
                counted=request.counted,
                max_cells=settings.max_cells,
                on_progress=on_progress,
            )
            results.flush()
            pieces = attempt.cleanup.enter_context(files.compressed(results.buffer))
        return Outcome(
            findings,
            store=lambda connection: files.put(connection, claim.job_id, "results", pieces),
            total=findings.accepted + findings.rejected + findings.unproven,
        )

    def report(self, job: JobRow, findings: Findings, common: dict[str, Any]) -> GradeReport:
        if job.state != "succeeded":
            message = f"Job {job.id} is {job.state} and has no grades. {job.error or ''}"
            raise Conflict(message.strip())
        return GradeReport.model_validate(common | grades_in(findings))
