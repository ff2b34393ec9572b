"""Tokens, the checks that stand in for them on loopback, and the limits."""

import httpx
import pytest

from tests.support.api import Api, bearer
from tests.support.problems import assert_problem
from tests.support.servers import PASSWORD, free_port
from tests.support.stack import Stack
from tests.support.waiting import eventually

JOB = {"puzzle": "click-on-all", "R": 5, "C": 5}
CHECK = {"params": {"R": 1, "C": 1}, "answer": [0, 0]}
PUZZLE = "/v1/puzzles/click-on-all"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """With tokens, no workers, and a broker that is not there."""
    broker = f"redis://:{PASSWORD}@127.0.0.1:{free_port()}"
    secrets = {"token": "full-secret", "read_token": "read-secret", "broker_url": broker}
    with Stack(tmp_path_factory.mktemp("locked"), **secrets) as stack:
        stack.start_api()
        yield stack


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Without tokens or workers, and with low limits."""
    limits = {"max_cells": 100, "max_steps": 500, "max_body_bytes": 1000, "max_upload_bytes": 2000}
    limits |= {"max_batch": 6, "max_open_jobs": 2, "answer_wait_seconds": 0.2}
    with Api(tmp_path_factory.mktemp("small"), **limits) as api:
        yield api


@pytest.mark.parametrize("command", ["api", "up"])
def test_only_loopback_is_served_without_a_token(embedded, command):
    refused = embedded.run(command, "--host", "0.0.0.0", "--port", embedded.port, expect=2)
    assert "GRIDPROOF_TOKEN" in refused.stderr


def test_a_port_in_use_is_named(small, embedded):
    assert "in use" in embedded.run("up", "--port", small.port, expect=2).stderr


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer full-secre", "Basic full-secret"])
def test_every_route_with_data_needs_a_token(locked, header):
    paths = locked.http.get("/openapi.json").json()["paths"]
    for path in paths.keys() - {"/healthz", "/readyz", "/readyz/lookups"}:
        for method in paths[path]:
            response = locked.http.request(method, path, headers={"Authorization": header})
            assert_problem(response, 401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
    assert httpx.get(f"{locked.url}/healthz", trust_env=False).status_code == 200


def test_the_read_token_only_reads(locked):
    job, reader = locked.client.submit(**JOB), bearer("read-secret")
    assert locked.http.get(f"/v1/jobs/{job.id}", headers=reader).status_code == 200
    assert locked.http.post(f"{PUZZLE}/check", json=CHECK, headers=reader).json()["valid"]
    assert locked.http.post(f"{PUZZLE}/answers", json={"instances": []}, headers=reader).is_success
    changes = ["/v1/jobs", f"/v1/jobs/{job.id}/cancel", f"/v1/jobs/{job.id}/retry"]
    for path in [*changes, f"{PUZZLE}/answer?R=1&C=1", f"{PUZZLE}/gradings"]:
        assert_problem(locked.http.post(path, json=JOB, headers=reader), 403, "forbidden")


def test_no_secret_shows_while_the_broker_is_down(locked):
    job = locked.client.submit(**JOB)
    eventually(lambda: locked.client.job(job.id).waiting.code == "broker_unreachable")
    assert_problem(locked.http.get("/readyz"), 503, "not_ready", hint="broker, workers")
    shown = locked.logs() + locked.http.get("/v1/jobs").text + locked.http.get("/metrics").text
    assert "unreachable" in shown
    assert not any(secret in shown for secret in (PASSWORD, "full-secret", "read-secret"))


@pytest.mark.parametrize(
    ("password", "cause"),
    [(f"not-{PASSWORD}", "authentication failed"), (PASSWORD, '"misspelt" does not exist')],
)
def test_a_database_that_refuses_ends_the_start_and_no_password_shows(
    embedded, postgres, password, cause
):
    embedded.settings["database_url"] = postgres.url("misspelt").replace(PASSWORD, password)
    refused = embedded.run("worker", expect=1, timeout=60).stderr
    assert cause in refused
    assert PASSWORD not in refused


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example:8000"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_can_neither_start_jobs_nor_read(small, headers):
    assert_problem(small.http.post("/v1/jobs", json=JOB, headers=headers), 403, "forbidden")
    assert_problem(small.http.get("/v1/jobs", headers=headers), 403, "forbidden")


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_our_own_pages_are_let_in(small, host):
    assert small.http.get("/v1/jobs", headers={"Host": host, "Origin": f"http://{host}"}).is_success


def test_without_a_token_its_user_is_an_admin_and_no_token_can_be_made(small):
    assert small.http.get("/v1/me").json() == {"name": None, "role": "admin", "named_tokens": False}
    refused = small.http.post("/v1/tokens", json={"name": "ci", "role": "read"})
    assert_problem(refused, 409, "conflict", hint="GRIDPROOF_TOKEN")


def test_each_limit_is_named(small):
    def refused(path, status, code, field, limit, **request):
        assert_problem(small.http.post(path, **request), status, code, field, f"GRIDPROOF_{limit}")

    refused(f"{PUZZLE}/answer?R=11&C=10", 422, "limit_exceeded", "R", "MAX_CELLS")
    wide = JOB | {"R": [1, 10], "C": [1, 10]}
    refused("/v1/jobs", 422, "limit_exceeded", "R", "MAX_STEPS", json=wide)
    many, large = {"instances": [{"R": 1, "C": 1}] * 7}, {"instances": [{"R": 10, "C": 10}] * 6}
    refused(f"{PUZZLE}/answers", 422, "limit_exceeded", "instances", "MAX_BATCH", json=many)
    refused(f"{PUZZLE}/answers", 422, "limit_exceeded", "instances", "MAX_CELLS", json=large)
    for body in (b" " * 2001, iter([b" " * 700] * 3)):  # with a Content-Length, and without
        refused(f"{PUZZLE}/check", 413, "body_too_large", None, "MAX_BODY_BYTES", content=body)
    for body in (b" " * 2001, iter([b" " * 700] * 3)):
        refused(f"{PUZZLE}/gradings", 413, "body_too_large", None, "MAX_UPLOAD_BYTES", content=body)

    first, _ = small.client.submit(**JOB), small.client.submit(**JOB)
    assert first.waiting.code == "no_workers"
    refused("/v1/jobs", 429, "too_many_jobs", None, "MAX_OPEN_JOBS", json=JOB)
    single = small.http.post(f"{PUZZLE}/answer?R=4&C=4")
    assert single.status_code == 202
    assert small.http.get(single.headers["location"]).json()["state"] == "queued"
    small.client.cancel(first.id)
    assert small.client.submit(**JOB).state == "queued"
