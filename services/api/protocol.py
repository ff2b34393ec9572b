"""uvicorn's HTTP protocol, with a limit on what comes before the body, for which it has none."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from services.api.problems import MEDIA_TYPE, problem

MAX_HEAD_BYTES = 2**16


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes = 0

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
        limit = f"past the limit of {MAX_HEAD_BYTES:,} bytes"
        if len(getattr(self, "url", b"")) >= MAX_HEAD_BYTES:
            reply = problem("uri_too_long", f"The URL is {limit}.")
        elif self._head_bytes > MAX_HEAD_BYTES:
            reply = problem("headers_too_large", f"The headers are {limit}.")
        else:
            reply = problem("bad_request", "The request is not valid HTTP.")
        head = (
            f"HTTP/1.1 {reply.status_code} {HTTPStatus(reply.status_code).phrase}\r\n"
            f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(reply.body)}\r\n"
            "connection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + reply.body)
        self.transport.close()
