"""How much is stored of each puzzle, and in what state."""

from db.results import coverage
from gridproof.schemas.store import Store, StoredPuzzle
from services.api.context import AppContext
from services.api.metrics import last_audit
from services.api.route import Policy, new_router

router = new_router("puzzles")


@router.get("/store")
@Policy("read")
def get_store(context: AppContext) -> Store:
    """For each puzzle, how many instances are stored, of any size, and its latest audit."""
    puzzles, items = context.catalogue.available(), []
    with context.database.read() as connection:
        for puzzle in puzzles:
            audit = last_audit(connection, puzzle.id, ["succeeded"])
            stored = coverage.of_puzzle(connection, puzzle, context.settings.max_cells)
            fields = {
                "puzzle": puzzle.id,
                "status": stored.status(audit.verdict if audit else None),
                "has_damage": stored.damaged_blocks > 0,
                "last_audit": context.jobs.of(connection, [audit])[0] if audit else None,
            }
            items.append(StoredPuzzle.model_validate(stored._asdict() | fields))
    return Store(items=items)
