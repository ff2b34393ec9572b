"""What the store holds, in sum."""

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
            counts = coverage.of_puzzle(connection, puzzle)._asdict()
            items.append(StoredPuzzle(puzzle=puzzle.id, **counts, last_audit=last_audit))
    return Store(items=items)
