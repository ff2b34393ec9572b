"""Requests that would cost out of proportion, and how bad ones are explained.

benchmarks/limits.py measures the memory. These tests show that each guard acts.
"""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from services.api import route
from tests.support.api import Api
from tests.support.problems import assert_problem
from tests.support.waiting import eventually

PUZZLE = "/v1/puzzles/collect-all-coins"
JSON = {"Content-Type": "application/json"}
JOB = {"puzzle": "click-on-all", "R": 5, "C": 5}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Without tokens or workers."""
    with Api(tmp_path_factory.mktemp("api"), cors_origins="*,https://friend.example") as api:
        yield api


def connected(api, head):
    connection = socket.create_connection(("127.0.0.1", api.port), timeout=60)
    connection.sendall(head.replace("\n", "\r\n").encode())
    return connection


def test_a_large_json_body_is_refused_unparsed(api):
    many = b'{"instances":[' + b"{}," * 400_000  # A parser would miss the closing bracket.
    for path in (f"{PUZZLE}/answers", "/v1/jobs", "/v1/tokens"):
        for body in (many, iter([many])):  # With a Content-Length, and without.
            refused = api.http.post(path, content=body, headers=JSON)
            assert_problem(refused, 413, "body_too_large", hint="1,048,576 bytes")


@pytest.mark.parametrize("item", [b"0,", b"[],", b"[", b'{"a":0},', b'"a",'])
def test_an_answer_of_very_many_values_is_refused_unparsed(api, item):
    many = b'{"answer":[' + item * (9_000_000 // len(item))
    refused = api.http.post(f"{PUZZLE}/check", content=many, headers=JSON)
    assert_problem(refused, 422, "limit_exceeded", hint="too many values")


@pytest.mark.parametrize(
    "body", [b'{"answer": [1, ', b"[" * 5000, b'{"answer": "\xff"}', b"9" * 5000], ids=range(4)
)
def test_a_broken_body_is_refused(api, body):
    refused = api.http.post(f"{PUZZLE}/check", content=body, headers=JSON)
    assert_problem(refused, 422, "invalid_input", hint="not valid JSON")


def test_the_fullest_valid_bodies_are_accepted(api):
    instances = [{"R": 9, "C": 9, "r0": 1, "c0": 1}] * 1000
    padded = json.dumps({"instances": instances}, indent=8)
    found = api.http.post("/v1/puzzles/lilypads/answers", content=padded, headers=JSON)
    assert len(found.json()["items"]) == 1000
    labels = {f"key{n}": "," * 200 for n in range(20)}
    assert api.http.post("/v1/jobs", json=JOB | {"labels": labels}).json()["labels"] == labels
    query = [("label", f"{key}={value}") for key, value in labels.items()]
    assert len(api.http.get("/v1/jobs", params=query).json()["items"]) == 1


def test_large_bodies_and_replies_take_turns_and_a_slow_sender_holds_up_none(api):
    def check(columns):
        body = {"params": {"R": 1, "C": columns}, "answer": list(range(columns))}
        return api.http.post(f"{PUZZLE}/check", json=body).json()["answer"] == body["answer"]

    head = f"POST {PUZZLE}/check HTTP/1.1\nHost: localhost\nContent-Length: 9000000\n\n"
    with connected(api, head + " " * 2_000_000), ThreadPoolExecutor(4) as pool:
        assert all(pool.map(check, range(200_000, 200_004)))


def test_a_huge_query_is_refused(api):
    for query in ("&".join(f"label=k{n}=v" for n in range(101)), "label=k=" + "v" * 20_000):
        assert_problem(api.http.get(f"/v1/jobs?{query}"), 422, "limit_exceeded", hint="A query")


def test_a_sender_that_stalls_loses_its_slot(api, monkeypatch):
    monkeypatch.setattr(route, "_SENDER_SECONDS", 0.1)
    head = f"POST {PUZZLE}/answers HTTP/1.1\nHost: localhost\nContent-Length: 9\n\n"
    with connected(api, head) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_large_replies_that_nobody_reads_hold_up_none(api):
    head = f"GET {PUZZLE}/coverage?R=1-256&C=1-256 HTTP/1.1\nHost: localhost\n\n"
    with ExitStack() as unread:
        for _ in range(3):  # One more than the route serves at a time.
            assert unread.enter_context(connected(api, head)).recv(12) == b"HTTP/1.1 200"


def test_a_route_with_too_many_requests_is_busy_and_the_others_are_not(api, monkeypatch, caplog):
    monkeypatch.setattr(route, "_WAIT_SECONDS", 0.2)
    head = f"POST {PUZZLE}/gradings HTTP/1.1\nHost: localhost\nContent-Length: 9\n"

    def upload():
        return api.http.post(f"{PUZZLE}/gradings", content="")

    with ExitStack() as uploads:
        for _ in range(32):
            unfinished = uploads.enter_context(connected(api, f"{head}Expect: 100-continue\n\n"))
            assert b"100 Continue" in unfinished.recv(100)
        assert_problem(upload(), 503, "busy")
        assert upload().headers["retry-after"] == "2"
        assert api.http.get("/v1/jobs").is_success
    eventually(lambda: upload().status_code == 422)
    assert not [record for record in caplog.records if record.exc_info]


def test_head_does_not_wait_for_a_stream_to_end(api):
    job = api.client.submit(**JOB)
    assert api.http.head(f"/v1/jobs/{job.id}/events").status_code == 200
    assert api.http.get(f"/v1/jobs/{job.id}").json()["state"] == "queued"  # on the same connection


def test_without_a_public_url_a_redirect_is_only_a_path(api):
    assert api.http.get("/v1/jobs/?limit=1").headers["location"] == "/v1/jobs?limit=1"


def test_without_a_token_only_origins_listed_by_name_may_call(api):
    def status(origin):
        headers = {"Origin": origin, "Sec-Fetch-Site": "cross-site"}
        return api.http.get("/v1/jobs", headers=headers).status_code

    assert [status("https://friend.example"), status("https://other.example")] == [200, 403]


@pytest.mark.parametrize(
    ("path", "body", "field", "detail"),
    [
        ("answers", {"instances": [0]}, "instances", "Item 1 of instances must be a JSON object."),
        (
            "answers",
            {"instances": [{"R": 1, "C": 1}, {"R": "1"}]},
            "instances",
            "'R' in item 2 of instances must be a whole number.",
        ),
        ("answers", {"instances": [{"R": 0, "C": 1}]}, "R", "Item 1 of instances: R must be"),
        ("answers", {}, "instances", "instances is missing."),
        ("check", {"params": [], "answer": []}, "params", "params must be a JSON object."),
        ("/v1/jobs", JOB | {"labels": {"build": 41}}, "labels", "'build' in labels must be text."),
        ("/v1/jobs", JOB | {"force": "yes"}, "force", "force must be true or false."),
        ("/v1/jobs", JOB | {"R": [1]}, "R", "R must be a whole number, or an inclusive range"),
        ("/v1/jobs?limit=0", None, "limit", "limit must be at least 1."),
        ("/v1/jobs?puzzle=a b", None, "puzzle", "puzzle is empty or too long, or has a character"),
        ("/v1/jobs", JOB | {"where": {"r0": "1"}}, "where", "'r0' in where must be a whole number"),
        ("/v1/jobs", JOB | {"sample": 10**6}, "sample", "sample must be at most 100,000."),
        ("/v1/jobs?state=done", None, "state", "state must be 'queued', 'running'"),
        ("/v1/jobs?since=today", None, "since", "since must be a date or a time such as"),
    ],
)
def test_bad_input_is_explained_in_words(api, path, body, field, detail):
    path = path if path.startswith("/") else f"{PUZZLE}/{path}"
    refused = api.http.request("GET" if body is None else "POST", path, json=body)
    assert_problem(refused, 422, "invalid_input", field)
    assert refused.json()["detail"].startswith(detail)
