"""The outermost layer: it finds each request's route, gives it an id, and accounts for it."""

import logging
import random
import re
import time
from collections.abc import Awaitable
from urllib.parse import quote, unquote, urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from db import tokens
from gridproof.settings import Settings
from services.api.endpoints import UNMATCHED, Endpoints
from services.api.problems import internal_error
from services.api.traffic import Traffic
from workers.runtime import logs

access_log = logging.getLogger("gridproof.access")

_REQUEST_ID = re.compile(rb"[A-Za-z0-9_.:=-]{1,100}")
_NAMED_TOKEN = re.compile(f"{tokens.PREFIX}[0-9a-f]{{16,}}")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
SECURITY_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Front:
    """The layers behind it find the route in `scope["match"]`, and see HEAD as GET."""

    def __init__(
        self, app: ASGIApp, endpoints: Endpoints, traffic: Traffic, settings: Settings
    ) -> None:
        self._app, self._endpoints, self._traffic = app, endpoints, traffic
        self._public_url = quote(settings.public_url or "", safe=":/%[]").encode()
        self._public_path = unquote(urlsplit(settings.public_url or "").path)
        self._logs_access = settings.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, method = time.perf_counter(), 0, scope["method"]
        if method == "HEAD":
            scope, send = {**scope, "method": "GET"}, _headers_only(send)
        match = self._endpoints.match(scope["method"], scope["path"])
        if match.endpoint.route is UNMATCHED and self._strip_public_path(scope):
            match = self._endpoints.match(scope["method"], scope["path"])
        scope["match"], id_header = match, identify(scope)

        def send_completed(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status, headers = message["status"], message["headers"]
                if status != 200:
                    headers = [self._public(name, value) for name, value in headers]
                message["headers"] = [*headers, *SECURITY_HEADERS, id_header]
                self._traffic.record(match.endpoint, status, time.perf_counter() - began)
            return send(message)

        try:
            await self._app(scope, receive, send_completed)
        except Exception:
            if not status:
                await internal_error()(scope, receive, send_completed)
            raise  # for uvicorn to log, and to break off a reply that has begun
        finally:
            if self._logs_access:
                log_access(scope, method, status, time.perf_counter() - began)

    def _strip_public_path(self, scope: Scope) -> bool:
        """The pages link to the public path, also when they are opened without the proxy."""
        if not (self._public_path and f"{scope['path']}/".startswith(f"{self._public_path}/")):
            return False
        scope["path"] = scope["path"].removeprefix(self._public_path) or "/"
        return True

    def _public(self, name: bytes, value: bytes) -> tuple[bytes, bytes]:
        """Routes write `Location` as a path on this server."""
        return name, self._public_url + value if name == b"location" else value


def identify(scope: Scope) -> tuple[bytes, bytes]:
    """Put the request's headers in `scope["header_values"]`, and return the header with its id."""
    scope["header_values"] = dict(scope["headers"])
    request_id = scope["header_values"].get(b"x-request-id")
    if not (request_id and _REQUEST_ID.fullmatch(request_id)):
        request_id = b"%016x" % random.getrandbits(64)
    logs.request_id.set(request_id.decode())
    return b"x-request-id", request_id


def _headers_only(send: Send) -> Send:
    """End the reply after its headers. A stream takes that for a disconnection, and stops."""

    async def send_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            await send(message)
            await send({"type": "http.response.body"})

    return send_headers


def log_access(scope: Scope, method: str, status: int, seconds: float) -> None:
    # The raw path is still percent-encoded, so it cannot forge a line.
    target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
    shown = _NAMED_TOKEN.sub("***", target.decode("ascii", "backslashreplace"))[:500]
    caller = scope.get("caller")
    fields = {
        "route": scope["match"].endpoint.route,
        "status": status,
        "ms": round(seconds * 1000, 1),
        "client": (scope["client"] or [None])[0],
        "caller": caller and caller.name,
        "role": caller and caller.role,
    }
    access_log.info("%s %s", method, shown, extra={"fields": fields})
