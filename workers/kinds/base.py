"""What a kind of job is. The queue runs any kind through this interface alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection

from db.connection.database import Database
from db.queue import jobs, shards
from db.queue.jobs import JobRow, Shard
from db.queue.shards import Claim
from gridproof.findings.findings import Findings
from gridproof.findings.reports import Model
from gridproof.puzzle import Puzzle
from gridproof.schemas.selection import Selection
from gridproof.settings.model import Settings
from gridproof.space import Portion, Run
from workers.kinds.queues import Queue, queue_for

#: The only shard of a job that a worker has yet to plan.
UNPLANNED = Shard("unplanned", 0, 0)


class Upload(Model):
    size: int
    digest: str
    """Tells a repeated upload from another one under the same idempotency key."""


class Request(Selection):
    """What a job was asked to do. It is stored with the job, so a new field needs a default."""

    filename: str | None = None
    upload: Upload | None = None
    """The file that came with the request. `db.queue.files` has it under the name "upload"."""


Asked = TypeVar("Asked", bound=Request)
Found = TypeVar("Found", bound=Findings)


@dataclass(frozen=True)
class Order(Generic[Asked]):
    """A request, with all that a kind needs to act on it."""

    request: Asked
    puzzle: Puzzle
    database: Database
    settings: Settings


@dataclass(frozen=True)
class Attempt(Order[Asked]):
    """One worker's try at one shard of an order."""

    claim: Claim
    checkpoint: Callable[[], None]
    """Call this between pieces of work. It raises if there is no point in going on."""
    cleanup: ExitStack
    """Closed after the commit, so that `Product.store` can still use what was opened here."""

    @property
    def portion(self) -> Portion:
        """What the shard covers, if it was planned by `shards_for`."""
        work, instances, cost = self.claim.shard
        return Portion(list(map(Run.from_json, work)), instances, cost)

    def split(self, covered: int) -> tuple[Shard, Shard] | None:
        """The shard's first so many instances and its rest, or None if nothing is left."""
        if covered >= self.claim.shard.instances:
            return None
        done, rest = shards_for(self.portion.split(covered))
        return done, rest

    def save(self, store: Callable[[Connection], None] | None = None, **progress: int) -> None:
        """Show `done` and `cost_done` so far, and store what a later attempt can resume from.

        Only storing something counts as progress, after which earlier failures no longer count.
        """
        with self.database.write() as connection:
            shards.confirm(connection, self.claim, progressed=store is not None)
            if store:
                store(connection)
            jobs.set_progress(connection, self.claim.job_id, **progress)


@dataclass(frozen=True)
class Product(Generic[Found]):
    """What a shard produced. All of it is committed together, or none if the lease is lost."""

    findings: Found
    store: Callable[[Connection], None] | None = None
    total: int | None = None
    """The job's size, for a job of one shard that only learns it by running."""
    split: Sequence[Shard] | None = None
    """If only part of the shard was done: that part, then the rest, which is queued or skipped."""
    skip_later: bool = False
    """What comes after this no longer matters, so the job ends with the shards before it."""


class Kind(ABC, Generic[Asked, Found]):
    request_model: type[Asked]
    findings_model: type[Found]
    is_private: ClassVar[bool] = False
    """Whether only its submitter and admins may see what a job holds and finds."""

    def queue(self, puzzle_id: str) -> Queue:
        return queue_for(puzzle_id)

    def accept(self, order: Order[Asked]) -> Asked:
        """Check the request and fill in its defaults. Someone waits for this, so it is quick."""
        return order.request

    def is_quick_to_plan(self, order: Order[Asked]) -> bool:
        """If not, the job is stored without a plan, and a worker runs `prepare` and `plan`."""
        return True

    def prepare(self, order: Order[Asked]) -> Asked:
        """The request with what takes counting or sampling to work out, such as its `scope`."""
        return order.request

    def is_urgent(self, request: Asked) -> bool:
        """Whether someone waits for this small job, so that it goes ahead of the others."""
        return False

    def replaces_results(self, request: Asked) -> bool:
        """Whether the job stores results again that are unchanged, so that caches are outdated."""
        return False

    def describe(self, job: JobRow) -> dict[str, Any]:
        """What was asked for, as fields of the `Job` that users see. Other keys are ignored."""
        where = job.request.get("where", {})
        if "N" not in where:  # A square grid has that in place of R and C.
            where = {side: job.request[side] for side in "RC" if side in job.request} | where
        return {"sampled": "sample" in job.request, **job.request, "where": where}

    def shared_by(self, request: Asked) -> dict[str, Any] | None:
        """The fields in which an open job's request must agree to serve this one too, or None."""
        return None

    @abstractmethod
    def plan(self, order: Order[Asked]) -> list[Shard]:
        """Cut the job into at least one shard, or raise if it is past a limit."""

    @abstractmethod
    def run(self, attempt: Attempt[Asked]) -> Product[Found]:
        """Work through one shard. This may be repeated, so it leaves the storing to its product."""

    def can_resume(self, order: Order[Asked], job: JobRow) -> bool:
        """Whether what a stopped job's finished shards found still holds."""
        return True

    def merge(self, order: Order[Asked], findings: Found, more: Found) -> None:
        """Add a shard's findings to the job's, which begin as nothing but the number expected."""
        findings.merge(more)

    @abstractmethod
    def report(self, job: JobRow, findings: Found, common: dict[str, Any]) -> BaseModel:
        """`common` has the findings' summary, and the job's id, versions and timings."""

    def since_then(self, connection: Connection, job: JobRow, findings: Found) -> dict[str, Any]:
        """Fields of the report that say what has become of the job's findings."""
        return {}

    def dismiss_settled(self, connection: Connection, puzzle_id: str) -> None:
        """Stored results have changed. Dismiss the jobs that need no more attention for that."""


def shards_for(portions: Iterable[Portion]) -> list[Shard]:
    """The shards of a job that works through instances. If it has none, one shard reports that."""
    planned = [Shard([run.to_json() for run in p.runs], p.instances, p.cost) for p in portions]
    return planned or [Shard([], 0, 0)]
