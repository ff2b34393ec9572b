"""What the store holds, in sum."""

from dataclasses import asdict

from db.queue import jobs
from db.results import coverage
from gridproof.schemas.resources import Job, Store, StoredPuzzle
from services.api.context import AppContext
from services.api.route import Policy, new_router

router = new_router("puzzles", prefix="/v1/store")


@router.get("")
@Policy("read")
def get_store(context: AppContext) -> Store:
    """For each puzzle, how many instances are stored, of any size, and its latest audit."""
    puzzles, items = context.catalogue.available(), []
    with context.database.read() as connection:
        for puzzle in puzzles:
            audits = jobs.newest(
                connection,
                limit=1,
                kind=["audit"],
                state=["succeeded"],
                puzzle=[puzzle.id],
                urgent=[False],
            )
            last_audit: Job | None = next(iter(context.jobs.of(connection, audits)), None)
            stored = coverage.of_puzzle(connection, puzzle, context.settings.max_cells)
            status = stored.status(last_audit.verdict if last_audit else None)
            fields = {"puzzle": puzzle.id, "status": status, "last_audit": last_audit}
            items.append(StoredPuzzle.model_validate(asdict(stored) | fields))
    return Store(items=items)
