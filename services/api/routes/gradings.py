"""Upload a file of answers to be graded, and read the verdicts on its rows."""

import codecs
import tempfile
from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from db.errors import Conflict
from db.queue import files
from db.queue.jobs import JobRow
from gridproof.engine.checking import REPLAYABLE_NUMBERS
from gridproof.errors import InvalidInput, excerpt
from gridproof.findings.grade import GradeFindings, Refusal, RejectedRow, StudentTotals
from gridproof.grading import grades
from gridproof.grading.preview import Preview, preview
from gridproof.puzzle import Puzzle
from gridproof.reading.choices import Choices, split_columns
from gridproof.reading.columns import ANSWER
from gridproof.reading.text import check_encoding
from gridproof.schemas.resources import Job, JobState, Page
from gridproof.schemas.selection import Selection
from services.api.context import AppContext, Context, PathPuzzle, VisibleJob
from services.api.inputs import Input, Offset, Paged
from services.api.route import Policy, new_router
from services.api.submitting import Submitting, UploadOptions, file_body
from workers.queue.status import findings_of

router = new_router("judging")

#: A page ends early once its answers take this many bytes as they were written.
_PAGE_BYTES = 2**21
_FILE_BODY = file_body("The file itself: CSV, JSON, JSON Lines or a workbook, told by content.")
_CSV_REPLY: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}

_Title = Annotated[str, Field(pattern=r"^[^\x00]{0,1000}$")]


class ReadingOptions(Input):
    column: list[_Title] = Field([], max_length=40)
    """ROLE=HEADING says which column holds a parameter or the `answer`."""
    name_column: list[_Title] = Field([], max_length=40)
    """The heading of a column that names the students, once for each. `none` if there is none."""
    unnamed: Literal["above", "apart"] | None = None
    """A row without a name belongs to the name `above` it, or is graded `apart` as nobody's."""
    encoding: _Title = ""
    """Such as `shift_jis`. It is needed unless the file is UTF-8 or has a byte-order mark."""
    sheet: _Title = ""
    """The sheet to grade, if several in a workbook hold answers."""
    counted: bool = False
    """Each answer begins with how many numbers follow."""

    def choices(self, puzzle: Puzzle) -> Choices:
        columns, roles = split_columns(self.column), (*puzzle.space.names, ANSWER)
        if unknown := [role for role in columns if role not in roles]:
            message = f"A column cannot hold {excerpt(unknown[0])}, only {', '.join(roles)}."
            raise InvalidInput(message, field="column")
        return Choices(
            columns=columns,
            name_columns=tuple(title for title in self.name_column if title.strip()),
            unnamed=self.unnamed,
            encoding=check_encoding(self.encoding) if self.encoding else None,
            sheet=self.sheet or None,
            counted=self.counted,
        )


class GradingOptions(ReadingOptions, UploadOptions):
    pass


class GradingChoices(Choices):
    required: Selection


class CsvQuery(Input):
    excel: bool = False
    """Begin with the byte-order mark without which Excel garbles accents."""


class GradesQuery(CsvQuery):
    name: str | None = None
    """Keep only this student's rows. An empty name stands for the rows without one."""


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
    fields = options.range_fields(puzzle, context.settings) | options.choices(puzzle).model_dump()
    return await submission.submit_body("grade", puzzle, fields, options)


@router.post("/puzzles/{puzzle}/gradings/preview", openapi_extra=_FILE_BODY)
@Policy("submit", max_concurrent=2, body="upload")
async def preview_grading(
    context: AppContext,
    puzzle: PathPuzzle,
    options: Annotated[ReadingOptions, Query()],
    request: Request,
) -> Preview:
    """How a file would be read: its columns, first rows and students. Nothing is stored."""
    choices = options.choices(puzzle)
    with tempfile.TemporaryFile() as upload:
        async for piece in request.stream():
            await to_thread.run_sync(upload.write, piece)
        return await to_thread.run_sync(preview, puzzle, upload, choices, context.settings)


@router.get("/jobs/{id}/results", response_class=StreamingResponse, responses=_CSV_REPLY)
@Policy("read", max_concurrent=32)
def get_results(
    context: AppContext, job: VisibleJob, query: Annotated[GradesQuery, Query()]
) -> Response:
    """A grade job's verdict on each row, as CSV in which no cell can become a formula."""
    _require_grading(job, "succeeded")
    pieces = files.stream(context.database, job.id, grades.GRADES)
    if query.name is not None:
        pieces = grades.grades_of(_student(job, query.name).name, pieces)
    return _csv_file(f"grades-{job.id}.csv", pieces, query)


@router.get("/jobs/{id}/marks", response_class=StreamingResponse, responses=_CSV_REPLY)
@Policy("read", max_concurrent=32)
def get_marks(job: VisibleJob, query: Annotated[CsvQuery, Query()]) -> Response:
    """A grade job's mark for each student, as CSV in which no cell can become a formula."""
    _require_grading(job, "succeeded")
    marks = grades.marks(findings_of(job), bool(Selection(**job.request).as_query()))
    return _csv_file(f"marks-{job.id}.csv", [marks], query)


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


@router.get("/jobs/{id}/choices")
@Policy("read")
def get_choices(job: VisibleJob) -> GradingChoices:
    """What a grade job was sent with, so that a file can be sent in the same way again."""
    _require_grading(job, job.state)
    return GradingChoices(**job.request, required=Selection(**job.request))


def _csv_file(filename: str, pieces: Iterable[bytes], query: CsvQuery) -> Response:
    return StreamingResponse(
        chain([codecs.BOM_UTF8], pieces) if query.excel else pieces,
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{filename}"'},
    )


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
