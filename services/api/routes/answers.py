"""Look up stored results."""

import io
import math
import time
from contextlib import aclosing, suppress

import xxhash
from anyio import to_thread
from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field, StrictInt

from db.queue.jobs import JobOptions
from db.results import lookup
from gridproof import registry
from gridproof.errors import InvalidInput, LimitExceeded, NotComputed
from gridproof.puzzle import Puzzle
from gridproof.schemas import resources
from gridproof.space import Params
from services.api.context import AppContext, Context, CurrentCaller, PathPuzzle, PuzzleName
from services.api.inputs import INSTANCE_PARAMETER, Input, instance_in
from services.api.route import Policy, new_router
from services.export.text import as_json

router = new_router("answers", prefix="/v1/puzzles/{puzzle}")

_BATCH_CELLS_FACTOR = 5
_MAX_REPLY_BYTES = 48 * 2**20


class LookupRequest(Input):
    instances: list[dict[str, StrictInt]] = Field(fail_fast=True, examples=[[{"R": 1, "C": 3}]])


@router.get(
    "/answer",
    response_model=resources.Result,
    responses={304: {"description": "The ETag in If-None-Match still holds."}},
    openapi_extra={"parameters": [INSTANCE_PARAMETER]},
)
@Policy("read", direct=True)
async def get_answer(context: AppContext, request: Request, puzzle: PuzzleName) -> Response:
    """The stored result. This never computes: a miss is 404 `not_computed`."""
    if (known := registry.loaded(puzzle)) and not known.space.runs_own_code:
        instance = known, known.space.parse(instance_in(request), context.settings.max_cells)
    else:
        instance = await context.ask(puzzle, _instance, context, puzzle, request)
    try:
        result = await context.cache.look_up(*instance)
    except NotComputed:
        context.metrics.misses.inc()
        raise
    context.metrics.hits.inc()
    return _respond(result, ",".join(request.headers.getlist("if-none-match")))


@router.post(
    "/answer",
    response_model=resources.Result,
    responses={202: {"model": resources.Job, "description": "Not ready yet. Follow this job."}},
    openapi_extra={"parameters": [INSTANCE_PARAMETER]},
)
@Policy("submit", max_concurrent=1000)
async def compute_answer(
    context: AppContext, puzzle: PathPuzzle, caller: CurrentCaller, request: Request
) -> Response:
    """The stored result. A miss is queued ahead of all sweeps, and awaited."""
    given, max_cells = instance_in(request), context.settings.max_cells
    params = await context.ask(puzzle.id, puzzle.space.parse, given, max_cells)
    with suppress(NotComputed):
        return _respond(await context.cache.look_up(puzzle, params))
    fields, options = {"instance": params}, JobOptions(submitted_by=caller.name)
    job_id = await to_thread.run_sync(context.submitter.submit, "solve", puzzle, fields, options)
    context.scheduler.wake()

    deadline = time.monotonic() + context.settings.answer_wait_seconds
    async with aclosing(context.jobs.follow(job_id)) as updates:
        async for _, job in updates:
            if not job.finished and (time.monotonic() > deadline or context.closing.is_set()):
                return JSONResponse(
                    job.model_dump(mode="json"), 202, {"Location": f"/v1/jobs/{job_id}"}
                )
    if job.state != "succeeded":
        raise NotComputed(f"Job {job_id} ended as {job.state}. {job.error or ''}".strip())
    return _respond(await context.cache.look_up(puzzle, params))


@router.post("/answers", response_model=resources.Lookups)
@Policy("read", max_concurrent=4)
async def get_answers(context: AppContext, puzzle: PathPuzzle, body: LookupRequest) -> Response:
    """Many stored results. Each miss is reported in its place. This never computes."""
    settings = context.settings
    if len(body.instances) > settings.max_batch:
        raise LimitExceeded(
            f"{len(body.instances):,} instances are past the limit of {settings.max_batch:,} "
            "per call (GRIDPROOF_MAX_BATCH).",
            field="instances",
        )
    instances = await context.ask(puzzle.id, _checked, puzzle, body.instances, settings.max_cells)
    # One buffer, because fresh memory for megabytes of text costs as much as formatting it.
    text = io.BytesIO()
    text.write(b'{"items":[')
    for n, params in enumerate(instances):
        if text.tell() > _MAX_REPLY_BYTES:  # Only a grid's answer has a length known beforehand.
            message = f"These answers are past the limit of {_MAX_REPLY_BYTES:,} bytes per call."
            raise LimitExceeded(message, field="instances")
        text.writelines((b"," if n else b"", await _lookup(context, puzzle, params)))
    text.write(b"]}")
    return Response(text.getvalue(), media_type="application/json")


def _instance(context: Context, name: str, request: Request) -> tuple[Puzzle, Params]:
    puzzle = registry.get(name)
    return puzzle, puzzle.space.parse(instance_in(request), context.settings.max_cells)


def _checked(puzzle: Puzzle, instances: list[dict[str, int]], max_cells: int) -> list[Params]:
    checked = []
    for n, given in enumerate(instances):
        try:
            checked.append(puzzle.space.check(given, max_cells))
        except InvalidInput as error:
            raise type(error)(f"Item {n + 1} of instances: {error}", field=error.field) from None
    limit = _BATCH_CELLS_FACTOR * max_cells
    if sum(math.prod(puzzle.space.size(params) or [0]) for params in checked) > limit:
        raise LimitExceeded(
            f"Together these instances are past the limit of {limit:,} cells per call "
            f"({_BATCH_CELLS_FACTOR} times GRIDPROOF_MAX_CELLS).",
            field="instances",
        )
    return checked


async def _lookup(context: Context, puzzle: Puzzle, params: Params) -> bytes:
    try:
        result, error = await context.cache.look_up(puzzle, params), None
    except NotComputed as miss:
        result, error = None, {"code": miss.code, "message": str(miss)}
    return as_json({"params": params, "result": result, "error": error})


def _respond(result: lookup.ResultFields, known_tags: str = "") -> Response:
    """The ETag is weak, because verifying the same answer again does not change it."""
    body, proof = as_json(result), result["verification"]
    digest = xxhash.xxh3_64_hexdigest(body[: body.rindex(b',"verification":')])
    tag = f'"{proof["solver_version"]}-{proof["validator_version"]}-{digest}"'
    headers = {"etag": f"W/{tag}", "cache-control": "no-cache"}
    if known_tags == "*" or tag in known_tags:
        return Response(status_code=304, headers=headers)
    return Response(body, 200, headers, "application/json")
