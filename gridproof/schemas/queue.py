"""The queue and its workers, as the server sends them and the client returns them."""

from datetime import datetime
from typing import Literal

from gridproof.findings.reports import Model
from gridproof.schemas.resources import Job, Reason


class Versions(Model):
    solver_version: int
    validator_version: int


class Worker(Model):
    id: str
    host: str
    pid: int
    state: Literal["starting", "compiling", "idle", "busy"]
    job: str | None
    shard: int | None
    started_at: datetime
    versions: dict[str, Versions | None]
    """By puzzle. It takes only jobs with these versions. Null for a plug-in that has not loaded."""
    judges: bool
    """Whether it runs uploaded solutions."""


class QueueStatus(Model):
    store: str
    """The identity of the store. A copy of it has another."""
    paused: bool
    waiting_shards: int
    running_shards: int
    broker_error: str | None
    """Why the broker does not answer, or null if it does."""


class Workers(QueueStatus):
    items: list[Worker]


class ChangedJobs(Model):
    """What became of the jobs that matched a filter."""

    items: list[Job]
    """Those that were changed, oldest first."""
    refused: dict[str, Reason]
    """Why the others were not, by id."""
