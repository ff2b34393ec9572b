"""The class of every API route, which enforces the role and the limits that the route declares.

A FastAPI dependency could not do this, because FastAPI reads and parses a body before it runs any.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Literal, TypeAlias, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import request_response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridproof import registry
from gridproof.errors import GridproofError, LimitExceeded
from gridproof.schemas.roles import Role
from gridproof.settings import Settings
from services.api.auth import TokenExpired
from services.api.context import Context

Body: TypeAlias = Literal["json", "answer", "upload", "source"]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# FastAPI takes time in the square of the number of parameters.
_MAX_PARAMETERS, _MAX_QUERY_BYTES = 100, 16 * 2**10
_WAIT_SECONDS = 10
_STALL_SECONDS = 60
_CHUNK_BYTES = 2**18


class Busy(GridproofError):
    code = "busy"


@dataclass(frozen=True)
class Policy:
    role: Role | None
    """The least role that may call the route, or None if it needs no token."""
    max_concurrent: int | None = None
    """For a costly route: how many requests one process serves at a time. The others wait."""
    body: Body = "json"
    """What the body holds, which decides how large it may be."""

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
        if endpoint.__annotations__ == {"request": Request, "return": Response}:
            # With nothing to inject or to serialise, Starlette calls it in a fraction of the time.
            self.app = request_response(endpoint)
        if role := self.policy.role:
            self.description = f"{self.description}\n\nRole: `{role}`.".strip()
            # The empty alternative is for a server that has no token.
            self.openapi_extra = {"security": [{"token": []}, {}], **(self.openapi_extra or {})}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in (self.methods or ()):
            raise HTTPException(405)
        request, app = Request(scope), super().handle
        context: Context = request.app.state.context
        if self.policy.role:
            scope["caller"] = caller = await context.auth.identify(request)
            caller.require(self.policy.role)
            if caller.name:
                receive, send = context.auth.while_valid(request, receive, send)
        _check_query(scope["query_string"])
        if scope["method"] != "GET":
            limit, _ = body_limit(self.policy.body, context.settings)
            if int(request.headers.get("content-length", 0)) > limit:
                raise HTTPException(413)  # Starlette would refuse this one in plain text.
            app, receive = RequestBodyLimitMiddleware(app, limit), partial(_in_time, receive)
        # The server closes a connection whose reply is left unfinished.
        with suppress(TokenExpired, ReaderStalled):
            await _serve(app, self._slot(request), scope, receive, send)

    def _slot(self, request: Request) -> AbstractAsyncContextManager[None]:
        if self.policy.max_concurrent is None:
            return nullcontext()
        # Plug-ins have slots of their own, because one of them may hang.
        is_builtin = request.path_params.get("puzzle") in registry.BUILTIN
        slots: dict[object, asyncio.Semaphore] = request.app.state.slots
        new = asyncio.Semaphore(self.policy.max_concurrent)
        return _acquired(slots.setdefault((self.name, is_builtin), new))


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


async def _in_time(receive: Receive) -> Message:
    """A client that has stopped sending its body must not keep its slot for ever."""
    try:
        return await asyncio.wait_for(receive(), _STALL_SECONDS)
    except TimeoutError:
        raise HTTPException(408, "The rest of the body did not arrive.") from None


@asynccontextmanager
async def _acquired(slots: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        await asyncio.wait_for(slots.acquire(), _WAIT_SECONDS)
    except TimeoutError:
        raise Busy("This server is busy with other requests of this kind. Try again.") from None
    try:
        yield
    finally:
        slots.release()


async def _serve(
    app: ASGIApp,
    slot: AbstractAsyncContextManager[None],
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    """A large reply is sent from a file, so that a slow reader holds neither memory nor a slot."""
    file: IO[bytes] | None = None

    async def send_or_save(message: Message) -> None:
        nonlocal file
        if len(message.get("body", b"")) < _CHUNK_BYTES or message.get("more_body"):
            await send(message)
        else:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            file.write(message["body"])

    async with slot:
        await app(scope, receive, send_or_save)
    if file:
        with file:
            await send_file(file, send, _STALL_SECONDS)
        await send({"type": "http.response.body"})


class ReaderStalled(Exception):
    """The client has stopped reading its reply."""


async def send_file(file: IO[bytes], send: Send, stall_seconds: float) -> None:
    """Send a whole file as part of a reply's body, at the pace at which the client reads."""
    file.seek(0)
    while chunk := file.read(_CHUNK_BYTES):
        try:
            async with asyncio.timeout(stall_seconds):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except TimeoutError:
            raise ReaderStalled from None
