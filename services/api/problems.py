"""One shape for every error: RFC 9457's `application/problem+json`, with a stable `code`."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gridproof.errors import GridproofError, InvalidInput, UnknownPuzzle
from gridproof.findings.reports import Model
from services.api.wording import explain
from workers.runtime import logs

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_STATUS_BY_CODE = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "unknown_puzzle": 404,
    "job_not_found": 404,
    "not_computed": 404,
    "token_not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "idempotency_conflict": 409,
    "incomplete": 409,
    "body_too_large": 413,
    "uri_too_long": 414,
    "too_many_jobs": 429,
    "headers_too_large": 431,
    "plugin_error": 424,
    "verification_failed": 424,
    "database_unavailable": 503,
    "busy": 503,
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
    request_id: str | None = None
    """As in the X-Request-Id header, and in the server's log."""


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
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        field=field,
        request_id=logs.request_id.get(),
    )
    return Response(
        json.dumps(body.model_dump()),  # escapes lone surrogates, which users' text may hold
        status,
        {**_HEADERS_BY_STATUS.get(status, {}), **(headers or {})},
        MEDIA_TYPE,
    )


def from_error(error: GridproofError) -> Response:
    status = _STATUS_BY_CODE.get(error.code, 422 if isinstance(error, InvalidInput) else 500)
    if status == 500:
        log.error("%s", error)
    return problem(error.code, str(error), status=status, field=getattr(error, "field", None))


def internal_error() -> Response:
    return problem("internal_error", "The server's log has the details.", status=500)


def install(app: FastAPI) -> None:
    @app.exception_handler(GridproofError)
    async def on_own_error(request: Request, error: GridproofError) -> Response:
        if isinstance(error, UnknownPuzzle) and "puzzle" not in request.path_params:
            return problem(error.code, str(error), status=422, field=error.field)  # the URL exists
        return from_error(error)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_: Request, error: RequestValidationError) -> Response:
        return from_error(explain(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def on_disconnect(_: Request, error: ClientDisconnect) -> Response:
        return problem("bad_request", "The connection was closed before the body had arrived.")

    @app.exception_handler(HTTPException)
    async def on_http_error(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, GridproofError):  # FastAPI wraps errors in reading a body
            return from_error(error.__cause__)
        code = HTTPStatus(error.status_code).name.lower()
        return problem(code, error.detail, status=error.status_code, headers=error.headers)

    @app.exception_handler(Exception)
    async def on_bug(_: Request, error: Exception) -> Response:
        return internal_error()
