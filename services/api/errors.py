"""One shape for every error: RFC 9457's `application/problem+json`, with a stable `code`."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match, Route

from gridproof.errors import GridproofError, InvalidInput, UnknownPuzzle, excerpt
from gridproof.findings.reports import Model
from services.api.route import body_limit
from workers.runtime import logs

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_STATUS_BY_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "unknown_puzzle": 404,
    "job_not_found": 404,
    "not_computed": 404,
    "token_not_found": 404,
    "conflict": 409,
    "idempotency_conflict": 409,
    "incomplete": 409,
    "nothing_damaged": 409,
    "too_many_jobs": 429,
    "plugin_error": 424,
    "verification_failed": 424,
    "database_unavailable": 503,
    "busy": 503,
    "interrupted": 503,
    "not_ready": 503,
    "disk_full": 507,
}
_HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "2"},
}
_COMPLAINTS = {
    "missing": "is missing",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "has too many digits",
    "int_from_float": "must be a whole number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "string_type": "must be text",
    "string_unicode": "must be valid Unicode text",
    "list_type": "must be a list",
    "dict_type": "must be a JSON object",
    "model_attributes_type": "must be a JSON object",
    "datetime_from_date_parsing": "must be a date or a time such as 2030-01-31T12:00:00Z",
    "float_parsing": "must be a number",
    "literal_error": "must be {expected}",
    "greater_than": "must be above {gt:,g}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_long": "may have at most {max_length:,} entries",
    "string_pattern_mismatch": "is empty or too long, or has a character that is not allowed",
    "value_error": "{error}",
}
# Pydantic puts the alternatives of a union into a location, as in `literal['a','b']` or `[key]`.
_NOT_A_NAME = re.compile(r"[a-z-]*\[.*\]")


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
    status: int,
    code: str,
    detail: str,
    field: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        field=field,
        request_id=logs.request_id.get(),
    )
    return Response(
        json.dumps(body.model_dump()),  # This escapes lone surrogates, which users' text may hold.
        status,
        {**_HEADERS_BY_STATUS.get(status, {}), **(headers or {})},
        MEDIA_TYPE,
    )


def from_error(error: GridproofError) -> Response:
    status = _STATUS_BY_CODE.get(error.code, 422 if isinstance(error, InvalidInput) else 500)
    if status == 500:
        log.error("%s", error)
    return problem(status, error.code, str(error), getattr(error, "field", None))


def install(app: FastAPI) -> None:
    @app.exception_handler(GridproofError)
    async def on_own_error(request: Request, error: GridproofError) -> Response:
        if isinstance(error, UnknownPuzzle) and "puzzle" not in request.path_params:
            return problem(422, error.code, str(error), error.field)  # The URL itself exists.
        return from_error(error)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(_: Request, error: RequestValidationError) -> Response:
        return from_error(explain(error.errors()[0]))

    @app.exception_handler(ClientDisconnect)
    async def on_disconnect(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "bad_request", "The connection was closed before the body arrived.")

    @app.exception_handler(405)
    async def on_wrong_method(request: Request, _: Exception) -> Response:
        """Starlette would list only the methods of the first route that has this path."""
        methods = {
            method
            for route in app.routes
            if isinstance(route, Route) and route.matches(request.scope)[0] is Match.PARTIAL
            for method in route.methods or ()
        } or {"GET"}  # The dashboard's files are not routes.
        allowed = ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
        detail = f"This path takes only {allowed}."
        return problem(405, "method_not_allowed", detail, headers={"Allow": allowed})

    @app.exception_handler(413)
    async def on_large_body(request: Request, _: Exception) -> Response:
        limit, setting = body_limit(request.scope["route"].policy.body, app.state.context.settings)
        detail = f"The body is past the limit of {limit:,} bytes ({setting})."
        return problem(413, "body_too_large", detail)

    @app.exception_handler(HTTPException)
    async def on_http_error(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, GridproofError):  # FastAPI wraps errors in reading a body.
            return from_error(error.__cause__)
        code = HTTPStatus(error.status_code).name.lower()
        return problem(error.status_code, code, error.detail, headers=error.headers)


def explain(error: Mapping[str, Any]) -> InvalidInput:
    """Say in words what pydantic found wrong with a request."""
    context = error.get("ctx", {})
    if isinstance(own := context.get("error"), InvalidInput):
        return own
    if error["type"] == "json_invalid":
        cause = f"{context['error']} at character {error['loc'][-1]}"
        return InvalidInput(f"The body is not valid JSON: {cause}.")
    source, *path = error["loc"]
    if not path:
        return InvalidInput("The body must be a JSON object, sent as application/json.")
    complaint = _COMPLAINTS.get(error["type"], "is not valid").format_map(context)
    return InvalidInput(f"{_place(source, path)} {complaint}.", field=str(path[0])[:40])


def _place(source: str, path: Sequence[int | str]) -> str:
    """For example, `instances.0.R` becomes "'R' in item 1 of instances"."""
    place = str(path[0])[:40]
    for part in path[1:] if source == "body" else ():
        if isinstance(part, int):
            place = f"item {part + 1} of {place}"
        elif not _NOT_A_NAME.fullmatch(part):
            place = f"{excerpt(part)} in {place}"
    return re.sub("^item ", "Item ", place)
