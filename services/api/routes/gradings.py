"""Upload a file of answers to be graded, and read the verdicts on its rows."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from db.errors import Conflict
from db.queue import files, jobs
from db.queue.jobs import JobRow
from gridproof.engine.checking import REPLAYABLE_NUMBERS
from gridproof.findings.grade_report import RejectedRow
from gridproof.grading import rejections
from gridproof.reading.text import check_encoding
from gridproof.schemas.resources import Job, Page
from services.api.auth import Caller, CurrentCaller
from services.api.context import AppContext, Context, PathPuzzle
from services.api.inputs import Input, JobId, Offset, Paged
from services.api.route import Policy, new_router
from services.api.submitting import Submitting, UploadOptions
from workers.queue.reporting import findings_of

router = new_router("judging")

#: A page ends early once its answers take this many bytes as they were written.
_PAGE_BYTES = 2**21
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself: CSV, JSON, JSON Lines or a workbook, told by content.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

_Title = Annotated[str, Field(pattern=r"^[^\x00]{0,100}$")]


class GradingOptions(UploadOptions):
    counted: bool = False
    """Each answer begins with how many numbers follow."""
    name_column: list[_Title] = Field([], max_length=10)
    """The title of a column that names the students, once for each. `none` if there is none."""
    encoding: _Title = ""
    """Such as `shift_jis`. Left out: UTF-8, UTF-16, UTF-32 or Windows-1252."""
    sheet: _Title = ""
    """The sheet to grade, if several in a workbook hold answers."""


class ResultsQuery(Input):
    excel: bool = False
    """Begin with the byte-order mark without which Excel garbles accents."""


class RejectionsQuery(Paged):
    limit: int = Field(20, ge=1, le=100)
    cursor: str | None = None
    """The `number` of the first row wanted."""


class Rejections(Page[RejectedRow]):
    total: int


@router.post("/puzzles/{puzzle}/gradings", status_code=202, openapi_extra=_FILE_BODY)
@Policy("submit", max_concurrent=32, body="upload")
async def create_grading(
    context: AppContext,
    puzzle: PathPuzzle,
    options: Annotated[GradingOptions, Query()],
    submission: Submitting,
) -> Job:
    """Queue a file of answers for grading. With a range, every instance in it is required."""
    required = options.range_fields(puzzle, context.settings)
    fields = {
        **required,
        "counted": options.counted,
        "name_columns": [title for title in options.name_column if title.strip()],
        "encoding": check_encoding(options.encoding) if options.encoding else None,
        "sheet": options.sheet or None,
    }
    return await submission.submit_body("grade", puzzle, fields, options)


@router.get(
    "/jobs/{id}/results",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}, "description": "A verdict for each row."}},
)
@Policy("read", max_concurrent=32)
def get_results(
    context: AppContext,
    caller: CurrentCaller,
    job_id: JobId,
    query: Annotated[ResultsQuery, Query()],
) -> Response:
    """A grade job's results, as CSV in which no cell can become a formula."""
    job = _finished_grading(context, caller, job_id)
    pieces = files.stream(context.database, job.id, "results")
    return StreamingResponse(
        chain([codecs.BOM_UTF8], pieces) if query.excel else pieces,
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="grades-{job.id}.csv"'},
    )


@router.get("/jobs/{id}/rejections")
@Policy("read", max_concurrent=2)
async def list_rejections(
    context: AppContext,
    caller: CurrentCaller,
    job_id: JobId,
    query: Annotated[RejectionsQuery, Query()],
) -> Rejections:
    """A grade job's rejected rows with their answers, in the order of the file."""
    job = await to_thread.run_sync(_finished_grading, context, caller, job_id)
    # Reading a long answer takes as much memory as checking one, so it waits in the same line.
    return await to_thread.run_sync(
        _page, context, job, query, limiter=context.checkers[job.puzzle]
    )


def _page(context: Context, job: JobRow, query: RejectionsQuery) -> Rejections:
    findings, (start,) = findings_of(job), query.position(Offset) or (0,)
    if rejections.were_kept(findings):
        total, items = findings.rejected, list(_stored_rows(context, job, start, query.limit))
    else:
        listed = rejections.among_failures(findings)
        total, items = len(listed), listed[start : start + query.limit]
    end = start + len(items)
    return Rejections(total=total, items=items, next_cursor=str(end) if end < total else None)


def _finished_grading(context: Context, caller: Caller, job_id: str) -> JobRow:
    with context.database.read() as connection:
        job = jobs.get(connection, job_id, findings=True)
    caller.require_view(job)
    if (job.kind, job.state) != ("grade", "succeeded"):
        raise Conflict(f"Only a finished grading has results. This {job.kind} job is {job.state}.")
    return job


def _stored_rows(context: Context, job: JobRow, start: int, limit: int) -> Iterator[RejectedRow]:
    """A row that is asked for alone comes with its numbers even if they fill the largest grid."""
    most = 2 * context.settings.max_cells if limit == 1 else REPLAYABLE_NUMBERS
    lines, room = files.lines(context.database, job.id, files.REJECTIONS, start), _PAGE_BYTES
    for number, line in zip(range(start, start + limit), lines, strict=False):
        yield rejections.unpack(line, number, job.request.get("counted", False), most)
        if (room := room - len(line)) < 0:
            return
