"""Look up stored results."""

import io
import math
import re
import time
from collections.abc import Iterator
from contextlib import aclosing, suppress
from typing import TypeAlias
from urllib.parse import parse_qsl

import orjson
import xxhash
from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field, StrictInt
from starlette.types import Scope

from db.queue.jobs import JobOptions
from db.results import lookup
from gridproof.errors import InvalidInput, LimitExceeded, NotComputed, excerpt
from gridproof.puzzle import SIZE, SIZE_AND_START, Puzzle
from gridproof.schemas import resources
from gridproof.space import Params, check_params, parse_params, size_of
from services.api.access import Asker
from services.api.context import Context, PathPuzzle, Shared
from services.api.inputs import Input
from services.api.job_request import single_answer

router = APIRouter(prefix="/v1/puzzles/{puzzle}", tags=["answers"])

#: A status, headers and a body.
Reply: TypeAlias = tuple[int, list[tuple[bytes, bytes]], bytes]

_JSON = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
_BATCH_CELLS_FACTOR = 5
# Several times as quick as parsing a query in general.
_USUAL_QUERY = re.compile(rb"R=(\d{1,9})&C=(\d{1,9})(?:&r0=(\d{1,9})&c0=(\d{1,9}))?")

# Each puzzle has parameters of its own, so the two routes read the query themselves.
_PARAMETERS = {
    "parameters": [
        {
            "name": name,
            "in": "query",
            "required": name in SIZE,
            "description": "A plug-in may take others instead: see its `parameters`.",
            "schema": {"type": "integer", "minimum": int(name in SIZE)},
            **({"example": example} if name in SIZE else {}),
        }
        for name, example in zip(SIZE_AND_START, (1, 3, 0, 0), strict=True)
    ]
}


class LookupRequest(Input):
    instances: list[dict[str, StrictInt]] = Field(fail_fast=True, examples=[[{"R": 1, "C": 3}]])


@router.get(
    "/answer",
    response_model=resources.Result,
    responses={304: {"description": "The ETag in If-None-Match still holds."}},
    openapi_extra=_PARAMETERS,
)
async def get_answer(context: Shared, puzzle: PathPuzzle, request: Request) -> Response:
    """The stored result. This never computes: a miss is 404 `not_computed`."""
    try:
        result = await context.cache.look_up(puzzle, _params(context, puzzle, request.scope))
    except NotComputed:
        context.lookups["miss"] += 1
        raise
    context.lookups["hit"] += 1
    return _respond(result, request.scope["header_values"].get(b"if-none-match", b""))


@router.post(
    "/answer",
    response_model=resources.Result,
    responses={202: {"model": resources.Job, "description": "Not ready yet. Follow this job."}},
    openapi_extra=_PARAMETERS,
)
async def compute_answer(
    context: Shared, puzzle: PathPuzzle, caller: Asker, request: Request
) -> Response:
    """The stored result. A miss is queued ahead of all sweeps, and awaited."""
    params = _params(context, puzzle, request.scope)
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
async def get_answers(context: Shared, puzzle: PathPuzzle, body: LookupRequest) -> Response:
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


def usual_params(puzzle: Puzzle, scope: Scope, max_cells: int) -> Params | None:
    """None unless the query is written as clients write it."""
    if not (usual := _USUAL_QUERY.fullmatch(scope["query_string"])):
        return None
    numbers = dict(zip(SIZE_AND_START, map(int, filter(None, usual.groups())), strict=False))
    return check_params(puzzle, numbers, max_cells)


def _params(context: Context, puzzle: Puzzle, scope: Scope) -> Params:
    query, max_cells = scope["query_string"].decode("latin-1"), context.settings.max_cells
    given: dict[str, str] = {}
    for name, text in parse_qsl(query, keep_blank_values=True):
        if given.setdefault(name, text) != text:
            raise InvalidInput(f"Parameter {excerpt(name)} is given twice.", field=name)
    return parse_params(puzzle, given, max_cells)


def reply_with(result: lookup.Result, known: bytes = b"") -> Reply:
    """The ETag is weak, because verifying the same answer again does not change it."""
    proof, content = result["verification"], xxhash.xxh3_64_intdigest(result["answer"])
    tag = b'"%d-%d-%016x"' % (proof["solver_version"], proof["validator_version"], content)
    headers = [(b"etag", b"W/" + tag), (b"cache-control", b"no-cache")]
    if known == b"*" or tag in known:
        return 304, headers, b""
    body = orjson.dumps(result, option=_JSON)
    headers += (b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")
    return 200, headers, body


def _respond(result: lookup.Result, known: bytes = b"") -> Response:
    status, headers, body = reply_with(result, known)
    response = Response(body, status)
    response.raw_headers = headers
    return response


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
