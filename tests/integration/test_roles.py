"""Named tokens and their roles, on two API processes that share a PostgreSQL database."""

import re
import time

import httpx
import pytest

from db import tokens
from gridproof.settings import Settings
from services.api.app import create_app
from services.api.context import Context
from services.api.endpoints import Endpoints
from services.api.rules import RULES
from tests.support.problems import assert_problem
from tests.support.servers import free_port
from tests.support.stack import Stack

ROLES = ["read", "submit", "judge", "admin"]
JOB = {"puzzle": "click-on-all", "R": 5, "C": 5}
PUZZLE = "/v1/puzzles/collect-all-coins"

# What the manual promises, kept apart from the server's own table. A GET of data needs `read`
# unless it is named here, and any other route has to be named.
LEAST_ROLE = {
    "POST /v1/puzzles/{puzzle}/answers": "read",
    "POST /v1/puzzles/{puzzle}/check": "read",
    "POST /v1/puzzles/{puzzle}/answer": "submit",
    "POST /v1/puzzles/{puzzle}/gradings": "submit",
    "POST /v1/jobs": "submit",
    "POST /v1/jobs/{id}/cancel": "submit",
    "POST /v1/jobs/{id}/retry": "submit",
    "POST /v1/puzzles/{puzzle}/judgings": "judge",
    "GET /v1/jobs/{id}/source": "judge",
    "GET /v1/webhooks": "admin",
    "GET /v1/tokens": "admin",
    "POST /v1/tokens": "admin",
    "DELETE /v1/tokens/{name}": "admin",
}
PUBLIC = re.compile(
    r"GET /(healthz|readyz|readyz/lookups|openapi\.json|docs|(static|swagger|dashboard)/.*"
    r"|jobs(/.*)?|answers|check|grade|judge|admin|)"
)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {"Authorization": ""}


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres):
    """Without workers. `team.other` is the second API, and `team.by` has headers by role."""
    settings = {"token": "root-secret", "read_token": "read-secret", "max_source_bytes": 100}
    settings |= {"database_url": postgres.new_database(), "access_log": True}
    with Stack(tmp_path_factory.mktemp("team"), **settings) as stack:
        port = free_port()
        stack.start("api", "--port", stack.port)
        stack.start_api(port)
        stack._await(stack.processes[0], "/healthz")
        stack.other = f"http://127.0.0.1:{port}"
        stack.by = {role: bearer(create(stack, f"{role}-1", role)) for role in ROLES}
        yield stack


def create(stack, name, role):
    created = stack.http.post("/v1/tokens", json={"name": name, "role": role})
    assert (created.status_code, created.headers["cache-control"]) == (201, "no-store")
    return created.json()["token"]


def test_every_route_lets_in_its_roles_and_no_other(team):
    callers = [(None, bearer(None)), (None, bearer(f"{tokens.PREFIX}0")), *team.by.items()]
    callers += [("read", bearer("read-secret")), ("admin", bearer("root-secret"))]
    endpoints = list(Endpoints(create_app(Context(Settings(**team.settings), team.database))))
    documented = team.http.get("/openapi.json").json()["paths"]
    walked = {(endpoint.method.lower(), endpoint.route) for endpoint in endpoints}
    assert walked > {(method, path) for path in documented for method in documented[path]}

    for endpoint in endpoints:
        name = f"{endpoint.method} {endpoint.route}"
        is_public = bool(PUBLIC.fullmatch(name))
        assert is_public or name in RULES, f"Give {name} a rule in services/api/rules.py."
        least = LEAST_ROLE.get(name, "read") if endpoint.method == "GET" else LEAST_ROLE[name]
        path = re.sub("{.*?}", "0", endpoint.route)  # names nothing, so nothing is changed
        for role, headers in callers:
            for method in {endpoint.method, endpoint.method.replace("GET", "HEAD")}:
                status = team.http.request(method, path, headers=headers).status_code
                if is_public or (role and ROLES.index(role) >= ROLES.index(least)):
                    assert status not in (401, 403, 405, 500), (method, name, role)
                else:
                    assert status == (403 if role else 401), (method, name, role)


def test_a_route_without_a_rule_is_for_admins_only(team):
    app = create_app(Context(Settings(**team.settings), team.database))
    app.get("/v1/forgotten")(lambda: None)
    app.get("/hidden", include_in_schema=False)(lambda: None)
    match = Endpoints(app).match
    assert {match("GET", path).endpoint.rule.role for path in ("/v1/forgotten", "/hidden")} == {
        "admin"
    }


def test_me_names_the_token(team):
    def me(headers):
        return team.http.get("/v1/me", headers=headers).json()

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
    ("upload", "parts", "read_token_may"),
    [
        ("gradings", ["report", "results", "rejections"], True),
        ("judgings?filename=a.py", ["report", "source"], False),
    ],
)
def test_an_upload_is_visible_only_to_its_submitter_and_admins(team, upload, parts, read_token_may):
    owner = bearer(create(team, f"owner-{parts[1]}", "judge"))
    made = team.http.post(f"{PUZZLE}/{upload}", content="1,1,0", headers=owner)
    assert made.status_code == 202, made.text

    def refused(headers):
        paths = [f"{made.headers['location']}/{part}" for part in parts]
        return {team.http.get(path, headers=headers).status_code == 403 for path in paths}

    assert refused(owner) == refused(team.by["admin"]) == refused(bearer("root-secret")) == {False}
    assert refused(team.by["read"]) == refused(team.by["judge"]) == {True}
    assert refused(bearer("read-secret")) == {not read_token_may}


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
        assert_problem(team.http.get("/v1/me", headers=headers), 401, "unauthorized")
        time.sleep(1)
        assert_problem(team.http.get(f"{team.other}/v1/me", headers=headers), 401, "unauthorized")

        team.client.cancel(job.id)
        with pytest.raises(httpx.RemoteProtocolError):
            assert not any("cancelled" in line for line in lines)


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


def test_a_token_is_neither_stored_nor_listed_nor_logged(team):
    token = create(team, "careless", "read")
    team.http.get("/v1/me", params={"token": token}, headers=bearer(token))
    kept = str(team.sql("SELECT * FROM tokens")) + team.http.get("/v1/tokens").text + team.logs()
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
