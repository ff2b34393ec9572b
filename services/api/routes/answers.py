"""Look up stored results."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import aclosing, suppress

import orjson
import xxhash
from anyio import to_thread
from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field, StrictInt

from db.queue.jobs import JobOptions
from db.results import lookup
from gridproof import registry
from gridproof.errors import InvalidInput, LimitExceeded, NotComputed, excerpt
from gridproof.puzzle import Puzzle
from gridproof.schemas import resources
from gridproof.space import Params, check_params, parse_params, size_of
from services.api.auth import CurrentCaller
from services.api.context import AppContext, Context, PathPuzzle, context_of, find_puzzle
from services.api.inputs import Input
from services.api.route import Policy, new_router
from services.api.submitting import single_answer

router = new_router("answers", prefix="/v1/puzzles/{puzzle}")

_JSON = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
_BATCH_CELLS_FACTOR = 5

# Each puzzle has parameters of its own, so the routes read the query themselves.
_INSTANCE_PARAMETER = {
    "name": "params",
    "in": "query",
    "required": True,
    "description": "The puzzle's `parameters`, each as a query parameter of its own.",
    "schema": {
        "type": "object",
        "additionalProperties": {"type": "integer"},
        "examples": [{"R": 1, "C": 3}],
    },
}
_PUZZLE_PARAMETER = {
    "name": "puzzle",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "examples": list(registry.BUILTIN)},
}


class LookupRequest(Input):
    instances: list[dict[str, StrictInt]] = Field(fail_fast=True, examples=[[{"R": 1, "C": 3}]])


@router.get(
    "/answer",
    response_model=resources.Result,
    responses={304: {"description": "The ETag in If-None-Match still holds."}},
    openapi_extra={"parameters": [_PUZZLE_PARAMETER, _INSTANCE_PARAMETER]},
)
@Policy("read")
async def get_answer(request: Request) -> Response:
    """The stored result. This never computes: a miss is 404 `not_computed`."""
    # Having FastAPI inject these two would halve the rate of lookups.
    context, puzzle = await context_of(request), await find_puzzle(request.path_params["puzzle"])
    try:
        result = await context.cache.look_up(puzzle, _params(context, puzzle, request))
    except NotComputed:
        context.metrics.misses.inc()
        raise
    context.metrics.hits.inc()
    return _respond(result, request.headers.get("if-none-match", ""))


@router.post(
    "/answer",
    response_model=resources.Result,
    responses={202: {"model": resources.Job, "description": "Not ready yet. Follow this job."}},
    openapi_extra={"parameters": [_INSTANCE_PARAMETER]},
)
@Policy("submit", max_concurrent=1000)
async def compute_answer(
    context: AppContext, puzzle: PathPuzzle, caller: CurrentCaller, request: Request
) -> Response:
    """The stored result. A miss is queued ahead of all sweeps, and awaited."""
    params = _params(context, puzzle, request)
    with suppress(NotComputed):
        return _respond(await context.cache.look_up(puzzle, params))
    fields, options = single_answer(puzzle, params), JobOptions(submitted_by=caller.name)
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
    instances = list(_checked(puzzle, body.instances, settings.max_cells))
    max_cells = _BATCH_CELLS_FACTOR * settings.max_cells
    if sum(math.prod(size_of(params)) for params in instances) > max_cells:
        raise LimitExceeded(
            f"Together these instances are past the limit of {max_cells:,} cells per call "
            f"({_BATCH_CELLS_FACTOR} times GRIDPROOF_MAX_CELLS).",
            field="instances",
        )
    # One buffer, because fresh memory for megabytes of text costs as much as formatting it.
    text = io.BytesIO()
    text.write(b'{"items":[')
    for n, params in enumerate(instances):
        text.writelines((b"," if n else b"", await _lookup(context, puzzle, params)))
    text.write(b"]}")
    return Response(text.getvalue(), media_type="application/json")


def _params(context: Context, puzzle: Puzzle, request: Request) -> Params:
    given: dict[str, str] = {}
    for name, text in request.query_params.multi_items():
        if given.setdefault(name, text) != text:
            raise InvalidInput(f"Parameter {excerpt(name)} is given twice.", field=name)
    return parse_params(puzzle, given, context.settings.max_cells)


def _respond(result: lookup.Result, known_tags: str = "") -> Response:
    """The ETag is weak, because verifying the same answer again does not change it."""
    proof, content = result["verification"], xxhash.xxh3_64_hexdigest(result["answer"])
    tag = f'"{proof["solver_version"]}-{proof["validator_version"]}-{content}"'
    headers = {"etag": f"W/{tag}", "cache-control": "no-cache"}
    if known_tags == "*" or tag in known_tags:
        return Response(status_code=304, headers=headers)
    return Response(orjson.dumps(result, option=_JSON), 200, headers, "application/json")


def _checked(puzzle: Puzzle, instances: list[dict[str, int]], max_cells: int) -> Iterator[Params]:
    for n, given in enumerate(instances):
        try:
            yield check_params(puzzle, given, max_cells)
        except InvalidInput as error:
            raise type(error)(f"Item {n + 1} of instances: {error}", field=error.field) from None


async def _lookup(context: Context, puzzle: Puzzle, params: Params) -> bytes:
    try:
        result, error = await context.cache.look_up(puzzle, params), None
    except NotComputed as miss:
        result, error = None, {"code": miss.code, "message": str(miss)}
    return orjson.dumps({"params": params, "result": result, "error": error}, option=_JSON)
