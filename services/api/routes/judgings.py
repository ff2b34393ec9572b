"""Upload a solution to be judged, and read its source back."""

from typing import Annotated

from anyio import to_thread
from fastapi import Query
from fastapi.responses import PlainTextResponse
from pydantic import Field

from db.errors import Conflict
from db.queue import files
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.judge.options import JudgeOptions, Terms
from gridproof.judge.submissions import Submission
from gridproof.judge.uploads import as_text, is_small
from gridproof.schemas.resources import Job
from services.api.context import AppContext, PathPuzzle, VisibleJob
from services.api.route import Policy, new_router
from services.api.submitting import FILENAME, Submitting, UploadOptions, file_body

router = new_router("judging")

# One case holds a worker for its whole time limit, and several workers share a machine's memory.
_MOST_SECONDS = 30
_MOST_MEGABYTES = 2048
_SOURCE_BODY = file_body("The source file itself, or a zip archive of several.")


class JudgingOptions(Terms, UploadOptions):
    filename: str = Field(pattern=FILENAME, examples=["solution.py"])
    """It ends in .py, .cpp, .c, .java or .zip."""
    main: str | None = Field(None, pattern=FILENAME)
    """Of several files, the one in which the submission starts."""
    time_limit: float = Field(DEFAULT_LIMITS.seconds, gt=0, le=_MOST_SECONDS)
    """CPU seconds for one input."""
    memory_limit: int = Field(DEFAULT_LIMITS.megabytes, ge=1, le=_MOST_MEGABYTES)
    """Megabytes for one input."""


@router.post("/puzzles/{puzzle}/judgings", status_code=202, openapi_extra=_SOURCE_BODY)
@Policy("judge", max_concurrent=32, body="source")
async def create_judging(
    context: AppContext,
    puzzle: PathPuzzle,
    options: Annotated[JudgingOptions, Query()],
    submission: Submitting,
) -> Job:
    """Queue a solution for judging. Only workers started with `--judge` run it, in a sandbox."""
    fields = options.model_dump(exclude=set(UploadOptions.model_fields))
    upload = await submission.request.body()

    def checked() -> dict[str, object]:
        """What is quick to see is refused now. A worker refuses the rest, and the job fails."""
        asked = JudgeOptions(**fields, **options.range_fields(puzzle, context.settings))
        if is_small(options.filename, upload):
            solution = Submission.of(options.filename, upload, puzzle, options.main)
            asked.require_suits(solution, puzzle)
        return asked.model_dump() | {"main": options.main}

    return await submission.submit_body("judge", puzzle, await to_thread.run_sync(checked), options)


@router.get("/jobs/{id}/source", response_class=PlainTextResponse)
@Policy("judge")
def get_source(context: AppContext, job: VisibleJob) -> str:
    """A judge job's source, always as plain text in UTF-8."""
    if job.kind != "judge":
        raise Conflict(f"Only a judging has a source. This is a {job.kind} job.")
    return as_text(b"".join(files.stream(context.database, job.id, "upload")))
