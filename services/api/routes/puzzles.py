"""What puzzles there are, and what values their parameters take."""

import asyncio
import math
from functools import lru_cache, partial

from anyio import to_thread
from fastapi import Request

from db.errors import Conflict
from gridproof.domain import SWEPT, Domain
from gridproof.engine.checking import verified_result
from gridproof.errors import GridproofError, InvalidInput
from gridproof.findings.reports import Model
from gridproof.judge.calls import Call
from gridproof.judge.formats import Format
from gridproof.puzzle import Layout, Puzzle
from gridproof.schemas.puzzles import Limits, PuzzleInfo, Puzzles, SolutionClass, StandardDomain
from gridproof.space import MAX_CELLS, Params
from gridproof.space.values import Values, parse_range
from services.api.context import AppContext, Context, PathPuzzle
from services.api.inputs import INSTANCE_PARAMETER, instance_in
from services.api.refreshed import Refreshed
from services.api.route import Policy, new_router

router = new_router("puzzles", prefix="/v1/puzzles")

_PATIENCE_SECONDS = 3
_EXAMPLE_SIDE = 3  # A smaller grid shows too little of what an answer looks like.


class ParameterValues(Model):
    first: int
    last: int
    step: int | None
    """Null if the values are a list."""
    values: list[int] | None


class ProgramFormat(Model):
    is_own: bool
    """Whether it is a contest's. If not, an input is a line of parameters."""
    layout: Layout | None
    """Null unless it has the usual layout of a contest."""
    input: str
    output: str | None
    """A verified output for that input. Null if the puzzle has an unproven claim in it."""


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
    where = space.select({}, max(settings.max_cells, MAX_CELLS))  # A low limit hides no puzzle.
    domain = Domain(puzzle, where, threshold=SWEPT, max_instances=settings.max_instances)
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
            where={**domain.where, **{name: (v[0], v[-1]) for name, v in space.fixed.items()}},
            instances=domain.known_extent and domain.known_extent.instances,
            sampled=domain.looks_sampled,
        ),
        limits=Limits.model_validate(settings, from_attributes=True),
        solver_version=puzzle.solver_version,
        validator_version=puzzle.validator_version,
    )


@router.get("/{puzzle}/format")
@Policy("read", max_concurrent=4)
def get_format(puzzle: PathPuzzle) -> ProgramFormat:
    """What a program that is judged reads and prints, with an example."""
    format_, sides = Format(puzzle), Domain.standard(puzzle).where.items()
    roomy = {side: (min(max(low, _EXAMPLE_SIDE), high), high) for side, (low, high) in sides}
    if not all(shown := puzzle.examples or [Domain(puzzle, roomy).example()]):
        raise Conflict(f"No instance of {puzzle.id} was found to show. Give the puzzle `samples`.")
    cases, text = next(format_.inputs(shown))
    answers, verdicts = zip(*(verified_result(puzzle, case) for case in cases), strict=True)
    output = format_.write_output(answers, cases) if all(v.valid for v in verdicts) else None
    return ProgramFormat(is_own=format_.is_own, layout=puzzle.layout, input=text, output=output)


@router.get("/{puzzle}/ranges", openapi_extra={"parameters": [INSTANCE_PARAMETER]})
@Policy("read", max_concurrent=4)
def get_ranges(context: AppContext, puzzle: PathPuzzle, request: Request) -> Ranges:
    """Given the first parameters, the values of the next. Given a grid's size, of all others."""
    space, where = puzzle.space, {}
    for name, text in instance_in(request).items():
        low, high = where[name] = parse_range(name, text)
        if low != high:
            raise InvalidInput(f"{name} must be one whole number here.", field=name)
    given = space.where_sides(where.pop("R", None), where.pop("C", None)) | where
    space.select(given, context.settings.max_cells)
    sides = space.where_sides(*space.sides(given))
    for name in (*sides, *space.names[: len(given)]):
        if name not in given:
            raise InvalidInput(f"Parameter {name} is missing.", field=name)
    earlier, ranges = Params(), {}
    for name in space.names:
        values = space.values(earlier, sides)
        earlier[name] = given[name][0] if name in given else 0
        if name not in given:
            ranges[name] = _listed(values)
            if not sides:  # Only on a grid do the others depend on nothing but its size.
                break
        elif earlier[name] not in values:
            raise InvalidInput(f"No instance has {space.describe(earlier)}.", field=name)
    return Ranges(ranges=ranges)


def _listed(values: Values) -> ParameterValues | None:
    if not values:
        return None
    step, listed = (values.step, None) if isinstance(values, range) else (None, list(values))
    return ParameterValues(first=values[0], last=values[-1], step=step, values=listed)
