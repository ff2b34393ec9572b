"""What puzzles there are, and how much of each is stored."""

from typing import Annotated, Literal, TypeAlias

import orjson
from fastapi import Query, Response
from pydantic import Field

from db.queue import jobs
from db.results import coverage
from db.results.coverage import Stored
from db.schema import ShardState
from gridproof.errors import GridproofError, LimitExceeded
from gridproof.findings.reports import Model
from gridproof.puzzle import Puzzle
from gridproof.settings import Settings
from gridproof.space import Domain, further_ranges, instance_count
from services.api.context import AppContext, PathPuzzle
from services.api.inputs import Input, Sizes
from services.api.route import Policy, new_router
from workers.kinds.base import runs_of

router = new_router("puzzles", prefix="/v1/puzzles")

_MAP_SIDE = 256

SizeState: TypeAlias = Literal[
    "verified", "impossible", "failed", "unproven", "stale", "running", "missing"
]


class StandardDomain(Model):
    R: tuple[int, int]
    C: tuple[int, int]
    instances: int


class Limits(Model):
    max_cells: int
    max_steps: int
    max_body_bytes: int
    max_upload_bytes: int
    max_upload_rows: int
    max_batch: int
    max_open_jobs: int
    max_sizes: int
    max_store_bytes: int
    max_source_bytes: int


class PuzzleInfo(Model):
    id: str
    rules: str
    parameters: list[str]
    numbers_per_move: int
    """2 if a move is a row and a column, 1 if it is a cell's number."""
    picture: str
    """How an answer is drawn: as a tour, as values in the cells, or none."""
    domain: StandardDomain
    limits: Limits
    solver_version: int
    validator_version: int


class Puzzles(Model):
    items: list[PuzzleInfo]
    unavailable: dict[str, str]
    """Plug-ins that failed to load, and why."""


class SizeCoverage(Model):
    R: int
    C: int
    state: SizeState
    instances: int
    verified: int
    """Instances that can be served, impossible ones included."""


class Coverage(Model):
    puzzle: str
    sizes: list[SizeCoverage]


class Size(Input):
    R: int = Field(examples=[1])
    C: int = Field(examples=[3])


class Values(Model):
    first: int
    last: int
    step: int


class Ranges(Model):
    ranges: dict[str, Values | None]
    """Null for a parameter that has no value on this grid."""


@router.get("")
@Policy("read")
def list_puzzles(context: AppContext) -> Puzzles:
    items, unavailable = [], context.catalogue.unavailable()
    for puzzle in context.catalogue.available():
        try:
            items.append(_info(puzzle, context.settings))
        except GridproofError as error:  # Describing a plug-in runs its code.
            unavailable[puzzle.id] = str(error)
    return Puzzles(items=items, unavailable=unavailable)


@router.get("/{puzzle}")
@Policy("read")
def get_puzzle(context: AppContext, puzzle: PathPuzzle) -> PuzzleInfo:
    return _info(puzzle, context.settings)


@router.get("/{puzzle}/coverage", response_model=Coverage)
@Policy("read", max_concurrent=2)
def get_coverage(
    context: AppContext, puzzle: PathPuzzle, sizes: Annotated[Sizes, Query()]
) -> Response:
    """Every size in the range. Without one: the standard domain, and stored sizes up to 256×256."""
    domain = sizes.domain(puzzle, context.settings.max_cells)
    if domain.size_count > _MAP_SIDE**2:
        raise LimitExceeded(
            f"A map is limited to {_MAP_SIDE**2:,} sizes. Narrow R or C.", field="R"
        )
    with context.database.read() as connection:
        stored = coverage.by_size(connection, puzzle, domain if sizes.given else _widened(domain))
        solving = jobs.newest(connection, state=["running"], kind=["solve"], puzzle=[puzzle.id])
        runs = runs_of(connection, [job.id for job in solving], ShardState.RUNNING)
    claimed = {(run.R, run.C) for run in runs}
    wanted = {(*job.request["R"], *job.request["C"]) for job in solving if "R" in job.request}

    entries = []
    for R, C in sorted({*domain.sizes(), *stored}):
        held, instances = stored.get((R, C), Stored()), instance_count(puzzle, R, C)
        if not instances:
            continue
        running = (R, C) in claimed or (
            (held.verified < instances or held.stale)
            and any(a <= R <= b and c <= C <= d for a, b, c, d in wanted)
        )
        state = "running" if running else _state(held, instances)
        entries.append(
            {"R": R, "C": C, "state": state, "instances": instances, "verified": held.verified}
        )
    return Response(
        orjson.dumps({"puzzle": puzzle.id, "sizes": entries}), media_type="application/json"
    )


@router.get("/{puzzle}/ranges")
@Policy("read")
def get_ranges(context: AppContext, puzzle: PathPuzzle, size: Annotated[Size, Query()]) -> Ranges:
    """The values that the parameters beyond the size may take on one grid."""
    Domain.checked(puzzle, size.R, size.C, context.settings.max_cells)
    return Ranges(
        ranges={
            name: Values(first=values[0], last=values[-1], step=values.step) if values else None
            for name, values in further_ranges(puzzle, size.R, size.C).items()
        }
    )


def _widened(domain: Domain) -> Domain:
    rows, cols = (range(1, max(side.stop, _MAP_SIDE + 1)) for side in (domain.rows, domain.cols))
    return Domain(domain.puzzle, rows, cols)


def _state(held: Stored, instances: int) -> SizeState:
    if held.failed:
        return "failed"
    if held.unproven:
        return "unproven"
    if held.stale:
        return "stale"
    if held.verified < instances:
        return "missing"
    return "verified" if held.solved else "impossible"


def _info(puzzle: Puzzle, settings: Settings) -> PuzzleInfo:
    domain = Domain.standard(puzzle)
    return PuzzleInfo(
        id=puzzle.id,
        rules=puzzle.rules,
        parameters=list(puzzle.parameters),
        numbers_per_move=puzzle.numbers_per_move,
        picture=puzzle.picture,
        domain=StandardDomain(**domain.bounds, instances=domain.instances),
        limits=Limits.model_validate(settings, from_attributes=True),
        solver_version=puzzle.solver_version,
        validator_version=puzzle.validator_version,
    )
