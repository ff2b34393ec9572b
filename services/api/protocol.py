"""uvicorn's HTTP protocol, with a limit on a request's head and a shortcut for lookups."""

from typing import Any, cast

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from services.api.problems import problem
from services.api.routes.answers import Reply
from services.api.shortcut import LookupShortcut
from workers.runtime import logs

MAX_HEAD_BYTES = 2**16


class Protocol(HttpToolsProtocol):
    def __init__(self, shortcut: LookupShortcut, **options: Any) -> None:
        super().__init__(**options)
        self._shortcut, self._head_bytes = shortcut, 0

    def data_received(self, data: bytes) -> None:
        """Count only data that lies wholly within one head, which leaves usual requests alone."""
        begun = self.scope
        super().data_received(data)
        if self.scope is not begun:
            self._head_bytes = 0
        elif begun is not None and "path" not in begun:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response("")

    def send_400_response(self, msg: str) -> None:
        """Refuse in the shape of every other error."""
        logs.request_id.set(None)  # it may be that of an earlier lookup on this connection
        limit = f"past the limit of {MAX_HEAD_BYTES:,} bytes"
        if len(getattr(self, "url", b"")) >= MAX_HEAD_BYTES:
            reply = problem("uri_too_long", f"The URL is {limit}.")
        elif self._head_bytes > MAX_HEAD_BYTES:
            reply = problem("headers_too_large", f"The headers are {limit}.")
        else:
            reply = problem("bad_request", "The request is not valid HTTP.")
        headers = [*reply.raw_headers, (b"connection", b"close")]
        self._write(reply.status_code, headers, bytes(reply.body))
        self.transport.close()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        """uvicorn calls this when it is a request's turn to be answered."""
        is_plain = cycle.keep_alive and not self.flow.write_paused
        if reply := is_plain and self._shortcut.reply(cast(Scope, cycle.scope)):
            # All requests that have arrived are worked out first, and then all are answered.
            # Taking turns with the kernel for each would keep the processor's caches cold.
            self.loop.call_soon(self._finish, cycle, reply)
        else:
            super()._start_asgi_task(cycle, app)

    def _finish(self, cycle: RequestResponseCycle, reply: Reply) -> None:
        if not self.transport.is_closing():
            self._write(*reply)
            cycle.response_started = cycle.response_complete = True
            if not cycle.keep_alive:  # the server has begun to shut down
                self.transport.close()
            self.on_response_complete()

    def _write(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        lines = map(b": ".join, (*self.server_state.default_headers, *headers))
        self.transport.write(STATUS_LINE[status] + b"\r\n".join((*lines, b"", body)))
