"""Let the queue be paused and shared between submitters, and know nothing of any kind of job."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_jobs = sa.table("jobs", *map(sa.column, ("id", "replaces_results")), sa.column("request", sa.JSON))


def upgrade() -> None:
    for table, name, kind in (
        ("store", "paused", sa.Boolean()),
        ("store", "resumed_at", sa.Double()),
        ("jobs", "replaces_results", sa.Boolean()),
        ("jobs", "dismissed", sa.Boolean()),
        ("jobs", "versions_seen_at", sa.Double()),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default="0"))
    op.alter_column("shards", "runs", new_column_name="work")

    # Python reads the JSON, because a SQL_ASCII database cannot if it holds an escaped letter.
    for job_id, request in op.get_bind().execute(sa.select(_jobs.c.id, _jobs.c.request)).all():
        if request.get("force"):
            op.execute(sa.update(_jobs).filter_by(id=job_id).values(replaces_results=True))
    scoped = (
        "UPDATE jobs SET idempotency_key = coalesce(submitted_by, '') || :tab || idempotency_key"
    )
    op.execute(sa.text(scoped).bindparams(tab="\t"))
