"""A TCP relay on loopback that can go silent, as a network that drops every packet does."""

import contextlib
import socket
import threading

from tests.support.servers import free_port


class Relay:
    def __init__(self, server):
        self.port, self._target = free_port(), ("127.0.0.1", server.port)
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._silent = False
        self._live, self._lost = set(), set()  # the sockets that lead to the server
        self._changing = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _close(self._listener)

    def go_silent(self):
        """No byte passes, and neither end is told."""
        with self._changing:
            self._silent = True
            self._lost |= self._live

    def resume(self):
        """New connections work. The server drops the old ones, whose clients are never told."""
        with self._changing:
            self._silent = False
            for server in self._lost:
                _close(server)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError):
            server = socket.create_connection(self._target)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._changing:
                self._live.add(server)
                if self._silent:
                    self._lost.add(server)
            threading.Thread(target=self._pass, args=(server, client, server), daemon=True).start()
            self._pass(client, server, server)
            with self._changing:
                self._live.remove(server)

    def _pass(self, source, sink, server):
        with contextlib.suppress(OSError):
            while data := source.recv(2**16):
                if server not in self._lost:
                    sink.sendall(data)
        if server not in self._lost:
            _close(source)
            _close(sink)


def _close(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)  # wakes the thread that waits on it
    end.close()
