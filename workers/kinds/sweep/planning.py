"""Refuse a sweep that is too large, and cut any other into shards of about equal cost.

Cost is counted in steps of the quickest kernel. Shards are short, so that a single answer never
waits long behind one, and get shorter towards the end, so that workers finish together.
"""

from functools import partial
from itertools import product

from db.results import block_format
from db.results.block_format import Contents
from db.results.layout import Parts, block_around, by_block
from gridproof.domain import Domain
from gridproof.engine.sweeping import engine_for
from gridproof.errors import LimitExceeded
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from gridproof.space import Grid, Portion, Position, cut
from gridproof.space.runs import coalesced

_SHARD_COST = 320_000_000  # This is about 0.2 s, against 25 ms to publish, claim and commit.
_MAX_SHARDS = 20_000
_MOST_BYTES_PER_STEP = 16
_PLUGIN_BYTES_PER_STEP = 1


def plan(puzzle: Puzzle, parts: Parts) -> list[Portion]:
    """A block is never divided, and costs the same however little of it is wanted."""
    engine = engine_for(puzzle)
    prices = {block: engine.cost(block, per_block=block.instances) for block in parts}
    total = sum(block.instances * price for block, price in prices.items())
    largest = max(_SHARD_COST, total // _MAX_SHARDS)
    portions = []
    for whole in cut(
        parts,
        prices.__getitem__,
        budget=lambda remaining: min(largest, max(largest, remaining) // 4),
        grain=lambda block: block.instances,
    ):
        wanted = coalesced(part for block in whole.runs for part in parts[block])
        portions.append(Portion(wanted, sum(run.instances for run in wanted), whole.cost))
    return portions


def parts_within_limits(domain: Domain, settings: Settings) -> Parts:
    puzzle, space = domain.puzzle, domain.puzzle.space
    require = partial(require_at_most, settings, field=space.names[0])
    require("max_steps", domain.steps, "steps")
    if not isinstance(space, Grid):
        return dict(by_block(puzzle, domain.runs()))  # It is sampled if there are too many.
    require("max_sizes", domain.covered.groups, "grid sizes")
    parts, steps = {}, 0
    runs = domain.runs() if domain.sampled else space.runs(domain.where)
    for block, wanted in by_block(puzzle, runs):
        parts[block] = wanted
        steps += block.instances * space.steps(block.group)  # All of a block is solved and stored.
        require("max_steps", steps, "steps or more")
    if steps * _MOST_BYTES_PER_STEP > settings.max_store_bytes:
        estimate = round(steps * _bytes_per_step(puzzle, space, domain))
        require("max_store_bytes", estimate, "bytes to store")
    return parts


def require_at_most(
    settings: Settings, name: str, amount: int, unit: str, field: str | None = None
) -> None:
    if amount > (limit := getattr(settings, name)):
        raise LimitExceeded(
            f"This job has {amount:,} {unit}, past the limit of {limit:,} per job "
            f"(GRIDPROOF_{name.upper()}). Narrow its range.",
            field=field,
        )


def _bytes_per_step(puzzle: Puzzle, grid: Grid, domain: Domain) -> float:
    """Answers compress by anything from 2 to 1,000 times, so encode a few of the larger sizes."""
    engine = engine_for(puzzle)
    if not engine.is_compiled:
        return _PLUGIN_BYTES_PER_STEP  # A plug-in may hang, so the API does not try it.
    sides = (range(low, high + 1) for low, high in grid.sides(domain.where))
    # Neighbouring sides make sure of both parities, of which one may have no answers.
    rows, cols = ({*side[len(side) * 3 // 4 :][:2], *side[-2:]} for side in sides)
    stored, steps = 0.0, 0
    for size in product(rows, cols):
        instances = grid.stored_with(Position(size, 0)).instances
        block = block_around(puzzle, Position(size, instances // 2))
        payload = block_format.encode(Contents(engine.solve(block)))
        stored += len(payload) * instances / block.instances
        steps += instances * grid.steps(size)
    return stored / steps
