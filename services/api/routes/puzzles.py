"""What puzzles there are, and how much of each is stored."""

import asyncio
import math
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice
from typing import Annotated, Literal, TypeAlias

from anyio import to_thread
from fastapi import Query, Request, Response
from pydantic_core import to_json

from db.queue import jobs
from db.results import coverage
from db.results.coverage import Stored
from db.results.listing import Reader
from db.schema import ShardState
from gridproof.domain import Domain
from gridproof.errors import GridproofError, InvalidInput, LimitExceeded
from gridproof.findings.reports import Model
from gridproof.judge.languages import Call
from gridproof.puzzle import Puzzle
from gridproof.schemas.puzzles import Limits, PuzzleInfo, Puzzles, SolutionClass, StandardDomain
from gridproof.space import MAX_CELLS, Grid, Integers, Params, Position, Run, Where
from gridproof.space.values import Values, parse_range, write_range
from services.api.context import AppContext, Context, PathPuzzle
from services.api.inputs import INSTANCE_PARAMETER, RangeQuery, instance_in
from services.api.refreshed import Refreshed
from services.api.route import Policy, new_router
from workers.kinds.base import runs_of

router = new_router("puzzles", prefix="/v1/puzzles")

_MAP_SIDE = 256
_PATIENCE_SECONDS = 3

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
    verified: int
    """Those that can be served, impossible ones included."""
    summary: str
    """Whether that is the whole range or only a part of it, in a sentence."""
    sizes: list[SizeCoverage]
    """For a grid, the state of each size as a whole."""


class ParameterValues(Model):
    first: int
    last: int
    step: int | None
    """Null if the values are a list."""
    values: list[int] | None


class Ranges(Model):
    ranges: dict[str, ParameterValues | None]
    """Null for a parameter that then has no value at all."""


@router.get("")
@Policy("read")
async def list_puzzles(context: AppContext) -> Puzzles:
    """A plug-in that fails or hangs is listed under `unavailable`."""
    unavailable = await to_thread.run_sync(context.catalogue.unavailable)

    async def describe(puzzle: Puzzle) -> PuzzleInfo | None:
        try:
            return await asyncio.wait_for(_info(context, puzzle).get(math.inf), _PATIENCE_SECONDS)
        except GridproofError as error:
            unavailable[puzzle.id] = str(error)
        except TimeoutError:
            unavailable[puzzle.id] = f"The plug-in {puzzle.id} is still counting its instances."
        return None

    puzzles = await to_thread.run_sync(context.catalogue.loaded)
    items = await asyncio.gather(*map(describe, puzzles))
    return Puzzles(items=list(filter(None, items)), unavailable=unavailable)


@router.get("/{puzzle}")
@Policy("read")
async def get_puzzle(context: AppContext, puzzle: PathPuzzle) -> PuzzleInfo:
    return await _info(context, puzzle).get(math.inf)


@lru_cache(maxsize=256)
def _info(context: Context, puzzle: Puzzle) -> Refreshed[PuzzleInfo]:
    """Describing a plug-in runs its code, so all requests share one attempt."""
    return Refreshed(partial(to_thread.run_sync, _describe, context, puzzle))


def _describe(context: Context, puzzle: Puzzle) -> PuzzleInfo:
    settings, space = context.settings, puzzle.space
    most_cells = max(settings.max_cells, MAX_CELLS)  # A low limit does not hide the puzzle.
    domain = Domain.select(puzzle, {}, max_cells=most_cells, max_groups=settings.max_sizes)
    fixed = space.fixed if isinstance(space, Integers) else {}
    R, C = space.sides(domain.where)
    call = Call.of(puzzle)
    return PuzzleInfo(
        id=puzzle.id,
        rules=puzzle.rules,
        parameters=list(space.names),
        example=domain.example(),
        text=puzzle.text,
        objective=puzzle.objective,
        trust_impossible=puzzle.trust_impossible,
        impossible_word=puzzle.impossible_word,
        numbers_per_move=puzzle.numbers_per_move,
        picture=puzzle.picture,
        solution=SolutionClass(**call._asdict(), signatures=call.signatures()),
        domain=StandardDomain(
            R=R,
            C=C,
            where={**domain.where, **{name: (v[0], v[-1]) for name, v in fixed.items()}},
            instances=domain.extent.instances if domain.extent else None,
            sampled=domain.sampled,
        ),
        limits=Limits.model_validate(settings, from_attributes=True),
        solver_version=puzzle.solver_version,
        validator_version=puzzle.validator_version,
    )


@router.get("/{puzzle}/ranges", openapi_extra={"parameters": [INSTANCE_PARAMETER]})
@Policy("read", max_concurrent=4)
def get_ranges(context: AppContext, puzzle: PathPuzzle, request: Request) -> Ranges:
    """Given the first parameters, the values of the next. Given a grid's size, of all others."""
    space, where = puzzle.space, {}
    for name, text in instance_in(request).items():
        low, high = where[name] = parse_range(name, text)
        if low != high:
            raise InvalidInput(f"{name} must be one whole number here.", field=name)
    if isinstance(space, Grid):
        sides = space.where_sides(where.pop("R", None), where.pop("C", None))
        space.select(where := sides | where, context.settings.max_cells)
        _require(space.names[: len(space.names) - len(space.further_names)], where)
        ranges = space.further_ranges(tuple(low for low, _ in space.sides(where)))
        return Ranges(ranges={name: _listed(values) for name, values in ranges.items()})

    space.select(where)
    _require(space.names[: len(where)], where)
    earlier: Params = {}
    for name in space.names:
        values = space.values(earlier, {})
        if name not in where:
            return Ranges(ranges={name: _listed(values)})
        earlier[name] = where[name][0]
        if earlier[name] not in values:
            raise InvalidInput(f"No instance has {space.describe(earlier)}.", field=name)
    return Ranges(ranges={})


def _require(names: Iterable[str], given: Where) -> None:
    for name in names:
        if name not in given:
            raise InvalidInput(f"Parameter {name} is missing.", field=name)


def _listed(values: Values) -> ParameterValues | None:
    if not values:
        return None
    step, listed = (values.step, None) if isinstance(values, range) else (None, list(values))
    return ParameterValues(first=values[0], last=values[-1], step=step, values=listed)


@router.get("/{puzzle}/coverage", response_model=Coverage)
@Policy("read", max_concurrent=2)
def get_coverage(
    context: AppContext, puzzle: PathPuzzle, query: Annotated[RangeQuery, Query()]
) -> Response:
    """How much of a range is verified. Without a range, a grid also shows other stored sizes."""
    domain, sizes = query.domain(puzzle, context.settings), []
    if isinstance(puzzle.space, Grid):
        sizes = _size_map(context, puzzle.space, domain, widen=not query.selection.has_bounds)
    verified, _, instances, _ = Reader(context.database, domain).census()
    fields = {"puzzle": puzzle.id, "instances": instances, "verified": verified, "sizes": sizes}
    # Checking 65,536 sizes against the model would take longer than finding them.
    body = to_json(fields | {"summary": _summary(domain, verified, instances)})
    return Response(body, media_type="application/json")


def _summary(domain: Domain, verified: int, instances: int | None) -> str:
    bounds = ", ".join(f"{name}={write_range(ends)}" for name, ends in domain.where.items())
    within = f" with {bounds}" if bounds else ""
    if instances is None:
        return (
            f"Only a sample is verified: {verified:,} of the instances{within}, which are too many "
            "to try. Any other is computed when it is asked for."
        )
    if verified == instances:
        return f"The range is exhausted: all {instances:,} instances{within} are verified."
    return f"Only a part is verified: {verified:,} of the {instances:,} instances{within}."


def _size_map(context: Context, grid: Grid, domain: Domain, widen: bool) -> list[dict[str, object]]:
    puzzle, sides = domain.puzzle, grid.sides(domain.where)
    sizes = set(islice(grid.sizes(domain.where), _MAP_SIDE**2 + 1))
    if len(sizes) > _MAP_SIDE**2:
        message = f"A map is limited to {_MAP_SIDE**2:,} sizes. Narrow the range."
        raise LimitExceeded(message, field=grid.names[0])
    R, C = ((1, max(high, _MAP_SIDE)) if widen else (low, high) for low, high in sides)
    groups = coverage.by_group(context.database, puzzle, context.settings.max_cells, R)
    mapped = Domain(puzzle, grid.where_sides(R, C))
    stored = {size: held for size, held in groups.items() if mapped.overlap(Run(size, 0, 1))}
    with context.database.read() as connection:
        solving = jobs.newest(connection, state=["running"], kind=["solve"], puzzle=[puzzle.id])
        runs = runs_of(connection, [job.id for job in solving], ShardState.RUNNING)
    claimed = {run.group for run in runs}
    wanted = {(*job.request["R"], *job.request["C"]) for job in solving if "R" in job.request}

    entries: list[dict[str, object]] = []
    for rows, cols in sorted(sizes | stored.keys()):
        held = stored.get((rows, cols), Stored())
        if not (instances := grid.stored_with(Position((rows, cols), 0)).instances):
            continue
        running = (rows, cols) in claimed or (
            (held.served < instances or held.stale)
            and any(a <= rows <= b and c <= cols <= d for a, b, c, d in wanted)
        )
        state = "running" if running else _state(held, instances)
        counts = {"instances": instances, "verified": held.served}
        entries.append({"R": rows, "C": cols, "state": state, **counts})
    return entries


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
