"""Let a request through only if its caller has the route's role."""

import ipaddress
import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, urlsplit

from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridproof.errors import GridproofError
from gridproof.settings import Settings
from services.api.access import Caller, Forbidden, Unauthorized
from services.api.endpoints import UNMATCHED, Endpoints
from services.api.problems import from_error, problem
from services.api.token_cache import TokenCache

_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::[0-9]+)?")
_LOCAL_USER = Caller("admin")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """The routes behind it find who is asking in `scope["caller"]`."""

    def __init__(
        self, app: ASGIApp, endpoints: Endpoints, tokens: TokenCache, settings: Settings
    ) -> None:
        self._app, self._endpoints, self._tokens = app, endpoints, tokens
        self._needs_token = bool(settings.token or settings.read_token)
        public = urlsplit(settings.public_url or "")
        origins = [*settings.cors_origins, f"{public.scheme}://{public.netloc.lower()}"]
        self._trusted_origins = {origin.encode() for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        endpoint = scope["match"].endpoint
        role = endpoint.rule.role
        app = (endpoint.route is UNMATCHED and self._for_no_route(scope)) or self._app
        try:
            if not self._needs_token:
                self._admit_local(scope)
            elif role:
                token = _bearer_token(scope)
                if not (caller := await self._tokens.caller(token)):
                    raise Unauthorized
                scope["caller"] = caller
                caller.require(role)
                if caller.name and endpoint.rule.lasts:
                    return await self._serve_until_revoked(app, token, scope, receive, send)
        except GridproofError as error:
            return await from_error(error)(scope, receive, send)
        return await app(scope, receive, send)

    def admits_at_once(self, scope: Scope) -> bool:
        """False if the database would have to be asked first. A refusal raises."""
        if not self._needs_token:
            self._admit_local(scope)
        elif caller := self._tokens.known(_bearer_token(scope)):
            scope["caller"] = caller
            caller.require(scope["match"].endpoint.rule.role)
        else:
            return False
        return True

    def _admit_local(self, scope: Scope) -> None:
        is_public = scope["match"].endpoint.rule.role is None
        self._require_local(scope["header_values"], is_public)
        scope["caller"] = _LOCAL_USER

    async def _serve_until_revoked(
        self, app: ASGIApp, token: bytes, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """An upload or a stream can last for hours, and must not outlast its token."""

        async def receive_checked() -> Message:
            message = await receive()
            if message.get("body") and not await self._tokens.caller(token):
                raise Unauthorized
            return message

        async def send_checked(message: Message) -> None:
            if message.get("more_body"):
                caller = None
                with suppress(GridproofError):
                    caller = await self._tokens.caller(token)
                if not caller:
                    raise _Revoked
            await send(message)

        with suppress(_Revoked):  # uvicorn breaks off a reply that is left unfinished
            await app(scope, receive_checked, send_checked)

    def _require_local(self, headers: dict[bytes, bytes], is_public: bool) -> None:
        """Without a token, keep other sites out: by Origin, and by Host against DNS rebinding."""
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if not _names_this_machine(host):
            raise Forbidden(
                "Without a token, the Host must be localhost or loopback. "
                "To serve under another name, set GRIDPROOF_TOKEN."
            )
        if is_public or (origin in self._trusted_origins and origin != b"*"):
            return
        is_foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        if is_foreign or (origin is not None and origin != b"http://" + host):
            raise Forbidden("Without a token, requests from other sites are refused.")

    def _for_no_route(self, scope: Scope) -> Response | None:
        """FastAPI's own 405 lists one route's methods only, and its redirects guess the scheme."""
        if allowed := ", ".join(scope["match"].allowed):
            detail = f"This path takes only {allowed}."
            return problem("method_not_allowed", detail, headers={"Allow": allowed})
        path, query = scope["path"].rstrip("/"), scope["query_string"].decode("latin-1")
        if self._endpoints.exists(path):
            return RedirectResponse(quote(path) + (f"?{query}" if query else ""))
        return None


class _Revoked(Exception):
    """The token of a stream is no longer known to be valid."""


def _bearer_token(scope: Scope) -> bytes:
    scheme, _, token = scope["header_values"].get(b"authorization", b"").partition(b" ")
    return bytes(token.strip()) if scheme.lower() == b"bearer" else b""


@lru_cache(maxsize=16)
def _names_this_machine(host: bytes) -> bool:
    match = _HOST.fullmatch(host.decode("latin-1"))
    return match is not None and is_loopback(match[1] or match[2])
