"""One shape for every error: RFC 9457's `application/problem+json`, with a stable `code`."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from gridproof.errors import GridproofError, InvalidInput, UnknownPuzzle, excerpt
from gridproof.findings.reports import Model

MEDIA_TYPE = "application/problem+json"

_STATUS_BY_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "unknown_puzzle": 404,
    "job_not_found": 404,
    "not_computed": 404,
    "conflict": 409,
    "idempotency_conflict": 409,
    "incomplete": 409,
    "body_too_large": 413,
    "too_many_jobs": 429,
    "plugin_error": 424,
    "verification_failed": 424,
    "database_unavailable": 503,
    "not_ready": 503,
    "disk_full": 507,
}
_HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "2"},
}


class Problem(Model):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str
    """Stable, unlike `detail`."""
    field: str | None = None
    """The parameter at fault, if one is."""


class BodyTooLarge(InvalidInput):
    code = "body_too_large"


def problem(
    code: str,
    detail: str,
    *,
    status: int | None = None,
    field: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    status = status or _STATUS_BY_CODE[code]
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, code=code, field=field
    )
    return Response(
        json.dumps(body.model_dump()),  # escapes lone surrogates, which users' text may hold
        status,
        {**_HEADERS_BY_STATUS.get(status, {}), **(headers or {})},
        MEDIA_TYPE,
    )


def from_error(error: GridproofError) -> Response:
    status = _STATUS_BY_CODE.get(error.code, 422 if isinstance(error, InvalidInput) else 500)
    return problem(error.code, str(error), status=status, field=getattr(error, "field", None))


def install(app: FastAPI) -> None:
    @app.exception_handler(GridproofError)
    async def on_own_error(request: Request, error: GridproofError) -> Response:
        if isinstance(error, UnknownPuzzle) and "puzzle" not in request.path_params:
            return problem(error.code, str(error), status=422, field=error.field)  # the URL exists
        return from_error(error)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_: Request, error: RequestValidationError) -> Response:
        # A misspelt name also leaves the right one missing. The misspelling is the cause.
        first = min(error.errors(), key=lambda entry: entry["type"] != "unknown_field")
        return from_error(_explain(first))

    @app.exception_handler(HTTPException)
    async def on_http_error(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, GridproofError):  # FastAPI wraps errors in reading a body
            return from_error(error.__cause__)
        code = HTTPStatus(error.status_code).name.lower()
        return problem(code, error.detail, status=error.status_code, headers=error.headers)

    @app.exception_handler(Exception)
    async def on_bug(_: Request, error: Exception) -> Response:
        return problem("internal_error", "The server's log has the details.", status=500)


def _explain(entry: Mapping[str, Any]) -> InvalidInput:
    if entry["type"] == "json_invalid":
        cause = f"{entry['ctx']['error']} at character {entry['loc'][-1]}"
        return InvalidInput(f"The body is not valid JSON: {cause}.")
    if entry["type"] == "unknown_field":
        name, allowed = entry["ctx"]["name"], entry["ctx"]["allowed"]
        return InvalidInput(f"Unknown field {excerpt(name)}. Allowed: {allowed}.", field=name)
    path = [str(part)[:40] for part in entry["loc"][1:]]
    if not path:
        return InvalidInput("The body must be a JSON object, sent as application/json.")
    return InvalidInput(f"{'.'.join(path)}: {entry['msg']}.", field=path[0])
