"""Let a block list its instances, and have workers plan unfinished sweeps and judgings again.

No block is rewritten. One of format 1 lists only its key, which is what `key_copy` held.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind", "state")),
    sa.column("findings", sa.JSON(none_as_null=True)),
)
_shards = sa.table("shards", sa.column("job_id"), sa.column("state"), sa.column("work", sa.JSON))


def upgrade() -> None:
    op.execute("ALTER TABLE blocks RENAME COLUMN key_copy TO members")
    connection, is_sweep = op.get_bind(), _jobs.c.kind.in_(("solve", "audit"))
    is_planned = is_sweep | (_jobs.c.kind == "judge")
    unfinished = sa.select(_jobs.c.id).where(is_planned, _jobs.c.state != "succeeded")
    outdated = sa.update(_shards).where(_shards.c.job_id.in_(unfinished))
    # An "unplanned" shard starts its job over. What a sweep had stored is then reused.
    connection.execute(outdated.values(work="unplanned"))
    connection.execute(outdated.where(_shards.c.state == "done").values(work=[]))

    for job_id in connection.scalars(sa.select(_jobs.c.id).where(is_sweep)).all():
        this = _jobs.c.id == job_id
        if old := connection.scalar(sa.select(_jobs.c.findings).where(this)):
            connection.execute(sa.update(_jobs).where(this).values(findings=_findings(old)))


def _findings(old: dict[str, Any]) -> dict[str, Any]:
    changes = [[rank, {"params": params}] for rank, params in old.pop("changes")["ranked"]]
    damaged = [
        [rank, _span(position, instances, params), instances, params]
        for rank, position, instances, params in old["damaged"]
    ]
    return old | {"differences": {"ranked": changes}, "damaged": damaged}


def _span(position: list[int], instances: int, params: dict[str, int]) -> list[list[int]]:
    if list(params) == ["R", "C"] and len(position) == 2:
        # Release 1.1.0 recorded only the size.
        return [position, [*position, 2**31]]
    return [position, [*position[:-1], position[-1] + instances - 1]]
