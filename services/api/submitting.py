"""From a request to a job: what the routes that make jobs share."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Annotated, Any, Literal, TypeAlias

from anyio import to_thread
from fastapi import Depends, Request, Response
from pydantic import Field, StrictBool

from db.queue.jobs import JobOptions
from gridproof import registry
from gridproof.domain import MAX_SAMPLE
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.schemas.labels import MAX_LABELS, check_labels, parse_labels
from gridproof.schemas.resources import Job
from gridproof.schemas.selection import Range, Selection
from gridproof.settings.model import Settings
from services.api.context import AppContext, Context, CurrentCaller
from services.api.inputs import IdempotencyKey, Input, RangeQuery

FILENAME = r"^[^\x00-\x1f\x7f]{1,200}$"
_ONLY_FOR = {"force": "solve", "damaged": "solve", "stored": "audit"}


class JobRequest(Selection, Input):
    puzzle: str = Field(examples=list(registry.BUILTIN))
    where: dict[str, Range] = Field({}, examples=[{"R": [1, 5], "C": 3}])
    """Bounds by parameter. One that is left out has its standard range."""
    kind: Literal["solve", "audit"] = "solve"
    force: StrictBool = False
    """Solve everything again, instead of only what is missing or stale."""
    stored: StrictBool = False
    """Audit exactly what is stored, of any size, instead of a range."""
    damaged: StrictBool = False
    """Solve exactly what is known to be damaged, instead of a range."""
    instance: dict[str, Any] | None = Field(None, examples=[None])
    """Cover this instance instead of a range, ahead of all sweeps. Its block is solved whole."""
    labels: dict[str, str] = Field({}, max_length=MAX_LABELS, examples=[{"build": "41"}])

    def fields(self, puzzle: Puzzle, settings: Settings) -> dict[str, object]:
        """The request as the job's kind takes it."""
        for name, kind in _ONLY_FOR.items():
            if getattr(self, name) and self.kind != kind:
                raise InvalidInput(f"{name} applies to {kind} jobs only.", field=name)
        scopes = [name for name in ("stored", "damaged", "instance") if getattr(self, name)]
        has_range = bool(self.as_query())
        if len(scopes) + has_range > 1:
            message = "Give only one of stored, damaged, instance, and a range or its sample."
            raise InvalidInput(message, field=scopes[0])
        flags: dict[str, object] = self.model_dump(include=set(_ONLY_FOR))
        if self.instance is not None:
            return flags | {"instance": puzzle.space.check(self.instance, settings.max_cells)}
        return flags | self.model_dump(include=set(Selection.model_fields))


class UploadOptions(RangeQuery):
    sample: int | None = Field(None, ge=1, le=MAX_SAMPLE)
    """Cover at most so many instances. A range too large to exhaust is sampled anyway."""
    seed: int | None = None
    """Another seed draws another sample."""
    all: bool = False
    """Never sample: try every instance, or refuse and name the limit."""
    filename: str | None = Field(None, pattern=FILENAME)
    label: list[str] = []  # noqa: RUF012
    """KEY=VALUE, once for each label."""

    def range_fields(self, puzzle: Puzzle, settings: Settings) -> dict[str, Any]:
        """The fields of a `Selection`, or none if the query selects nothing."""
        selection = self.selection.model_copy(
            update=self.model_dump(include={"sample", "seed", "all"})
        )
        is_given = selection.as_query()
        return Selection.fields_of(selection.domain(puzzle, settings)) if is_given else {}


def file_body(description: str) -> dict[str, Any]:
    """How /docs shows the body that `submit_body` reads."""
    content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {"requestBody": {"required": True, "description": description, "content": content}}


@dataclass
class Intake:
    """One request's way to make a job."""

    context: AppContext
    caller: CurrentCaller
    request: Request
    response: Response
    key: IdempotencyKey = None

    async def submit(
        self,
        kind: str,
        puzzle: Puzzle,
        fields: Mapping[str, object],
        labels: Mapping[str, str],
        upload: IO[bytes] | None = None,
    ) -> Job:
        options = JobOptions(self.key, check_labels(labels), self.caller.name)

        def store() -> Job:
            job_id = self.context.submitter.submit(kind, puzzle, fields, options, upload)
            return accepted(self.context, job_id, self.response)

        return await to_thread.run_sync(store, limiter=self.context.planners[puzzle.id])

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
            return await self.submit(kind, puzzle, fields, labels, upload)


Submitting: TypeAlias = Annotated[Intake, Depends()]


def accepted(context: Context, job_id: str, response: Response) -> Job:
    context.scheduler.wake()
    response.headers["Location"] = f"/v1/jobs/{job_id}"
    return context.jobs.get(job_id)
