"""Give the findings of solve and audit jobs typed fields, and their requests a scope in words."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind", "total", "urgent")),
    sa.column("request", sa.JSON),
    sa.column("findings", sa.JSON(none_as_null=True)),
)


def upgrade() -> None:
    connection = op.get_bind()
    sweeps = sa.select(_jobs.c.id).where(_jobs.c.kind.in_(("solve", "audit")))
    for job_id in connection.scalars(sweeps).all():
        job = connection.execute(sa.select(_jobs).where(_jobs.c.id == job_id)).one()
        values = {"request": _request(job), "findings": job.findings and _findings(job.findings)}
        connection.execute(sa.update(_jobs).where(_jobs.c.id == job_id).values(values))


def _request(job: Any) -> dict[str, Any]:
    """As it would be stored today, so that an idempotent repeat still equals it."""
    request = dict(job.request)
    if "R" not in request or job.urgent:
        return request
    where = {side: request[side] for side in "RC"}
    bounds = ", ".join(
        f"{side}={a}" if a == b else f"{side}={a}-{b}" for side, (a, b) in where.items()
    )
    instances = "The one instance" if job.total == 1 else f"All {job.total:,} instances"
    return request | {"scope": f"{instances} with {bounds}."}


def _findings(old: dict[str, Any]) -> dict[str, Any]:
    totals, smallest, details = old["totals"], old["smallest"], old.get("details", {})
    same = ("searched", "reused", "steps", "changed", "digest")
    damaged = []
    for name, instances in totals.items():
        if name.startswith("damaged "):
            size = dict(zip("RC", map(int, name.split()[1:]), strict=True))
            damaged.append([_rank(size), list(size.values()), instances, size])
    # With a plug-in's own search, it was not recorded which of the two proved a claim.
    proof = "certificate or search" if details.get("own_search") else "certificate"
    failures = [[_rank(entry["params"]), entry] for entry in smallest.get("failures", [])]
    changes = [[_rank(entry["params"]), entry["params"]] for entry in smallest.get("changes", [])]
    return {
        **{name: old[name] for name in ("expected", "accepted", "rejected", "unproven", "reasons")},
        **{name: totals.get(name, 0) for name in same},
        "failures": {"ranked": failures},
        "changes": {"ranked": changes},
        "damaged": sorted(damaged),
        "proofs": {proof: totals.get("impossible", 0)},
        "stored_bytes": totals.get("bytes", 0),
        "standard_covered": totals.get("standard", 0),
        "standard_instances": details.get("standard_instances", 0),
        "worker_milliseconds": totals.get("milliseconds", 0),
    }


def _rank(params: dict[str, int]) -> list[int]:
    cells = params["R"] * params["C"] if "R" in params else params["N"] ** 2
    return [0, cells, *params.values()]
