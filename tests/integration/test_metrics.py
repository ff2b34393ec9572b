"""What probes, metrics and logs say about webhooks, requests and a read-only database."""

import json
import re
import subprocess
import time

import pytest

from gridproof import __version__
from tests.support.metrics import samples, value
from tests.support.problems import assert_problem
from tests.support.programs import need
from tests.support.stack import ROOT, Stack
from tests.support.waiting import eventually

PUZZLE = "click-on-all"
STORED = f"/v1/puzzles/{PUZZLE}/answer?R=3&C=3"


@pytest.fixture(scope="module")
def watched(tmp_path_factory, postgres):
    with Stack(tmp_path_factory.mktemp("watched"), database_url=postgres.new_database()) as stack:
        stack.start_up()
        stack.finish(stack.client.submit(PUZZLE, R=(1, 3), C=3))
        yield stack


def test_requests_are_counted_by_declared_route(watched):
    for n in range(3):
        watched.http.get(f"/v1/jobs/none-{n}/attempts")
        watched.http.request("PROPFIND", f"/nowhere/{n}")
    watched.http.get(STORED)
    attempts = {"method": "GET", "route": "/v1/jobs/{id}/attempts"}
    assert value(watched, "http_requests_total", **attempts, status="404") == 3
    assert value(watched, "http_requests_total", method="OTHER", route="unmatched") == 3
    assert value(watched, "http_requests_total", route="/v1/puzzles/{puzzle}/answer") >= 1

    buckets = samples(watched, "http_request_duration_seconds_bucket", **attempts)
    assert [b.value for b in buckets] == sorted(b.value for b in buckets)
    assert (buckets[-1].labels["le"], buckets[-1].value) == ("+Inf", 3)
    assert value(watched, "http_request_duration_seconds_sum", **attempts) > 0


def test_versions_are_shown(watched):
    assert value(watched, "build_info", version=__version__) == 1
    info = watched.http.get(f"/v1/puzzles/{PUZZLE}").json()
    versions = {name: info[name] for name in ("solver_version", "validator_version")}
    assert value(watched, "puzzle_info", puzzle=PUZZLE, **{n: str(v) for n, v in versions.items()})
    (worker,) = watched.workers()
    assert (worker["versions"][PUZZLE], worker["judges"]) == (versions, False)


def test_every_metric_of_the_example_alerts_is_served(watched):
    watched.finish(watched.client.audit(PUZZLE))
    metrics = watched.http.get("/metrics").content
    subprocess.run([need("promtool"), "check", "metrics"], input=metrics, check=True)
    rules = (ROOT / "examples/prometheus/alerts.yml").read_text()
    assert all(f"\n{name}".encode() in metrics for name in re.findall(r"gridproof_\w+", rules))


def test_failed_and_delayed_webhooks_show(watched):
    assert value(watched, "webhook_delay_seconds") == value(watched, "webhooks") == 0
    now = time.time()
    watched.sql(
        "INSERT INTO webhooks (id, job, state, attempts, created_at, due_at) VALUES "
        f"('a', '{{}}', 'failed', 9, {now - 90_000}, 0), "
        f"('b', '{{}}', 'pending', 1, {now - 600}, 0)"
    )
    assert value(watched, "webhooks", state="failed") == 1
    assert 600 <= value(watched, "webhook_delay_seconds") < 1100


def test_a_read_only_database_is_ready_for_lookups_only(watched, postgres):
    eventually(lambda: watched.http.get("/readyz").is_success)
    postgres.become_read_only()
    try:
        assert_problem(watched.http.get("/readyz"), 503, "not_ready", hint="database (for writes)")
        assert watched.http.get("/readyz/lookups").is_success
        assert watched.http.get(STORED).is_success
        down = [s.labels["dependency"] for s in samples(watched, "dependency_up") if not s.value]
        assert down == ["database_writes"]
    finally:
        postgres.become_writable()
    eventually(lambda: watched.http.get("/readyz").is_success)


def test_a_database_that_cannot_be_read_is_not_ready_for_lookups(watched):
    watched.sql("ALTER TABLE store RENAME TO away")
    try:
        assert_problem(watched.http.get("/readyz/lookups"), 503, "not_ready", hint="database")
    finally:
        watched.sql("ALTER TABLE away RENAME TO store")


def test_a_bug_is_logged_under_the_id_that_its_reply_names(watched):
    watched.sql(
        "INSERT INTO tokens (name, digest, role, created_at) VALUES ('odd', '', 'no role', 0)"
    )
    failed = watched.http.get("/v1/tokens", headers={"X-Request-Id": 'not "an" id'})
    assert_problem(failed, 500, "internal_error")
    request_id = failed.json()["request_id"]
    assert re.fullmatch("[0-9a-f]{16}", request_id)
    (line,) = eventually(lambda: re.findall(f".*{request_id}.*", watched.logs()))
    assert "no role" in json.loads(line)["message"]
    assert "gridproof.access" not in watched.logs()
