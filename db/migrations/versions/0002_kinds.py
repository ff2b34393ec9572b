"""Give the requests and findings of all kinds of job one shape."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind", "total", "cost", "solver_version", "validator_version")),
    sa.column("request", sa.JSON),
    sa.column("findings", sa.JSON(none_as_null=True)),
)


def upgrade() -> None:
    op.add_column("store", sa.Column("identity", sa.Text(), nullable=False, server_default=""))
    op.execute(sa.text("UPDATE store SET identity = :new").bindparams(new=secrets.token_hex(8)))

    connection = op.get_bind()
    for job_id in connection.scalars(sa.select(_jobs.c.id)).all():
        job = connection.execute(sa.select(_jobs).where(_jobs.c.id == job_id)).one()
        values = {"request": _request(job)} | (_findings(job) if job.findings else {})
        connection.execute(sa.update(_jobs).where(_jobs.c.id == job_id).values(values))


def _request(job: Any) -> dict[str, Any]:
    """Defaults are no longer stored, so that a repeated request still equals the stored one."""
    request = {name: value for name, value in job.request.items() if value is not False}
    if job.kind == "grade":
        request["upload"] = {"size": job.cost, "digest": request.pop("content")}
    return request or {"stored": True}


def _findings(job: Any) -> dict[str, Any]:
    old = dict(job.findings)
    versions = {
        name: old.pop(name) for name in ("solver_version", "validator_version") if name in old
    }
    totals = {"milliseconds": round(1000 * round(old.pop("seconds"), 3))}
    new = {"smallest": {"failures": old.pop("failures")}, "reasons": old.pop("reasons", {})}
    if job.kind == "grade":
        del old["verdict"]
        new |= {name: old.pop(name) for name in ("accepted", "rejected")}
        new |= {"expected": job.total + old.pop("missing"), "details": old}
    else:
        totals |= {name: old[name] for name in ("impossible", "reused", "steps", "searched")}
        totals["digest"] = int(old["digest"], 16)
        new |= {"accepted": old["solved"] + old["impossible"], "rejected": old["failed"]}
        new |= {"expected": job.total, "unproven": old["unproven"]}
    return versions | {"findings": new | {"totals": totals}}
