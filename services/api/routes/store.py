"""How much is stored of each puzzle, and in what state."""

from gridproof.schemas.store import Store
from services.api.context import AppContext
from services.api.route import Policy, new_router
from services.api.store_status import last_audit, status_of

router = new_router("puzzles")


@router.get("/store")
@Policy("read")
def get_store(context: AppContext) -> Store:
    """For each puzzle, its status, and how many instances of any size are stored."""
    puzzles = context.catalogue.available()
    with context.database.read() as connection:
        items = [status_of(connection, puzzle) for puzzle in puzzles]
        for item in items:
            if audit := last_audit(connection, item.puzzle, ["succeeded"]):
                (item.last_audit,) = context.jobs.of(connection, [audit])
    return Store(items=items)
