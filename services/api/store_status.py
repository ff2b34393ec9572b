"""The one status of a puzzle's stored results, for `/v1/store`, the metrics and the dashboard."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection

from db.queue import jobs
from db.queue.jobs import JobRow
from db.results import coverage
from db.results.coverage import Stored
from gridproof.findings.findings import Outcome
from gridproof.puzzle import Puzzle
from gridproof.schemas.store import StoredPuzzle

_RECENT_AUDITS = 20  # Periodic audits pile up, so these are searched before all are read.


def status_of(connection: Connection, puzzle: Puzzle) -> StoredPuzzle:
    """It rests on the store and not on what jobs once found, so mending clears it."""
    stored = coverage.of_puzzle(connection, puzzle)
    audit = _last_full_audit(connection, puzzle.id)
    status: Outcome | None
    if stored.failed or stored.damaged_blocks:
        status = "failed"
    elif audit is None or not any(stored):
        status = None
    else:
        status = "incomplete" if stored.unproven or stored.unreplayed else "passed"
    return StoredPuzzle(
        puzzle=puzzle.id,
        status=status,
        basis=" ".join(_basis(stored, audit)) if any(stored) else "Nothing is stored.",
        has_damage=stored.damaged_blocks > 0,
        **stored._asdict(),
    )


def last_audit(connection: Connection, puzzle_id: str, states: Sequence[str]) -> JobRow | None:
    """Of a range or of the store. An audit of a single answer, which is urgent, does not count."""
    return jobs.last_finished(
        connection, kind=["audit"], puzzle=[puzzle_id], urgent=[False], state=states
    )


def _last_full_audit(connection: Connection, puzzle_id: str) -> JobRow | None:
    """An audit of a range says nothing about the rest, and nor does one of an empty store."""
    wanted = {"kind": ["audit"], "puzzle": [puzzle_id], "state": ["succeeded"]}
    for limit in (_RECENT_AUDITS, None):
        for audit in jobs.newest(connection, limit=limit, before=None, **wanted):
            if audit.request.get("stored") and audit.total:
                return audit
    return None


def _basis(stored: Stored, audit: JobRow | None) -> Iterator[str]:
    if stored.damaged_blocks and not stored.damaged:
        yield "Some results are damaged, and it is not known which."
    for count, what in (
        (stored.failed - stored.damaged, "wrong"),
        (stored.damaged, "damaged"),
        (stored.unproven, "unproven"),
        (stored.unreplayed, "awaiting a replay"),
        (stored.asserted, "only asserted to be impossible"),
        (stored.solved + stored.impossible, "verified"),
    ):
        if count:
            yield f"1 result is {what}." if count == 1 else f"{count:,} results are {what}."
    if audit is None:
        yield "No audit of all that is stored is on record."
    else:
        day = datetime.fromtimestamp(audit.finished_at, UTC).date()
        yield f"An audit on {day} covered all that was stored then: {audit.total:,}."
