"""Run the one shard of a grade job: read the upload, grade it, and commit the results."""

import io
import tempfile
import time
from collections.abc import Callable
from typing import IO, Any

from db import files, jobs, shards
from db.database import Database
from db.shards import Claim
from gridproof.errors import InvalidInput
from gridproof.grading import grade_file
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from gridproof.space import Domain

_PROGRESS_SECONDS = 0.5


def run(
    database: Database,
    puzzle: Puzzle,
    claim: Claim,
    checkpoint: Callable[[], None],
    settings: Settings,
) -> None:
    began = reported = time.monotonic()
    request, max_cells = claim.job.request, settings.max_cells
    required = None
    if "R" in request:
        required = Domain.checked(puzzle, request["R"], request["C"], max_cells)

    def on_progress(rows: int) -> None:
        nonlocal reported
        checkpoint()
        if rows > settings.max_upload_rows:
            limit = f"{settings.max_upload_rows:,} rows (GRIDPROOF_MAX_UPLOAD_ROWS)"
            raise InvalidInput(f"The file is past the limit of {limit}.")
        if time.monotonic() - reported >= _PROGRESS_SECONDS:
            share = claim.cost * rows // lines if rows < lines else 0  # JSON may be one long line
            with database.write() as connection:
                shards.confirm(connection, claim)
                jobs.set_progress(connection, claim.job_id, done=rows, cost_done=share)
            reported = time.monotonic()

    with (
        tempfile.TemporaryFile() as upload,
        io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="") as results,
    ):
        lines = 0
        for piece in files.stream(database, claim.job_id, "upload"):
            upload.write(piece)
            lines += piece.count(b"\n")
        upload.seek(0)
        grades = grade_file(
            puzzle,
            upload,
            results,
            required=required,
            counted=request["counted"],
            max_cells=max_cells,
            on_progress=on_progress,
        )
        results.flush()
        extras = {
            "validator_version": puzzle.validator_version,
            "seconds": time.monotonic() - began,
        }
        _commit(database, claim, grades.model_dump(mode="json") | extras, results.buffer)


def _commit(database: Database, claim: Claim, findings: dict[str, Any], results: IO[bytes]) -> None:
    rows = findings["accepted"] + findings["rejected"]
    database.require_room()
    with files.compressed(results) as pieces, database.write() as connection:
        shards.finish(connection, claim)
        files.put(connection, claim.job_id, "results", pieces)
        jobs.set_progress(connection, claim.job_id, total=rows, done=0, cost_done=0)
        jobs.advance(
            connection,
            claim.job_id,
            instances=rows,
            cost=claim.cost,
            since=claim.started_at,
            findings=findings,
            verdict=findings["verdict"],
        )
