"""Key blocks by integers of any number, size and sign, and count asserted results apart."""

import json
from typing import Any

import sqlalchemy as sa
import xxhash
from alembic import op

revision = "0006"
down_revision = "0005"

_POSITION = ("r", "c", "start")
_COUNTS = ("solved", "impossible", "failed", "unproven", "searched")
_NUMBERS = ("format", "solver_version", "validator_version", *_COUNTS)
#: The old columns, and their types as SQLite names them.
_OLD = {
    "puzzle": "text",
    **dict.fromkeys((*_POSITION, *_NUMBERS, "damaged"), "integer"),
    **dict.fromkeys(("digest", "checksum", "payload"), "blob"),
    "job_id": "text",
    "verified_at": "real",
}
_STAND_INS = {"text": "", "integer": 0, "blob": b"", "real": 0.0}


def upgrade() -> None:
    connection = op.get_bind()
    op.drop_index("ix_blocks_job_id", "blocks")
    op.rename_table("blocks", "old_blocks")
    if connection.dialect.name == "postgresql":  # The name of its index would be taken.
        op.drop_constraint("pk_blocks", "old_blocks")
    blocks = op.create_table(
        "blocks",
        sa.Column("puzzle", sa.Text(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in (*_NUMBERS, "asserted")),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("checksum", sa.LargeBinary(), nullable=False),
        sa.Column("key_copy", sa.LargeBinary(), nullable=False),
        sa.Column("counts_copy", sa.Text(), nullable=False),
        sa.Column("damaged", sa.Boolean(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("verified_at", sa.Double(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_blocks_job_id")),
        sa.PrimaryKeyConstraint("puzzle", "key", name=op.f("pk_blocks")),
    )

    # SQLite lets damage put any value into any column, so read one of another type as NULL.
    typed = "CASE typeof({0}) WHEN '{1}' THEN {0} END AS {0}"
    is_sqlite = connection.dialect.name == "sqlite"
    columns = ", ".join(typed.format(*c) for c in _OLD.items()) + ", rowid" if is_sqlite else "*"
    job_ids = set(connection.scalars(sa.text("SELECT id FROM jobs")))
    query = sa.text(f"SELECT {columns} FROM old_blocks").execution_options(yield_per=64)
    with connection.execute(query) as rows:
        for n, some in enumerate(rows.mappings().partitions()):
            old = list(map(dict, some))
            converted = [_converted(row, f"{n}.{i}") for i, row in enumerate(old)]
            for block in converted:
                if block["job_id"] not in job_ids:  # It is lost, but a block must name a job.
                    block |= {"job_id": min(job_ids), "damaged": True}
            if is_sqlite:  # The new rows then take the old ones' pages, and the file does not grow.
                connection.execute(sa.text("DELETE FROM old_blocks WHERE rowid = :rowid"), old)
            connection.execute(blocks.insert(), converted)
    op.drop_table("old_blocks")
    op.create_index("ix_blocks_job_id", "blocks", ["job_id"])


def _converted(old: dict[str, Any], unique: str) -> dict[str, Any]:
    """Checksums stay as they are. Only a block that passes its own is trusted for its counts."""
    position = [old[name] for name in _POSITION]
    is_intact = None not in old.values() and old["checksum"] == _checksum(old)
    key = f"lost {unique}".encode() if None in position else b"".join(map(_sortable, position))
    counts = (old["solved"], old["impossible"], 0, old["failed"], old["unproven"])
    kept = {
        name: _STAND_INS[kind] if old[name] is None else old[name]
        for name, kind in _OLD.items()
        if name not in _POSITION
    }
    if not is_intact:
        kept |= dict.fromkeys(_NUMBERS, 0)
    return kept | {
        "key": key,
        "asserted": 0,
        "key_copy": key,
        "counts_copy": " ".join(map(str, (old["puzzle"], *counts))) if is_intact else "",
        "damaged": bool(old["damaged"]) or not is_intact,
    }


def _checksum(old: dict[str, Any]) -> bytes:
    described = [old[name] for name in ("puzzle", *_POSITION, *_NUMBERS)]
    text = json.dumps(described, separators=(",", ":")).encode()
    return xxhash.xxh3_128_digest(text + old["digest"] + old["payload"])


def _sortable(number: int) -> bytes:
    length = (number.bit_length() + 7) // 8
    if number < 0:
        return (2**15 - length).to_bytes(2) + int(number + 256**length).to_bytes(length)
    return (2**15 + length).to_bytes(2) + number.to_bytes(length)
