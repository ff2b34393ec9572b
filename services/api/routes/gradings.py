"""Upload a file of answers to be graded, and read the verdicts on its rows."""

import codecs
from itertools import chain
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from db.errors import Conflict
from db.queue import files
from db.queue.jobs import JobRow
from gridproof.engine.checking import REPLAYABLE_NUMBERS
from gridproof.errors import InvalidInput, excerpt
from gridproof.findings.grade_report import GradeFindings, Refusal, RejectedRow, StudentTotals
from gridproof.grading import grades
from gridproof.reading.text import check_encoding
from gridproof.schemas.resources import Job, JobState, Page
from services.api.context import AppContext, Context, PathPuzzle, VisibleJob
from services.api.inputs import Input, Offset, Paged
from services.api.route import Policy, new_router
from services.api.submitting import Submitting, UploadOptions, file_body
from workers.queue.status import findings_of

router = new_router("judging")

#: A page ends early once its answers take this many bytes as they were written.
_PAGE_BYTES = 2**21
_FILE_BODY = file_body("The file itself: CSV, JSON, JSON Lines or a workbook, told by content.")

_Title = Annotated[str, Field(pattern=r"^[^\x00]{0,100}$")]


class GradingOptions(UploadOptions):
    counted: bool = False
    """Each answer begins with how many numbers follow."""
    name_column: list[_Title] = Field([], max_length=10)
    """The title of a column that names the students, once for each. `none` if there is none."""
    encoding: _Title = ""
    """Such as `shift_jis`. It is needed unless the file is UTF-8 or has a byte-order mark."""
    sheet: _Title = ""
    """The sheet to grade, if several in a workbook hold answers."""


class GradesQuery(Input):
    name: str | None = None
    """Keep only this student's rows. An empty name stands for the rows without one."""
    excel: bool = False
    """Begin with the byte-order mark without which Excel garbles accents."""


class RejectionsQuery(Paged):
    limit: int = Field(20, ge=1, le=100)
    cursor: str | None = None
    """The `number` of the first row wanted."""
    name: str | None = None
    """Keep only this student's rows. An empty name stands for the rows without one."""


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
    fields = {
        **options.range_fields(puzzle, context.settings),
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
    context: AppContext, job: VisibleJob, query: Annotated[GradesQuery, Query()]
) -> Response:
    """A grade job's verdict on each row, as CSV in which no cell can become a formula."""
    _require_grading(job, "succeeded")
    pieces = files.stream(context.database, job.id, grades.GRADES)
    if query.name is not None:
        pieces = grades.grades_of(_student(job, query.name).name, pieces)
    return StreamingResponse(
        chain([codecs.BOM_UTF8], pieces) if query.excel else pieces,
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="grades-{job.id}.csv"'},
    )


@router.get("/jobs/{id}/rejections")
@Policy("read", max_concurrent=2)
async def list_rejections(
    context: AppContext, job: VisibleJob, query: Annotated[RejectionsQuery, Query()]
) -> Rejections:
    """A grade job's rejected rows with their answers, in the order of the file."""
    _require_grading(job, "succeeded")
    # Reading a long answer takes as much memory as checking one, so it waits in the same line.
    return await to_thread.run_sync(
        _page, context, job, query, limiter=context.checkers[job.puzzle]
    )


@router.get("/jobs/{id}/refusal")
@Policy("read")
def get_refusal(context: AppContext, job: VisibleJob) -> Refusal:
    """Why a failed grade job has no grades, and what to choose when sending the file again."""
    _require_grading(job, "failed")
    stored = b"".join(files.stream(context.database, job.id, grades.REFUSAL))
    # A job that was retried may since have failed for another reason.
    if stored and job.error_code == InvalidInput.code:
        return Refusal.model_validate_json(stored)
    return Refusal(message=job.error or "")


def _require_grading(job: JobRow, state: JobState) -> None:
    if (job.kind, job.state) != ("grade", state):
        raise Conflict(
            f"This is only for a grading that {state}, not a {job.state} {job.kind} job."
        )


def _student(job: JobRow, name: str) -> StudentTotals:
    findings: GradeFindings = findings_of(job)
    if name in findings.students:
        return findings.students[name]
    raise InvalidInput(f"The report has no student {excerpt(name)}.", field="name")


def _page(context: Context, job: JobRow, query: RejectionsQuery) -> Rejections:
    (start,), name = query.position(Offset) or (0,), query.name
    total = (findings_of(job) if name is None else _student(job, name)).rejected
    # A row that is asked for alone comes with its numbers even if they fill the largest grid.
    most = 2 * context.settings.max_cells if query.limit == 1 else REPLAYABLE_NUMBERS
    items: list[RejectedRow] = []
    room, counted = _PAGE_BYTES, job.request.get("counted", False)
    lines = files.lines(context.database, job.id, grades.REJECTIONS, start)
    for number, line in enumerate(lines, start):
        if name is None or grades.is_rejected_row_of(name, line):
            if len(items) == query.limit or room < 0:
                return Rejections(total=total, items=items, next_cursor=str(number))
            items.append(grades.unpack_rejected(line, number, counted, most))
            room -= len(line)
    return Rejections(total=total, items=items, next_cursor=None)
