"""What the routes that make jobs share."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Annotated, TypeAlias

from anyio import to_thread
from fastapi import Depends, Path, Request, Response
from pydantic import Field

from db.queue.jobs import JobOptions
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.schemas.labels import check_labels, parse_labels
from gridproof.schemas.resources import Job
from services.api.access import Asker
from services.api.context import Context, Shared
from services.api.inputs import IdempotencyKey, Sizes

JobId: TypeAlias = Annotated[str, Path(alias="id")]
FILENAME = r"^[^\x00-\x1f\x7f]{1,200}$"


class UploadOptions(Sizes):
    filename: str | None = Field(None, pattern=FILENAME)
    label: list[str] = []  # noqa: RUF012
    """KEY=VALUE, once for each label."""


@dataclass
class Submission:
    """One request's way to make a job."""

    context: Shared
    caller: Asker
    request: Request
    response: Response
    key: IdempotencyKey = None

    def submit(
        self,
        kind: str,
        puzzle: Puzzle,
        fields: Mapping[str, object],
        labels: Mapping[str, str],
        upload: IO[bytes] | None = None,
    ) -> Job:
        options = JobOptions(self.key, check_labels(labels), self.caller.name)
        job_id = self.context.submitter.submit(kind, puzzle, fields, options, upload)
        return accepted(self.context, job_id, self.response)

    async def submit_body(
        self, kind: str, puzzle: Puzzle, fields: Mapping[str, object], options: UploadOptions
    ) -> Job:
        """Store the request's body with the job, as its upload."""
        labels, fields = parse_labels(options.label), {**fields, "filename": options.filename}
        if self.request.headers.get("content-type", "").startswith("multipart/"):
            raise InvalidInput(
                "Send the file as the body (curl --data-binary @FILE), not as a form."
            )
        with tempfile.TemporaryFile() as upload:
            async for piece in self.request.stream():
                await to_thread.run_sync(upload.write, piece)
            if not upload.tell():
                raise InvalidInput("The file is empty.")
            return await to_thread.run_sync(self.submit, kind, puzzle, fields, labels, upload)


Submitting: TypeAlias = Annotated[Submission, Depends()]


def accepted(context: Context, job_id: str, response: Response) -> Job:
    context.scheduler.wake()
    response.headers["Location"] = f"/v1/jobs/{job_id}"
    return context.jobs.get(job_id)
