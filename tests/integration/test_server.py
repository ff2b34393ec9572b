"""What depends on the HTTP server below the app: upgrades, pipelining and endless heads."""

import json
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support.programs import need

JOB = {"puzzle": "click-on-all", "R": 2, "C": 2}
PING = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def test_a_post_that_offers_http2_keeps_its_body(api):
    """Java's HttpClient makes this offer by default."""
    command = [need("curl"), "-sS", "--noproxy", "*", "--http2", f"{api.url}/v1/jobs"]
    command += ["-H", "Content-Type: application/json", "-d", json.dumps(JOB)]
    job = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (job["puzzle"], job["total"]) == ("click-on-all", 1)


def test_pipelined_requests_are_answered_in_order(api):
    missing = PING.replace(b"healthz", b"v1/jobs/none")
    requests = [PING, missing, *[PING] * 100, missing]
    with socket.create_connection(("127.0.0.1", api.port), 60) as connection:
        connection.sendall(b"".join(requests))
        statuses = []
        with connection.makefile("rb") as lines:
            while len(statuses) < len(requests):
                statuses += [rest[:3] for rest in lines.readline().split(b"HTTP/1.1 ")[1:]]
    assert statuses == [b"200" if request == PING else b"404" for request in requests]


def test_pipelined_requests_are_taken_in_no_faster_than_they_are_answered(api):
    """The sender is held up once the kernel's buffers are full, which takes a few megabytes."""
    megabyte, sent = PING * (2**20 // len(PING)), 0
    with socket.create_connection(("127.0.0.1", api.port), timeout=1) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**16)
        with suppress(TimeoutError):
            while sent < 16:
                connection.sendall(megabyte)
                sent += 1
    assert sent < 8
    assert api.http.get("/healthz").is_success


@pytest.mark.parametrize("start", [b"GET /?", b"GET / HTTP/1.1\r\nX-Long: "])
def test_a_head_without_end_is_cut_off(api, start):
    with socket.create_connection(("127.0.0.1", api.port), 60) as connection:
        with pytest.raises(ConnectionError):
            connection.sendall(start + b"a" * 64 * 2**20)
        assert connection.recv(100).startswith(b"HTTP/1.1 4")
