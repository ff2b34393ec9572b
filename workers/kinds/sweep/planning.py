"""Refuse a sweep that is too large, and cut any other into shards of about equal cost.

Cost is counted in steps of the quickest kernel. Shards are short, so that a single answer never
waits long behind one, and get shorter towards the end, so that workers finish together.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from db.queue.jobs import Shard
from db.results.addressing import block_around, by_block
from db.results.contents import Contents, encode
from gridproof.domain import Domain
from gridproof.engine.members import Members
from gridproof.engine.sweeping import SEARCH_CELLS, engine_for
from gridproof.errors import LimitExceeded
from gridproof.puzzle import Puzzle
from gridproof.settings.model import Settings
from gridproof.space import Address, Run, Span

_SHARD_COST = 320_000_000  # This is about 0.2 s, against 25 ms to publish, claim and commit.
_MAX_SHARDS = 20_000
_BLOCK_COST, _SEARCH_STATE_COST = 500_000, 300
_PYTHON_INSTANCE_COST, _PYTHON_NUMBER_COST, _PYTHON_COMBINATION_COST = 2500, 250, 500
_PYTHON_BLOCK_COST = 200_000
_MOST_BYTES_PER_STEP = 16


class Part(NamedTuple):
    """Instances that go into one shard together."""

    spans: Sequence[Span]
    instances: int
    cost: int


def shards(parts: Sequence[Part]) -> list[Shard]:
    """A shard's work is its spans. If there are no parts, one shard reports that."""
    remaining = sum(part.cost for part in parts)
    largest, planned = max(_SHARD_COST, remaining // _MAX_SHARDS), list[Shard]()
    spans, instances, cost = list[Span](), 0, 0
    for part in parts:
        spans += part.spans
        instances, cost = instances + part.instances, cost + part.cost
        if cost >= min(largest, max(largest, remaining) // 4) or cost == remaining:
            planned.append(Shard(spans, instances, cost))
            remaining -= cost
            spans, instances, cost = [], 0, 0
    return planned or [Shard([], 0, 0)]


def require_within_limits(domain: Domain, settings: Settings) -> None:
    """Refuse what is known to be too large without a walk."""
    if (known := domain.known_extent) and not domain.looks_sampled:
        require_at_most(settings, "max_steps", known.steps, "steps", domain.puzzle.space.names[0])
    domain.require_within_limits()


def of_range(domain: Domain, settings: Settings) -> list[Part]:
    puzzle, field = domain.puzzle, domain.puzzle.space.names[0]
    require_at_most(settings, "max_steps", domain.steps, "steps", field)
    if engine_for(puzzle).is_compiled:
        return _of_whole_blocks(domain, settings)
    if domain.sampled:
        return [of_members(puzzle, Members.of_run(run)) for run in domain.runs()]
    return [
        Part([span], instances, _python_cost(puzzle, instances, steps, combinations))
        for span, combinations, instances, steps in domain.stretches()
        if instances
    ]


def of_members(puzzle: Puzzle, members: Members) -> Part:
    """The instances of a stored block, or of a run."""
    space, cost = puzzle.space, _BLOCK_COST
    if engine_for(puzzle).is_compiled:
        if space.holds(members.first):
            cost = _compiled_cost(puzzle, block_around(space, members.first))
    elif space.numbering(members.first) is not None:  # After an edit, it may mean nothing.
        steps = len(members) * space.steps(members.first[:-1])
        cost = _PYTHON_BLOCK_COST + _python_cost(puzzle, len(members), steps)
    return Part([members.span], len(members), cost)


def divided(shard: Shard, covered: int, left: Sequence[Address]) -> list[Shard]:
    """A shard whose turn has ended: what it covered, and the rest, in halves if that is long.

    So a solver that is slower than was planned for still comes to occupy every worker.
    """
    spans = spans_of(shard.work)
    covered = min(covered, shard.instances)
    rest, middle = shard.instances - covered, len(left) // 2
    stop = (*left[0][:-1], left[0][-1] - 1)
    parts = [((spans[0][0], stop), covered), ((left[0], spans[-1][1]), rest)]
    if covered < middle < rest:
        halves = (left[0], left[middle - 1]), (left[middle], spans[-1][1])
        parts[1:] = zip(halves, (middle, rest - middle), strict=True)
    costs = [shard.cost * instances // max(1, shard.instances) for _, instances in parts]
    costs[-1] += shard.cost - sum(costs)
    return [
        Shard(list(_clipped(spans, *ends)), instances, cost)
        for (ends, instances), cost in zip(parts, costs, strict=True)
    ]


def spans_of(work: Iterable[Sequence[Sequence[int]]]) -> list[Span]:
    """A shard's work has been through JSON, which has no tuples."""
    return [(tuple(first), tuple(last)) for first, last in work]


def require_at_most(
    settings: Settings, name: str, amount: int, unit: str, field: str | None = None
) -> None:
    if amount > (limit := getattr(settings, name)):
        raise LimitExceeded(
            f"This job has {amount:,} {unit}, past the limit of {limit:,} per job "
            f"(GRIDPROOF_{name.upper()}). Narrow its range.",
            field=field,
        )


def _clipped(spans: Iterable[Span], low: Address, high: Address) -> Iterator[Span]:
    return ((max(a, low), min(b, high)) for a, b in spans if max(a, low) <= min(b, high))


def _of_whole_blocks(domain: Domain, settings: Settings) -> list[Part]:
    """A built-in puzzle's block costs the same however little of it is wanted."""
    puzzle, space, parts, steps = domain.puzzle, domain.puzzle.space, [], 0
    for block, wanted in by_block(space, domain.runs()):
        spans = [Members.of_run(run).span for run in wanted]
        instances = sum(run.instances for run in wanted)
        parts.append(Part(spans, instances, _compiled_cost(puzzle, block)))
        steps += block.instances * space.steps(block.group)
        require_at_most(settings, "max_steps", steps, "steps or more", space.names[0])
    if steps * _MOST_BYTES_PER_STEP > settings.max_store_bytes:
        estimate = round(steps * _bytes_per_step(domain))
        require_at_most(settings, "max_store_bytes", estimate, "bytes to store", space.names[0])
    return parts


def _python_cost(puzzle: Puzzle, instances: int, steps: int, combinations: int = 0) -> int:
    cost = _PYTHON_INSTANCE_COST * instances + _PYTHON_COMBINATION_COST * combinations
    return cost + _PYTHON_NUMBER_COST * puzzle.numbers_per_move * steps


def _compiled_cost(puzzle: Puzzle, block: Run) -> int:
    cells = puzzle.space.steps(block.group)
    overhead = _BLOCK_COST + (_SEARCH_STATE_COST << cells if cells <= SEARCH_CELLS else 0)
    # An answer is the cheaper, the more neighbours it has to share its strands with.
    each = 16 if block.instances == 1 else 1 if block.instances >= cells else 5
    return each * cells * block.instances + overhead


def _bytes_per_step(domain: Domain) -> float:
    """Answers compress by anything from 2 to 1,000 times, so encode a few of the larger sizes."""
    space, engine = domain.puzzle.space, engine_for(domain.puzzle)
    # Neighbouring sides make sure of both parities, of which one may have no answers.
    sides = ({*side[len(side) * 3 // 4 :][:2], *side[-2:]} for side in space.sizes(domain.where))
    stored, steps = 0.0, 0
    for size in product(*sides):
        instances = space.instances_in(size)
        block = block_around(space, (*size, instances // 2))
        stored += len(encode(Contents(engine.solve(block)))) * instances / block.instances
        steps += instances * space.steps(size)
    return stored / steps
