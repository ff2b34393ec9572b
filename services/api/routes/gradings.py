"""Check one answer at once, or grade a file of them as a job."""

import tempfile
from dataclasses import asdict
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field, StrictBool

from db import files, jobs
from db.errors import Conflict
from gridproof.client.resources import Job
from gridproof.engine.checking import check_answer, replayable
from gridproof.errors import InvalidInput
from gridproof.findings.reports import Model
from gridproof.space import check_params
from services.api.context import PathPuzzle, Shared
from services.api.inputs import IdempotencyKey, Input, Sizes
from services.api.routes.jobs import JobId, accepted

router = APIRouter(prefix="/v1", tags=["judging"])

_FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself: CSV, TSV, JSON or JSON Lines, told apart by content.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class CheckRequest(Input):
    params: dict[str, Any] = Field(examples=[{"R": 1, "C": 3}])
    answer: Any = Field(examples=[[0, 1, 2]])
    """A list of integers or of pairs, or text in any common notation."""
    counted: StrictBool = False
    """The text begins with how many numbers follow."""


class CheckReply(Model):
    """The fields of a verdict, and the answer that it is about."""

    valid: bool
    code: str
    step: int | None
    """The index from 0 of the first illegal move. Null if no one move is at fault."""
    message: str
    answer: list[int] | None
    """The numbers as they were read, if they are readable and few and small enough to replay."""


class GradingOptions(Sizes):
    counted: bool = False
    """Each answer begins with how many numbers follow."""


@router.post("/puzzles/{puzzle}/check")
async def check(context: Shared, puzzle: PathPuzzle, body: CheckRequest) -> CheckReply:
    """Replay an answer. Right or wrong, the reply is 200 with a verdict."""
    params = check_params(puzzle, body.params, context.settings.max_cells)

    def judge() -> CheckReply:
        verdict = check_answer(puzzle, params, body.answer, body.counted)
        return CheckReply(**asdict(verdict), answer=replayable(body.answer, body.counted))

    return await to_thread.run_sync(judge, limiter=context.checkers[puzzle.id])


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
    required = options.domain(puzzle, context.settings.max_cells) if options.given else None
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidInput("Send the file as the body (curl --data-binary @FILE), not as a form.")
    with tempfile.TemporaryFile() as upload:
        async for piece in request.stream():
            await to_thread.run_sync(upload.write, piece)
        if not upload.tell():
            raise InvalidInput("The file is empty.")
        submit = context.submitter.grading
        job_id = await to_thread.run_sync(submit, puzzle, upload, required, options.counted, key)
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
