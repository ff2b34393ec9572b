"""What every request gets, whatever its route: an id, safe headers, metrics and a log line."""

import logging
import random
import re
import time
from http import HTTPMethod
from urllib.parse import quote, urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from db import tokens
from services.api.context import Context
from services.api.errors import problem
from workers.runtime import logs

access_log = logging.getLogger("gridproof.access")

_METHODS = frozenset(HTTPMethod)
_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,100}")
_NAMED_TOKEN = re.compile(f"{tokens.PREFIX}[0-9a-f]{{16,}}")
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class RequestMiddleware:
    """It also lets every GET route answer HEAD, which FastAPI does not do by itself."""

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._metrics = app, context.metrics
        self._public_url = quote(context.settings.public_url or "", safe=":/%[]").encode()
        self._logs_access = context.settings.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, method = time.perf_counter(), 0, scope["method"]
        if method == "HEAD":
            scope, send = {**scope, "method": "GET"}, _headers_only(send)
        request_id = dict(scope["headers"]).get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)
        logs.request_id.set(request_id.decode())

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], message["headers"]
                if status != 200:
                    headers = [self._with_public_url(name, value) for name, value in headers]
                message["headers"] = [*headers, *_SECURITY_HEADERS, (b"x-request-id", request_id)]
                label = scope["method"] if scope["method"] in _METHODS else "OTHER"
                self._metrics.record(label, _route_of(scope), status, time.perf_counter() - began)
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception:
            if not status:
                reply = problem(500, "internal_error", "The server's log has the details.")
                await reply(scope, receive, send_with_headers)
            raise  # The server logs it, and breaks off a reply that has begun.
        finally:
            if self._logs_access:
                _log_access(scope, method, status, time.perf_counter() - began)

    def _with_public_url(self, name: bytes, value: bytes) -> tuple[bytes, bytes]:
        """Behind a proxy, the scheme and the host of a request are not those that its user sees."""
        if name == b"location":
            value = self._public_url + urlsplit(value)._replace(scheme=b"", netloc=b"").geturl()
        return name, value


def _route_of(scope: Scope) -> str:
    """The path as it is declared, such as /v1/jobs/{id}."""
    return str(getattr(scope.get("route"), "path_format", "unmatched"))


def _headers_only(send: Send) -> Send:
    """End the reply after its headers. A stream takes that for a disconnection, and stops."""

    async def send_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            await send(message)
            await send({"type": "http.response.body"})

    return send_headers


def _log_access(scope: Scope, method: str, status: int, seconds: float) -> None:
    # The raw path is still percent-encoded, so it cannot forge a line.
    target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
    shown = _NAMED_TOKEN.sub("***", target.decode("ascii", "backslashreplace"))[:500]
    caller = scope.get("caller")
    fields = {
        "route": _route_of(scope),
        "status": status,
        "ms": round(seconds * 1000, 1),
        "client": (scope["client"] or [None])[0],
        "caller": caller and caller.name,
        "role": caller and caller.role,
    }
    access_log.info("%s %s", method, shown, extra={"fields": fields})
