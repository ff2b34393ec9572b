"""Who is asking, and what they may do with a job."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias, get_args

from fastapi import Depends, Request

from db.queue.jobs import JobRow
from gridproof.errors import GridproofError
from gridproof.schemas.resources import Job
from gridproof.schemas.roles import Role
from workers.kinds.table import KINDS

HIDDEN_ERROR = "Only the job's submitter or an admin may see the cause."

_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}


class Unauthorized(GridproofError):
    code = "unauthorized"

    def __init__(self) -> None:
        super().__init__("This server needs a valid bearer token.")


class Forbidden(GridproofError):
    code = "forbidden"


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str | None = None
    """Of a named token. The tokens in the settings have none."""

    def require(self, role: Role) -> None:
        if _RANKS[self.role] >= _RANKS[role]:
            return
        if self.name is None:
            raise Forbidden("This token may only read. Use the one in GRIDPROOF_TOKEN.")
        raise Forbidden(f"This needs the role {role}, and the token {self.name} has {self.role}.")

    def require_control(self, job: JobRow) -> None:
        if not self._owns(job):
            raise Forbidden(f"Only its submitter or an admin may cancel or retry job {job.id}.")

    def require_insight(self, job: JobRow) -> None:
        if not self.has_insight(job):
            raise Forbidden(f"Only its submitter or an admin may see what job {job.id} holds.")

    def has_insight(self, job: JobRow | Job) -> bool:
        """GRIDPROOF_READ_TOKEN, which has no name, keeps its right to read every grading."""
        is_exempt = self.name is None and job.kind == "grade"
        return is_exempt or self._owns(job) or not KINDS[job.kind].is_private

    def view(self, job: Job) -> Job:
        """The job as this caller may see it. An upload's error can quote the names in it."""
        if job.error is None or self.has_insight(job):
            return job
        return job.model_copy(update={"error": HIDDEN_ERROR})

    def _owns(self, job: JobRow | Job) -> bool:
        return self.role == "admin" or (self.name is not None and self.name == job.submitted_by)


async def _caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


Asker: TypeAlias = Annotated[Caller, Depends(_caller_of)]
