"""A lookup that is answered at once cannot be told from one that went through every layer."""

import socket

import pytest

from tests.support.problems import assert_problem
from tests.support.stack import Stack
from tests.support.waiting import eventually

PATH = "/v1/puzzles/lilypads/answer"
USUAL, REORDERED = f"{PATH}?R=5&C=6&r0=1&c0=2", f"{PATH}?C=6&R=5&r0=1&c0=2"
SETUPS = {
    "local": {},
    "team": {"token": "secret", "cors_origins": "https://example.org", "access_log": "true"},
}
# The header lets a test see which way its request went.
MARK_THE_SHORTCUT = """
    import sys
    if "up" in sys.orig_argv:
        from services.api import shortcut
        reply_with = shortcut.reply_with
        def marked(*arguments):
            status, headers, body = reply_with(*arguments)
            return status, [*headers, (b"shortcut", b"taken")], body
        shortcut.reply_with = marked
"""


@pytest.fixture(scope="module", params=SETUPS)
def up(request, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("shortcut"), **SETUPS[request.param]) as stack:
        stack.patch(MARK_THE_SHORTCUT)
        stack.start_up()
        stack.finish(stack.client.submit("lilypads", R=5, C=6))
        yield stack


def at_once(up, **headers):
    def taken():
        reply = up.http.get(USUAL, headers=headers)
        return reply.headers.pop("shortcut", None) and reply

    return eventually(taken, every=0.005)


def raw(up, target):
    return f"GET {target} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n\r\n"


@pytest.mark.parametrize("revalidating", [False, True])
def test_both_ways_give_the_same_reply(up, revalidating):
    headers = {"x-request-id": "mine"}
    if revalidating:
        headers["if-none-match"] = up.http.get(USUAL).headers["etag"]
    replies = at_once(up, **headers), up.http.get(REORDERED, headers=headers)
    quick, slow = ((r.status_code, {**r.headers, "date": ""}, r.content) for r in replies)
    assert quick == slow
    assert quick[0] == (304 if revalidating else 200)


def test_it_is_counted_and_logged(up):
    def counted():
        lines = up.http.get("/metrics").text.splitlines()
        return [float(line.split()[-1]) for line in lines if '/answer",status="200"' in line]

    at_once(up, **{"x-request-id": "logged"})
    (before,) = counted()
    assert "taken" in [up.http.get(USUAL).headers.get("shortcut") for _ in range(20)]
    assert counted() == [before + 20]
    assert ("logged" in up.logs()) == ("access_log" in up.settings)


def test_a_warm_cache_lets_nobody_past_the_guard(up):
    if "token" in up.settings:
        refused = [({"authorization": "Bearer wrong"}, 401), ({"authorization": ""}, 401)]
    else:
        refused = [({"host": "example.org"}, 403), ({"sec-fetch-site": "cross-site"}, 403)]
    for headers, status in refused:
        at_once(up)
        assert up.http.get(USUAL, headers=headers).status_code == status
    at_once(up)
    assert_problem(up.http.get(USUAL.replace("r0=1", "r0=5")), 422, "invalid_input", "r0")


def test_pipelined_requests_are_answered_in_order(up):
    targets = [USUAL, "/v1/jobs/none", *[USUAL] * 2000, "/v1/jobs/none"]
    at_once(up)
    with socket.create_connection(("127.0.0.1", up.port), 60) as connection:
        connection.sendall("".join(raw(up, target) for target in targets).encode())
        statuses = []
        with connection.makefile("rb") as lines:
            while len(statuses) < len(targets):
                statuses += [rest[:3] for rest in lines.readline().split(b"HTTP/1.1 ")[1:]]
    assert statuses == [b"200" if target == USUAL else b"404" for target in targets]
