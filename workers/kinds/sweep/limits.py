"""Refuse a sweep that is too large, before it is planned."""

from itertools import product

from db.results import block_format
from db.results.block_format import Contents, block_around
from gridproof.engine.sweeping import engine_for
from gridproof.errors import LimitExceeded
from gridproof.settings import Settings
from gridproof.space import Domain, Position, instance_count

_MOST_BYTES_PER_STEP = 16
_PLUGIN_BYTES_PER_STEP = 1


def check(domain: Domain, settings: Settings) -> None:
    require_at_most(settings, "max_steps", domain.steps, "steps")
    require_at_most(settings, "max_sizes", domain.size_count, "grid sizes")
    if domain.steps * _MOST_BYTES_PER_STEP > settings.max_store_bytes:
        estimate = round(domain.steps * _bytes_per_step(domain))
        require_at_most(settings, "max_store_bytes", estimate, "bytes to store")


def require_at_most(settings: Settings, name: str, amount: int, unit: str) -> None:
    if amount > (limit := getattr(settings, name)):
        raise LimitExceeded(
            f"This job has {amount:,} {unit}, past the limit of {limit:,} per job "
            f"(GRIDPROOF_{name.upper()}). Narrow R or C.",
            field="R",
        )


def _bytes_per_step(domain: Domain) -> float:
    """Answers compress by anything from 2 to 1,000 times, so encode a few of the larger sizes."""
    puzzle, engine = domain.puzzle, engine_for(domain.puzzle)
    if not engine.is_compiled:
        return _PLUGIN_BYTES_PER_STEP  # a plug-in may hang, so the API does not try it
    # Neighbouring sides make sure of both parities, of which one may have no answers.
    rows, cols = (
        {*side[len(side) * 3 // 4 :][:2], *side[-2:]} for side in (domain.rows, domain.cols)
    )
    stored, steps = 0.0, 0
    for R, C in product(rows, cols):
        instances = instance_count(puzzle, R, C)
        run = block_around(puzzle, Position(R, C, instances // 2))
        stored += len(block_format.encode(Contents(engine.solve(run)))) * instances / run.instances
        steps += instances * R * C
    return stored / steps
