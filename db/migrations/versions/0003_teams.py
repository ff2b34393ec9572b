"""Add labels, submitters, tokens and webhooks, and what bounds and times a shard's attempts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    def required(table: str, name: str, kind: sa.types.TypeEngine[Any], default: str) -> None:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))

    required("jobs", "labels", sa.JSON(), "{}")
    required("jobs", "announce", sa.Boolean(), "0")
    op.add_column("jobs", sa.Column("submitted_by", sa.Text()))
    required("shards", "interruptions", sa.Integer(), "0")
    required("shards", "renewed_at", sa.Double(), "0")
    required("workers", "versions", sa.JSON(), "{}")
    required("workers", "renewed_at", sa.Double(), "0")
    op.drop_index("ix_shards_job_id", "shards")
    op.create_index("ix_shards_job_id", "shards", ["job_id", "state", "number"])

    op.create_table(
        "tokens",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_tokens")),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_index("ix_webhooks_state", "webhooks", ["state", "due_at"])
