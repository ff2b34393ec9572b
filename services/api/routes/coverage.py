"""How much of a range is stored, and a grid's map of its sizes."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal, TypeAlias

from fastapi import Query, Response
from pydantic_core import to_json

from db.queue import jobs
from db.results import coverage
from db.results.coverage import Stored, Summary
from db.results.listing import Census, Reader
from db.schema import ShardState
from gridproof.domain import Domain
from gridproof.errors import LimitExceeded
from gridproof.findings.reports import Model
from gridproof.space import Grid, Group, Position
from gridproof.space.values import write_range
from services.api.context import AppContext, Context, PathPuzzle
from services.api.inputs import RangeQuery
from services.api.route import Policy, new_router
from workers.kinds.base import runs_of

router = new_router("puzzles")

_MAP_SIDE = 256

SizeState: TypeAlias = Literal[
    "verified", "impossible", "asserted", "failed", "unproven", "stale", "running", "missing"
]


class SizeCoverage(Model):
    R: int
    C: int
    state: SizeState
    instances: int
    verified: int


class Coverage(Model):
    puzzle: str
    instances: int | None
    """In the range. Null if they are too many to count."""
    stored: int
    """Those that have a result to serve, impossible ones included."""
    summary: str
    """Whether that is the whole range or only a part of it, in a sentence."""
    sizes: list[SizeCoverage]
    """For a grid, the state of each size as a whole."""


@router.get("/puzzles/{puzzle}/coverage", response_model=Coverage)
@Policy("read", max_concurrent=2)
def get_coverage(
    context: AppContext, puzzle: PathPuzzle, query: Annotated[RangeQuery, Query()]
) -> Response:
    """How much of a range is verified. Without a range, a grid also shows other stored sizes."""
    domain = query.domain(puzzle, context.settings)
    if isinstance(puzzle.space, Grid):
        census, sizes = _size_map(context, puzzle.space, domain, not query.selection.has_bounds)
    else:
        census, sizes = Reader(context.database, domain).census(), []
    stored, instances = census.served, census.instances
    fields = {"puzzle": puzzle.id, "instances": instances, "stored": stored, "sizes": sizes}
    # Checking 65,536 sizes against the model would take longer than finding them.
    body = to_json(fields | {"summary": _summary(domain, stored, instances)})
    return Response(body, media_type="application/json")


def _summary(domain: Domain, stored: int, instances: int | None) -> str:
    bounds = ", ".join(f"{name}={write_range(ends)}" for name, ends in domain.where.items())
    within = f" with {bounds}" if bounds else ""
    if not stored:
        return f"Nothing{within} is stored."
    if instances is None:
        text = f"Only a sample is stored: {stored:,} instances{within}. There are too many to try."
    elif stored < instances:
        text = f"Only a part is stored: {stored:,} of the {instances:,} instances{within}."
    else:
        text = f"The range is exhausted: all {instances:,} instances{within} are stored."
    if domain.puzzle.trust_impossible:
        text += " Where this puzzle calls an instance impossible, it may only assert that."
    return text


def _size_map(
    context: Context, grid: Grid, domain: Domain, widen: bool
) -> tuple[Census, list[dict[str, object]]]:
    """One scan of the blocks gives both the census of the range and the state of each size."""
    puzzle, sides = domain.puzzle, grid.sides(domain.where)
    sizes = set(islice(grid.sizes(domain.where), _MAP_SIDE**2 + 1))
    if len(sizes) > _MAP_SIDE**2:
        message = f"A map is limited to {_MAP_SIDE**2:,} sizes. Narrow the range."
        raise LimitExceeded(message, field=grid.names[0])
    R, C = ((1, max(high, _MAP_SIDE)) if widen else (low, high) for low, high in sides)
    stored: dict[Group, Stored] = {}

    def add_to_map(size: Group, held: Stored) -> None:
        if len(size) == 2 and R[0] <= size[0] <= R[1] and C[0] <= size[1] <= C[1]:
            stored[size] = stored[size].plus(held) if size in stored else held

    def scan() -> Iterator[Summary]:
        for summary in coverage.scan(context.database, puzzle, R):
            add_to_map(summary.run.group, summary.stored)
            yield summary

    census = Reader(context.database, domain).census(scan())
    with context.database.read() as connection:
        for run, damage in coverage.damaged(connection, puzzle, context.settings.max_cells):
            add_to_map(run.group if run else (), damage)
        solving = jobs.newest(connection, state=["running"], kind=["solve"], puzzle=[puzzle.id])
        runs = runs_of(connection, [job.id for job in solving], ShardState.RUNNING)
    claimed = {run.group for run in runs}
    wanted = {(*job.request["R"], *job.request["C"]) for job in solving if "R" in job.request}

    entries: list[dict[str, object]] = []
    for rows, cols in sorted(sizes | stored.keys()):
        held = stored.get((rows, cols)) or Stored()
        if not (instances := grid.stored_with(Position((rows, cols), 0)).instances):
            continue
        running = (rows, cols) in claimed or (
            (held.served < instances or held.stale)
            and any(a <= rows <= b and c <= cols <= d for a, b, c, d in wanted)
        )
        state = "running" if running else _state(held, instances)
        counts = {"instances": instances, "verified": held.served}
        entries.append({"R": rows, "C": cols, "state": state, **counts})
    return census, entries


def _state(held: Stored, instances: int) -> SizeState:
    if held.failed:
        return "failed"
    if held.unproven:
        return "unproven"
    if held.stale:
        return "stale"
    if held.served < instances:
        return "missing"
    if held.asserted:
        return "asserted"
    return "verified" if held.solved else "impossible"
