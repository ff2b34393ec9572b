"""Run the app under uvicorn."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from db.connection.database import Database
from gridproof.errors import InvalidInput
from gridproof.settings.model import Settings
from services.api.app import create_app
from services.api.context import Context
from services.api.local import is_loopback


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


class Server(uvicorn.Server):
    has_ended = False

    def __init__(self, settings: Settings, database: Database) -> None:
        app = create_app(settings, database)
        self.context: Context = app.state.context
        config = uvicorn.Config(
            app,
            # httptools is faster, but it drops the body of a request that offers `Upgrade: h2c`,
            # and keeps any number of pipelined requests in memory.
            http="h11",
            h11_max_incomplete_event_size=2**16,
            ws="none",
            log_config=None,
            log_level="error",  # Its warnings are about what clients send, such as that offer.
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.context.closing.set()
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
                self.has_ended = True
                on_exit()

        thread = threading.Thread(target=serve, name="api", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.should_exit = True
            thread.join()
