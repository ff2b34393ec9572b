"""A web server on a free loopback port, for the tests that need someone else's."""

import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def status(code, body=b"", **headers):
    def reply(handler):
        handler.send_response(code)
        for name, value in {"content_length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return reply


class _Server(ThreadingHTTPServer):
    # Several senders can overflow the usual queue of five, and Linux then resets connections.
    request_queue_size = socket.SOMAXCONN


class Receiver:
    """It keeps each request's path, headers and body, and answers with `reply`."""

    def __init__(self, tls=None):
        self.requests, self.reply, self.closed = [], status(204), threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                receiver.requests.append((self.path, dict(self.headers), body))
                with contextlib.suppress(OSError):
                    receiver.reply(self)

            do_POST = do_CONNECT = do_GET

            def log_message(self, *_):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()
