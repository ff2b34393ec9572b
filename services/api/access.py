"""Who is asking, and what they may do with a job."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from fastapi import Depends, Request

from db.jobs import JobRow
from gridproof.errors import GridproofError
from workers.kinds.table import KINDS

Role: TypeAlias = Literal["read", "submit", "judge", "admin"]


class Forbidden(GridproofError):
    code = "forbidden"


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str | None = None
    """Of a named token. The tokens in the settings have none."""

    def require_control(self, job: JobRow) -> None:
        if not self._owns(job):
            raise Forbidden(f"Only its submitter or an admin may cancel or retry job {job.id}.")

    def require_insight(self, job: JobRow) -> None:
        """GRIDPROOF_READ_TOKEN, which has no name, may read everything."""
        if KINDS[job.kind].is_private and self.name and not self._owns(job):
            raise Forbidden(f"Only its submitter or an admin may see what job {job.id} holds.")

    def _owns(self, job: JobRow) -> bool:
        return self.role == "admin" or (self.name is not None and self.name == job.submitted_by)


async def _caller_of(request: Request) -> Caller:
    caller: Caller = request.scope.get("caller", Caller("admin"))
    return caller


Asker: TypeAlias = Annotated[Caller, Depends(_caller_of)]
