"""How much is stored: of each puzzle, of a range, and of each size of a grid."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Literal, TypeAlias

from fastapi import Query, Response
from pydantic_core import to_json

from db.queue import jobs
from db.results import blocks, coverage
from db.results.blocks import IndexEntry
from db.results.coverage import Stored
from db.results.listing import Census, Reader
from gridproof.domain import Domain
from gridproof.errors import LimitExceeded
from gridproof.findings.reports import Model
from gridproof.schemas.store import Store
from gridproof.space import Group, boxes
from gridproof.space.values import write_where
from services.api.context import AppContext, Context, PathPuzzle
from services.api.inputs import RangeQuery
from services.api.route import Policy, new_router
from services.api.store_status import last_audit, status_of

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


@router.get("/puzzles/{puzzle}/coverage", response_model=Coverage)
@Policy("read", max_concurrent=2)
def get_coverage(
    context: AppContext, puzzle: PathPuzzle, query: Annotated[RangeQuery, Query()]
) -> Response:
    """How much of a range is verified. Without a range, a grid also shows other stored sizes."""
    domain = query.domain(puzzle, context.settings)
    census, sizes = _size_map(context, domain, widen=not query.selection.has_bounds)
    stored, instances = census.served, domain.known_extent and domain.known_extent.instances
    fields = {"puzzle": puzzle.id, "instances": instances, "stored": stored, "sizes": sizes}
    # Checking 65,536 sizes against the model would take longer than finding them.
    body = to_json(fields | {"summary": _summary(domain, stored, instances)})
    return Response(body, media_type="application/json")


def _summary(domain: Domain, stored: int, instances: int | None) -> str:
    within = write_where(domain.where)
    if not stored:
        return f"Nothing{within} is stored."
    if instances is None and domain.looks_sampled:
        text = f"Only a part is stored: {stored:,} instances{within}. There are too many to try."
    elif instances is None:
        text = f"{stored:,} instances{within} are stored. Only a job can count the whole range."
    elif stored < instances:
        text = f"Only a part is stored: {stored:,} of the {instances:,} instances{within}."
    else:
        text = f"The range is exhausted: all {instances:,} instances{within} are stored."
    if domain.puzzle.trust_impossible:
        text += " Where this puzzle calls an instance impossible, it may only assert that."
    return text


def _size_map(
    context: Context, domain: Domain, widen: bool
) -> tuple[Census, list[dict[str, object]]]:
    """One scan of the blocks gives both the census of the range and the state of each size."""
    puzzle, space, reader = domain.puzzle, domain.puzzle.space, Reader(context.database, domain)
    if not (sides := space.sizes(domain.where)):
        return reader.census(), []
    if boxes.size(sides) > _MAP_SIDE**2:
        message = f"A map is limited to {_MAP_SIDE**2:,} sizes. Narrow the range."
        raise LimitExceeded(message, field=space.names[0])
    sizes = {(size[0], size[-1]) for size in product(*sides)}
    R, C = (range(1, max(s[-1], _MAP_SIDE) + 1) if widen else s for s in (sides[0], sides[-1]))
    stored: dict[Group, Stored] = {}

    def add_to_map(size: Group, held: Stored) -> None:
        if len(size) == 2 and size[0] in R and size[1] in C:
            stored[size] = stored[size].plus(held) if size in stored else held

    def scan() -> Iterator[IndexEntry]:
        for entry in blocks.index(context.database.read, puzzle.id, ((R[0],), (R[-1] + 1,))):
            if entry.is_sound:
                add_to_map(entry.members.first[:-1], coverage.of_sound(puzzle, *entry.described))
            yield entry

    census = reader.census(scan())
    with context.database.read() as connection:
        for _, members in blocks.damaged(connection, puzzle.id):
            add_to_map(members.first[:-1] if members else (), coverage.of_damaged(members))
        solving = jobs.newest(connection, state=["running"], kind=["solve"], puzzle=[puzzle.id])
    ranges = [job.request for job in solving if "R" in job.request]
    wanted = {(*asked["R"], *asked["C"], asked.get("force", False)) for asked in ranges}

    entries: list[dict[str, object]] = []
    for rows, cols in sorted(sizes | stored.keys()):
        held = stored.get((rows, cols)) or Stored()
        if not (instances := space.instances_in((rows, cols))):
            continue
        is_due = held.served < instances or held.stale
        running = any(
            a <= rows <= b and c <= cols <= d and (is_due or force) for a, b, c, d, force in wanted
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
