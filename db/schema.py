"""The tables. Times are seconds since 1970 on the database's clock."""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.types import TypeEngine


class ShardState(StrEnum):
    PENDING = "pending"
    PUBLISHED = "published"
    RUNNING = "running"
    DONE = "done"
    STOPPED = "stopped"  # its job failed or was cancelled
    SKIPPED = "skipped"  # an earlier shard settled the job, or the job started over


OPEN_JOB = ("queued", "running")
OPEN_SHARD = (ShardState.PENDING, ShardState.PUBLISHED, ShardState.RUNNING)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
    }
)

_SERIAL = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys


def _required(name: str, kind: type[TypeEngine[Any]], default: object = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _added(name: str, kind: type[TypeEngine[Any]], default: str) -> Column[Any]:
    """A required column that a migration added to rows that were already there."""
    return Column(name, kind, nullable=False, server_default=default)


# One row. Its lock serialises the admission of jobs.
store = Table(
    "store",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("generation", BigInteger),  # changes whenever a block is replaced or withdrawn
    _added("identity", Text, ""),  # random, and never changed
    _added("paused", Boolean, "0"),  # while it is set, no shard starts
    _added("resumed_at", Double, "0"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    _required("kind", Text),
    _required("puzzle", Text),
    _required("request", JSON),
    _required("urgent", Boolean),
    Column("idempotency_key", Text, unique=True),  # with its sender's name before it
    _added("labels", JSON, "{}"),
    Column("submitted_by", Text),  # the name of a token, or null for the operator
    _added("announce", Boolean, "0"),  # whether a webhook is sent when the job ends
    _added("replaces_results", Boolean, "0"),  # whether caches are emptied when the job ends
    _added("dismissed", Boolean, "0"),  # someone has said that it needs no more attention
    _required("solver_version", Integer),
    _required("validator_version", Integer),
    _added("versions_seen_at", Double, "0"),  # when an API last said that it has those versions
    _required("state", Text),
    _required("revision", BigInteger, default=0),  # rises with every change; the event id
    _required("total", BigInteger),
    _required("done", BigInteger, default=0),
    _required("cost", BigInteger),
    _required("cost_done", BigInteger, default=0),
    _required("active_seconds", Double, default=0),  # wall time with a shard under way
    _required("created_at", Double),
    _required("updated_at", Double),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("error", Text),
    Column("error_code", Text),
    Column("verdict", Text),
    Column("findings", JSON(none_as_null=True)),  # those of the committed shards, merged
    Index("ix_jobs_state", "state"),
    Index("ix_jobs_created_at", "created_at", "id"),
)

shards = Table(
    "shards",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    _required("number", Integer),
    _required("queue", Text),
    _required("urgent", Boolean),
    _required("state", Text),
    _required("instances", BigInteger),
    _required("cost", BigInteger),
    _required("attempt", Integer, default=0),
    _required("failures", Integer, default=0),
    _added("interruptions", Integer, "0"),  # attempts in a row that were cut short from outside
    Column("worker", Text),
    _added("renewed_at", Double, "0"),
    Column("deadline", Double),  # to be claimed if published, or to be renewed if running
    _required("work", JSON),  # what it covers, in its kind's own terms
    Index("ix_shards_job_id", "job_id", "state", "number"),
    Index("ix_shards_state", "state", "queue", "urgent", "number"),
)

attempts = Table(
    "attempts",
    metadata,
    Column("shard_id", ForeignKey("shards.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("worker", Text),
    _required("outcome", Text),
    _required("started_at", Double),
    Column("finished_at", Double),
    Column("error", Text),
)

blocks = Table(
    "blocks",
    metadata,
    Column("puzzle", Text, primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # See db/results/addressing.py.
    _required("format", Integer),
    _required("solver_version", Integer),
    _required("validator_version", Integer),
    _required("solved", Integer),
    _required("impossible", Integer),
    _required("failed", Integer),
    _required("unproven", Integer),
    _required("searched", Integer),
    _required("asserted", Integer),
    _required("digest", LargeBinary),
    _required("checksum", LargeBinary),
    _required("members", LargeBinary),
    _required("counts_copy", Text),
    _required("damaged", Boolean),
    Column("job_id", ForeignKey("jobs.id"), nullable=False),
    _required("verified_at", Double),
    _required("payload", LargeBinary),
    Index("ix_blocks_job_id", "job_id"),
)

# A job's upload and results, compressed and in pieces, so that neither is ever held whole.
chunks = Table(
    "chunks",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("file", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("data", LargeBinary),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    _required("host", Text),
    _required("pid", Integer),
    _required("state", Text),
    _required("queues", JSON),
    _required("started_at", Double),
    _required("alive_until", Double),
    _added("renewed_at", Double, "0"),
    _added("versions", JSON, "{}"),  # by puzzle; null for a plug-in that has not loaded
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    _required("digest", LargeBinary),
    _required("role", Text),
    _required("created_at", Double),
    Column("revoked_at", Double),  # the row stays, so that nobody inherits the name and its jobs
)

# Announcements of finished jobs. Each is written in the transaction that ends its job.
webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    _required("job", JSON),  # its row at that moment, since a retry may change it later
    _required("state", Text, default="pending"),
    _required("attempts", Integer, default=0),
    _required("created_at", Double),
    _required("due_at", Double),
    Column("error", Text),
    Index("ix_webhooks_state", "state", "due_at"),
)
