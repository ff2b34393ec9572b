"""Run the app under uvicorn."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from db.connection.database import Database
from gridproof.errors import InvalidInput
from gridproof.settings import Settings
from services.api.app import create_app
from services.api.context import Context
from services.api.endpoints import Endpoints
from services.api.front import Front
from services.api.guard import Guard, is_loopback
from services.api.limiter import Limiter
from services.api.protocol import Protocol
from services.api.shortcut import LookupShortcut

# The headers that a page on another site may read, besides the few that browsers always show.
_EXPOSED = (
    "Content-Disposition",
    "ETag",
    "Location",
    "Retry-After",
    "X-Request-Id",
    "X-Total-Count",
)


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Bind first, so that a bad address fails before anything else is started."""
    if not (is_loopback(host) or settings.token or settings.read_token):
        raise InvalidInput(
            f"Refusing to listen on {host} without a token, because anyone who can reach it "
            "could start jobs. Set GRIDPROOF_TOKEN, or use 127.0.0.1."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InvalidInput(f"Cannot listen on {host} port {port}: {cause}.") from None


def address_of(listener: socket.socket) -> str:
    """The URL at which this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _layered(context: Context) -> tuple[ASGIApp, LookupShortcut]:
    """The app within its layers, which a request passes from the last named to the first."""
    settings, routes = context.settings, create_app(context)
    endpoints = Endpoints(routes)
    guard = Guard(Limiter(routes, settings), endpoints, context.tokens, settings)
    app: ASGIApp = guard
    if settings.cors_origins:  # in front of the guard, because a preflight carries no token
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "HEAD", "POST", "DELETE"),
            allow_headers=("*",),
            expose_headers=_EXPOSED,
        )
    front = Front(app, endpoints, context.traffic, settings)
    return front, LookupShortcut(context, endpoints, guard)


class Server(uvicorn.Server):
    def __init__(self, settings: Settings, database: Database) -> None:
        self._context = Context(settings, database)
        app, shortcut = _layered(self._context)
        config = uvicorn.Config(
            app,
            http=partial(Protocol, shortcut),  # type: ignore[arg-type]
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._context.closing.set()
        await super().shutdown(sockets)

    @contextmanager
    def in_background(
        self, listener: socket.socket, on_exit: Callable[[], None] = lambda: None
    ) -> Iterator[None]:
        """Serve from a thread, which leaves the signals to the caller."""

        def serve() -> None:
            try:
                self.run([listener])
            finally:
                on_exit()

        thread = threading.Thread(target=serve, name="api", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.should_exit = True
            thread.join()
