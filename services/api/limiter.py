"""Bound the memory that requests take, one by one and all together."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import AsyncExitStack

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridproof import registry
from gridproof.errors import GridproofError, LimitExceeded
from gridproof.settings import Settings
from services.api.bodies import Bodies
from services.api.endpoints import Endpoint
from services.api.problems import from_error, problem
from services.api.replies import LARGE_BYTES, Replies

MAX_QUERY_BYTES = 16 * 2**10
# FastAPI takes time in the square of their number.
MAX_PARAMETERS = 100


class Limiter:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._bodies, self._replies = app, Bodies(settings), Replies()
        self._in_hand: defaultdict[Endpoint, int] = defaultdict(int)
        self._turns: dict[tuple[Endpoint, bool], asyncio.Semaphore] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        endpoint, query = scope["match"].endpoint, scope["query_string"]
        if len(query) > MAX_PARAMETERS and _is_too_long(query):
            limit = f"{MAX_PARAMETERS} parameters and {MAX_QUERY_BYTES:,} bytes"
            refusal = from_error(LimitExceeded(f"A query is limited to {limit}."))
            return await refusal(scope, receive, send)
        if self._in_hand[endpoint] >= endpoint.rule.in_hand:
            detail = f"This server has {endpoint.rule.in_hand:,} such requests in hand. Try again."
            return await problem("busy", detail)(scope, receive, send)
        parked = None

        def send_unless_large(message: Message) -> Awaitable[None]:
            nonlocal parked
            if len(message.get("body", b"")) < LARGE_BYTES or message.get("more_body"):
                return send(message)
            parked = self._replies.park(message["body"])
            return _nothing()

        self._in_hand[endpoint] += 1
        try:
            if endpoint.method == "GET" and not endpoint.rule.running:
                await self._app(scope, receive, send_unless_large)
            else:
                await self._serve_in_turn(endpoint, scope, receive, send_unless_large)
            # By now the route has let go of the reply, and of its turn.
            if parked:
                await self._replies.deliver(parked, send)
        finally:
            self._in_hand[endpoint] -= 1

    async def _serve_in_turn(
        self, endpoint: Endpoint, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """A request takes its turn only once its body has arrived, so a slow one holds up none."""
        async with AsyncExitStack() as held:
            try:
                body = await held.enter_async_context(self._bodies.received(scope, receive))
            except GridproofError as error:
                return await from_error(error)(scope, receive, send)
            except ClientDisconnect:
                return None
            if running := endpoint.rule.running:
                # Plug-ins take turns among themselves, since one of them may hang.
                line = endpoint, registry.BUILTIN.keys().isdisjoint(scope["path"].split("/"))
                turn = self._turns.setdefault(line, asyncio.Semaphore(running))
                await held.enter_async_context(turn)
            return await self._app(scope, await held.enter_async_context(body), send)


async def _nothing() -> None:
    """Unlike `sleep(0)`, this lets no other request run while the route still holds its reply."""


def _is_too_long(query: bytes) -> bool:
    return len(query) > MAX_QUERY_BYTES or query.count(b"&") >= MAX_PARAMETERS
