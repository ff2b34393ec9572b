"""The class of every API route, which enforces the role and the limits that the route declares.

A FastAPI dependency could not do this, because FastAPI reads and parses a body before it runs any.
"""

import asyncio
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Literal, TypeAlias, TypeVar

from fastapi import APIRouter, HTTPException, Request
from fastapi.routing import APIRoute
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridproof import registry
from gridproof.errors import GridproofError, LimitExceeded
from gridproof.schemas.roles import Role
from gridproof.settings.model import Settings
from services.api.auth import Authenticator
from services.api.context import Context

Body: TypeAlias = Literal["json", "answer", "upload", "source"]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# FastAPI takes time in the square of the number of parameters.
_MAX_PARAMETERS, _MAX_QUERY_BYTES = 100, 16 * 2**10
_WAIT_SECONDS = 10
_SENDER_SECONDS = 60
CHUNK_BYTES = 2**18


class Busy(GridproofError):
    code = "busy"


class BreakOff(Exception):
    """Leave a reply unfinished. The server then closes its connection, which tells the client."""


@dataclass(frozen=True)
class Policy:
    role: Role | None
    """The least role that may call the route, or None if it needs no token."""
    max_concurrent: int | None = None
    """For a costly route: how many requests one process serves at a time. The others wait."""
    body: Body = "json"
    """What the body holds, which decides how large it may be."""
    reader_seconds: float = 60
    """How long a client may stop reading a long reply before it is cut off."""
    direct: bool = False
    """The endpoint takes the context, the request and the path's parameters, and returns a
    `Response`. It is called without FastAPI's injection, which would halve the rate of lookups."""

    def __call__(self, endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["policy"] = self
        return endpoint


class Route(APIRoute):
    """Its endpoint must be decorated with a `Policy`, so that no route is left open by mistake."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if "policy" not in vars(endpoint):
            raise TypeError(f"{endpoint.__name__} needs a @Policy below its route's decorator.")
        self.policy: Policy = vars(endpoint)["policy"]
        options["operation_id"] = endpoint.__name__
        super().__init__(path, endpoint, **options)
        if role := self.policy.role:
            self.description = f"{self.description}\n\nRole: `{role}`.".strip()
            # The empty alternative is for a server that has no token.
            self.openapi_extra = {"security": [{"token": []}, {}], **(self.openapi_extra or {})}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in (self.methods or ()):
            raise HTTPException(405)
        request, policy = Request(scope), self.policy
        context: Context = request.app.state.context
        if policy.role:
            scope["caller"] = caller = await context.auth.identify(request)
            caller.require(policy.role)
        _check_query(scope["query_string"])
        client = _Client(context.auth, request, receive, send, policy.reader_seconds)
        app = partial(self._call_directly, context, request) if policy.direct else self.app
        if scope["method"] != "GET":
            limit, _ = body_limit(policy.body, context.settings)
            if int(request.headers.get("content-length", 0)) > limit:
                raise HTTPException(413)  # Starlette would refuse this one in plain text.
            app, receive = RequestBodyLimitMiddleware(app, limit), client.receive
        if policy.max_concurrent:
            # Plug-ins have slots of their own, because one of them may hang.
            key = self.name, request.path_params.get("puzzle") in registry.BUILTIN
            slots = context.slots.setdefault(key, asyncio.Semaphore(policy.max_concurrent))
            app = partial(_in_a_slot, slots, app)
        try:
            await app(scope, receive, client.send)
            if client.large_body:
                await client.send_from(client.large_body)
        except BreakOff:
            pass

    async def _call_directly(
        self, context: Context, request: Request, scope: Scope, receive: Receive, send: Send
    ) -> None:
        response = await self.endpoint(context, request, **scope["path_params"])
        await response(scope, receive, send)


def new_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)


def body_limit(body: Body, settings: Settings) -> tuple[int, str]:
    """The limit in bytes, and the setting that decides it.

    Parsed JSON can take 25 times its size, so only an answer to check may have much of it.
    """
    general = settings.max_body_bytes, "GRIDPROOF_MAX_BODY_BYTES"
    full_batch = 2**10 * max(settings.max_batch, 2**10), "GRIDPROOF_MAX_BATCH"
    return {
        "json": min(general, full_batch),
        "answer": general,
        "upload": (settings.max_upload_bytes, "GRIDPROOF_MAX_UPLOAD_BYTES"),
        "source": (settings.max_source_bytes, "GRIDPROOF_MAX_SOURCE_BYTES"),
    }[body]


def _check_query(query: bytes) -> None:
    if len(query) > _MAX_QUERY_BYTES or query.count(b"&") >= _MAX_PARAMETERS:
        limit = f"{_MAX_PARAMETERS} parameters and {_MAX_QUERY_BYTES:,} bytes"
        raise LimitExceeded(f"A query is limited to {limit}.")


async def _in_a_slot(
    slots: asyncio.Semaphore, app: ASGIApp, scope: Scope, receive: Receive, send: Send
) -> None:
    try:
        await asyncio.wait_for(slots.acquire(), _WAIT_SECONDS)
    except TimeoutError:
        raise Busy("This server is busy with other requests of this kind. Try again.") from None
    try:
        await app(scope, receive, send)
    finally:
        slots.release()


@dataclass(slots=True)
class _Client:
    """Guards an upload or a stream, which can last for hours.

    With every piece, the client's token must still be valid and the client must not have stalled.
    """

    _auth: Authenticator
    _request: Request
    _receive: Receive
    _send: Send
    _reader_seconds: float
    large_body: IO[bytes] | None = None
    """A large reply waits in this file, so that a slow reader holds neither memory nor a slot."""

    async def receive(self) -> Message:
        try:
            message = await asyncio.wait_for(self._receive(), _SENDER_SECONDS)
        except TimeoutError:
            raise HTTPException(408, "The rest of the body did not arrive.") from None
        await self._auth.identify(self._request)
        return message

    async def send(self, message: Message) -> None:
        if message.get("more_body"):
            try:
                await self._auth.identify(self._request)
                async with asyncio.timeout(self._reader_seconds):
                    await self._send(message)
            except (GridproofError, TimeoutError):
                raise BreakOff from None
        elif len(message.get("body", b"")) < CHUNK_BYTES:
            await self._send(message)
        else:
            self.large_body = tempfile.TemporaryFile()  # noqa: SIM115
            self.large_body.write(message["body"])

    async def send_from(self, file: IO[bytes]) -> None:
        with file:
            file.seek(0)
            while chunk := file.read(CHUNK_BYTES):
                await self.send({"type": "http.response.body", "body": chunk, "more_body": True})
        await self.send({"type": "http.response.body"})
