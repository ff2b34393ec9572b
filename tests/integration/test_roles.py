"""Named tokens and their roles, on two APIs that share a PostgreSQL database."""

import re
import socket
import time

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from db import tokens
from services.api.route import new_router
from tests.support.api import Api, bearer
from tests.support.problems import assert_problem

ROLES = ["read", "submit", "judge", "admin"]
JOB = {"puzzle": "click-on-all", "R": 5, "C": 5}
PUZZLE = "/v1/puzzles/collect-all-coins"
DIRECT = {"trust_env": False, "verify": False}

# What the manual promises, kept apart from the routes' own word. A GET of data needs `read`
# unless it is named here, and any other route has to be named.
LEAST_ROLE = {
    "POST /v1/puzzles/{puzzle}/answers": "read",
    "POST /v1/puzzles/{puzzle}/check": "read",
    "POST /v1/puzzles/{puzzle}/answer": "submit",
    "POST /v1/puzzles/{puzzle}/gradings": "submit",
    "POST /v1/puzzles/{puzzle}/gradings/preview": "submit",
    "POST /v1/jobs": "submit",
    "POST /v1/jobs/{id}/cancel": "submit",
    "POST /v1/jobs/{id}/retry": "submit",
    "POST /v1/jobs/{id}/dismiss": "submit",
    "DELETE /v1/jobs/{id}": "submit",
    "POST /v1/jobs/cancel": "submit",
    "POST /v1/jobs/retry": "submit",
    "POST /v1/queue/pause": "admin",
    "POST /v1/queue/resume": "admin",
    "POST /v1/puzzles/{puzzle}/judgings": "judge",
    "GET /v1/jobs/{id}/source": "judge",
    "GET /v1/webhooks": "admin",
    "GET /v1/tokens": "admin",
    "POST /v1/tokens": "admin",
    "DELETE /v1/tokens/{name}": "admin",
}
PUBLIC = re.compile(
    r"GET /(healthz|readyz|readyz/lookups|openapi\.json|docs|(static|swagger|dashboard)/.*"
    r"|jobs(/.*)?|answers|check|grade|judge|admin|sign-in|)"
)


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres):
    """Without workers. `team.other` is the second API, and `team.by` has headers by role."""
    settings = {"token": "root-secret", "read_token": "read-secret", "max_source_bytes": 100}
    settings |= {"database_url": postgres.new_database(), "access_log": True}
    folder = tmp_path_factory.mktemp("team")
    with Api(folder, **settings) as api, Api(folder, **settings) as other:
        api.other = other.url
        api.by = {role: api.new_token(f"{role}-1", role) for role in ROLES}
        yield api


def create(stack, name, role):
    created = stack.http.post("/v1/tokens", json={"name": name, "role": role})
    assert (created.status_code, created.headers["cache-control"]) == (201, "no-store")
    return created.json()["token"]


def test_every_route_lets_in_its_roles_and_no_other(team):
    callers = [(None, bearer(None)), (None, bearer(f"{tokens.PREFIX}0")), *team.by.items()]
    callers += [("read", bearer("read-secret")), ("admin", bearer("root-secret"))]
    routes = iter_route_contexts(team.server.config.app.routes)
    walked = {(method, r.path_format) for r in routes for method in r.methods or ["GET"]}
    documented = team.http.get("/openapi.json").json()["paths"]
    assert walked > {(method.upper(), path) for path in documented for method in documented[path]}

    for declared, route in sorted(pair for pair in walked if pair[0] != "HEAD"):
        name = f"{declared} {route}"
        is_public = bool(PUBLIC.fullmatch(name))
        least = LEAST_ROLE.get(name, "read") if declared == "GET" else LEAST_ROLE[name]
        path = re.sub("{.*?}", "0", route)  # names nothing, so nothing is changed
        for role, headers in callers:
            # HEAD takes the way of GET, so it is tried only by those who have no role.
            for method in {declared, declared if role else declared.replace("GET", "HEAD")}:
                status = team.http.request(method, path, headers=headers).status_code
                if is_public or (role and ROLES.index(role) >= ROLES.index(least)):
                    assert status not in (401, 403, 405, 500), (method, name, role)
                else:
                    assert status == (403 if role else 401), (method, name, role)


def test_a_route_that_names_no_role_cannot_be_added():
    with pytest.raises(TypeError, match="needs a @Policy"):
        new_router("jobs").get("/forgotten")(lambda: None)


def test_the_body_of_a_refused_request_is_not_waited_for(team):
    with socket.create_connection(("127.0.0.1", team.port), 60) as connection:
        connection.sendall(b"POST /v1/jobs HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_me_names_the_token(team):
    def me(headers):
        found = team.http.get("/v1/me", headers=headers).json()
        assert found.pop("named_tokens")
        return found

    assert me(team.by["judge"]) == {"name": "judge-1", "role": "judge"}
    assert me(bearer("root-secret")) == {"name": None, "role": "admin"}
    assert me(bearer("read-secret")) == {"name": None, "role": "read"}


def test_only_the_submitter_and_admins_cancel_and_retry(team):
    own = team.http.post("/v1/jobs", json=JOB, headers=team.by["submit"]).json()
    roots = team.http.post("/v1/jobs", json=JOB).json()
    assert (own["submitted_by"], roots["submitted_by"]) == ("submit-1", None)

    def status(job, action, role):
        return team.http.post(f"/v1/jobs/{job['id']}/{action}", headers=team.by[role]).status_code

    assert [status(own, "cancel", "judge"), status(roots, "cancel", "submit")] == [403, 403]
    assert team.client.job(own["id"]).state == "queued"
    assert [status(own, "cancel", "submit"), status(own, "retry", "judge")] == [200, 403]
    assert [status(own, "retry", "submit"), status(own, "cancel", "admin")] == [202, 200]


@pytest.mark.parametrize(
    ("upload", "parts"),
    [
        ("gradings", ["report", "results", "rejections", "marks", "choices"]),
        ("judgings?filename=a.py", ["report", "source"]),
    ],
)
def test_an_upload_is_visible_only_to_its_submitter_and_admins(team, upload, parts):
    owner = bearer(create(team, f"owner-{parts[1]}", "judge"))
    made = team.http.post(f"{PUZZLE}/{upload}", content="1,1,0", headers=owner)
    assert made.status_code == 202, made.text

    def refused(headers):
        paths = [f"{made.headers['location']}/{part}" for part in parts]
        return {team.http.get(path, headers=headers).status_code == 403 for path in paths}

    assert refused(owner) == refused(team.by["admin"]) == refused(bearer("root-secret")) == {False}
    assert refused(team.by["read"]) == refused(team.by["judge"]) == {True}
    assert refused(bearer("read-secret")) == {True}


def test_why_a_grading_failed_is_hidden_too_since_it_can_quote_names(team):
    made = team.http.post(f"{PUZZLE}/gradings", content="1,1,0", headers=team.by["submit"])
    job = made.json()["id"]
    team.client.cancel(job)
    team.sql(f"UPDATE jobs SET state = 'failed', error = 'The name Zoë…' WHERE id = '{job}'")
    team.sql(
        "INSERT INTO attempts (shard_id, number, worker, outcome, started_at, error) "
        f"SELECT id, 1, 'w', 'failed', 0, 'The name Zoë…' FROM shards WHERE job_id = '{job}'"
    )
    for path in ("", f"/{job}", f"/{job}/events", f"/{job}/attempts"):
        seen = {role: team.http.get(f"/v1/jobs{path}", headers=team.by[role]) for role in ROLES}
        assert all(response.is_success for response in seen.values())
        assert [role for role in ROLES if "Zoë" in seen[role].text] == ["submit", "admin"], path


def test_a_source_has_a_limit_of_its_own(team):
    for body in (b"#" * 101, iter([b"#" * 60] * 2)):
        refused = team.http.post(f"{PUZZLE}/judgings?filename=a.py", content=body)
        assert_problem(refused, 413, "body_too_large", hint="GRIDPROOF_MAX_SOURCE_BYTES")


def test_a_token_works_at_once_and_stops_within_a_second_everywhere(team):
    job = team.client.submit(**JOB)
    assert team.http.get(f"{team.other}/v1/me", headers=team.by["read"]).is_success
    headers = bearer(create(team, "short-lived", "read"))
    with team.http.stream(
        "GET", f"{team.other}/v1/jobs/{job.id}/events", headers=headers
    ) as events:
        lines = events.iter_lines()
        assert any("queued" in line for line in lines)
        assert team.http.get("/v1/me", headers=headers).is_success

        assert team.http.delete("/v1/tokens/short-lived").json()["revoked_at"]
        refused = team.http.get("/v1/me", headers=headers)
        assert_problem(refused, 401, "unauthorized", hint="The token short-lived was revoked.")
        time.sleep(1)
        assert_problem(team.http.get(f"{team.other}/v1/me", headers=headers), 401, "unauthorized")

        team.client.cancel(job.id)
        with pytest.raises(httpx.RemoteProtocolError):
            assert not any("cancelled" in line for line in lines)


def test_a_revocation_breaks_off_an_upload(team):
    headers = team.new_token("uploader", "submit")

    def body():
        yield b"1,1,0\n"
        httpx.delete(f"{team.url}/v1/tokens/uploader", headers=bearer("root-secret"), **DIRECT)
        yield b"1,1,0\n"

    refused = team.http.post(f"{PUZZLE}/gradings", content=body(), headers=headers)
    assert_problem(refused, 401, "unauthorized", hint="revoked")


def test_named_tokens_are_not_trusted_while_their_list_cannot_be_read(team):
    assert team.http.get("/v1/me", headers=team.by["read"]).is_success
    team.sql("ALTER TABLE tokens RENAME TO away")
    try:
        time.sleep(1)
        refused = team.http.get("/v1/me", headers=team.by["read"])
        assert_problem(refused, 503, "database_unavailable")
        assert team.http.get("/v1/me").is_success
    finally:
        team.sql("ALTER TABLE away RENAME TO tokens")
    assert team.http.get("/v1/me", headers=team.by["read"]).is_success


def test_a_token_is_neither_stored_nor_listed_nor_logged(team, caplog):
    caplog.set_level("INFO", "gridproof.access")
    token = create(team, "careless", "read")
    team.http.get("/v1/me", params={"token": token}, headers=bearer(token))
    kept = str(team.sql("SELECT * FROM tokens")) + team.http.get("/v1/tokens").text + caplog.text
    assert "/v1/me?token=***" in kept
    assert token.removeprefix(tokens.PREFIX) not in kept


def test_bad_names_and_roles_are_refused(team):
    def create(name, role="read"):
        return team.http.post("/v1/tokens", json={"name": name, "role": role})

    for name in ("", "two words", "a/b", "..", "x" * 65, "nul\0", "line\n"):
        assert_problem(create(name), 422, "invalid_input", "name", "A token's name is up to 64")
    assert_problem(create("x", "root"), 422, "invalid_input", "role", "must be 'read', 'submit'")
    assert_problem(create("read-1"), 409, "conflict", "name", "is taken")
    assert_problem(team.http.delete("/v1/tokens/nobody"), 404, "token_not_found", "name")


def test_the_command_manages_tokens_with_or_without_a_running_server(embedded):
    create = ("tokens", "create", "ci@example.org", "--role", "submit")
    assert "GRIDPROOF_TOKEN" in embedded.run(*create, expect=2).stderr
    embedded.settings["token"] = "root-secret"
    printed = embedded.run(*create).stdout
    assert re.fullmatch(r"gridproof_[0-9a-f]{64}\n", printed)

    embedded.start_api()
    embedded.settings["url"] = embedded.url
    assert embedded.http.get("/v1/me", headers=bearer(printed.strip())).json()["role"] == "submit"
    assert embedded.run("tokens", "revoke", "ci@example.org").stdout == ""
    assert embedded.http.get("/v1/me", headers=bearer(printed.strip())).status_code == 401
    heading, row = embedded.run("tokens", "list").stdout.splitlines()
    assert heading.split() == ["NAME", "ROLE", "CREATED", "REVOKED"]
    assert re.fullmatch(r"ci@example\.org +submit( +[0-9-]{10} [0-9:]{5}){2} *", row)
