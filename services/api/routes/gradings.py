"""Upload a file of answers to be graded, and download the results."""

import tempfile
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from db import files, jobs
from db.errors import Conflict
from gridproof.client.resources import Job
from gridproof.errors import InvalidInput
from services.api.context import PathPuzzle, Shared
from services.api.inputs import IdempotencyKey, Sizes
from services.api.routes.jobs import JobId, accepted

router = APIRouter(prefix="/v1", tags=["judging"])

_FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself: CSV, TSV, JSON or JSON Lines, told apart by content.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class GradingOptions(Sizes):
    counted: bool = False
    """Each answer begins with how many numbers follow."""


@router.post("/puzzles/{puzzle}/gradings", status_code=202, openapi_extra=_FILE_BODY)
async def create_grading(
    context: Shared,
    puzzle: PathPuzzle,
    options: Annotated[GradingOptions, Query()],
    request: Request,
    response: Response,
    key: IdempotencyKey = None,
) -> Job:
    """Queue a file of answers for grading. With R or C, every instance in range is required."""
    required = options.domain(puzzle, context.settings.max_cells).bounds if options.given else {}
    fields = {"counted": options.counted, **required}
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidInput("Send the file as the body (curl --data-binary @FILE), not as a form.")
    with tempfile.TemporaryFile() as upload:
        async for piece in request.stream():
            await to_thread.run_sync(upload.write, piece)
        if not upload.tell():
            raise InvalidInput("The file is empty.")
        submit = partial(context.submitter.submit, "grade", puzzle, fields, key=key, upload=upload)
        job_id = await to_thread.run_sync(submit)
    return await to_thread.run_sync(accepted, context, job_id, response)


@router.get(
    "/jobs/{id}/results",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}, "description": "A verdict for each row."}},
)
def get_results(context: Shared, job_id: JobId) -> Response:
    """A grade job's results, as CSV in which no cell can become a formula."""
    with context.database.read() as connection:
        job = jobs.get(connection, job_id)
    if (job.kind, job.state) != ("grade", "succeeded"):
        raise Conflict(f"Only a finished grading has results. This {job.kind} job is {job.state}.")
    return StreamingResponse(
        files.stream(context.database, job.id, "results"),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="grades-{job.id}.csv"'},
    )
