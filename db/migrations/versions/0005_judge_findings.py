"""Give the findings of judge jobs typed fields, and keep their scope with the request."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_jobs = sa.table(
    "jobs",
    sa.column("id"),
    sa.column("kind"),
    sa.column("request", sa.JSON),
    sa.column("findings", sa.JSON),
)
_FAILURE_FIELDS = ("params", "code", "step", "message", "answer", "output", "input", "cases")


def upgrade() -> None:
    connection = op.get_bind()
    for job_id in connection.scalars(sa.select(_jobs.c.id).where(_jobs.c.kind == "judge")).all():
        job = connection.execute(sa.select(_jobs).where(_jobs.c.id == job_id)).one()
        if job.findings:
            request = job.request | {"scope": _scope(job.request, job.findings)}
            typed = {"request": request, "findings": _typed(job.findings)}
            connection.execute(sa.update(_jobs).where(_jobs.c.id == job_id).values(typed))


def _scope(request: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    requested, sampled = (
        old["details"]["requested"],
        bool(request.get("quick") or request.get("case")),
    )
    part = f"Only a sample: {old['expected']:,} of the" if sampled else "All"
    return {
        "requested": requested,
        "standard": old["details"]["standard"],
        "sampled": sampled,
        "description": f"{part} {requested:,} instances.",
    }


def _typed(old: dict[str, Any]) -> dict[str, Any]:
    totals, details, smallest = old["totals"], old["details"], old["smallest"]
    failures = [[_rank(entry["params"]), _failure(entry)] for entry in smallest.get("failures", [])]
    refuted = [[_rank(entry["params"]), entry["params"]] for entry in smallest.get("refuted", [])]
    sizes = []
    for key, rejected in totals.items():
        if key.startswith("size ") and rejected:
            size = R, C = [int(word) for word in key.split()[1:]]
            found = {"size": size, "rejected": rejected, "rank": [0, R * C, R], "smallest": None}
            sizes.append([size, found])
    # Only the sum of the two standard counts was kept, and a report adds them up again.
    standard_rejected = sum(_failure(e)["is_standard"] for e in smallest.get("failures", []))
    return {
        **{name: old[name] for name in ("expected", "accepted", "rejected", "unproven", "reasons")},
        **{name: details[name] for name in ("slowest", "language", "warnings") if name in details},
        "failures": {"ranked": failures},
        "refuted": {"ranked": refuted},
        "worker_milliseconds": totals.get("milliseconds", 0),
        "cost": totals.get("cost", 0),
        "standard_unrejected": totals.get("standard", 0) - standard_rejected,
        "standard_rejected": standard_rejected,
        "failing_sizes": sizes,
    }


def _failure(entry: dict[str, Any]) -> dict[str, Any]:
    failure = {name: entry[name] for name in _FAILURE_FIELDS if name in entry}
    if entry.get("needs_other_cases"):
        failure.setdefault("cases", [entry["params"]])
    return failure | {"is_standard": bool(entry.get("totals", {}).get("standard"))}


def _rank(params: dict[str, int] | None) -> list[int]:
    if params is None:
        return [1]
    cells = params["R"] * params["C"] if "R" in params else params["N"] ** 2
    return [0, cells, *params.values()]
