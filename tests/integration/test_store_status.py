"""A puzzle has one status, which rests on what is stored. `/v1/store` and the metrics agree."""

from pathlib import Path

import pytest

from services.api import store_status
from tests.support.api import Api
from tests.support.metrics import samples, value
from tests.support.plugins import put_on_path
from tests.support.store import sizes_sql

PUZZLE = "click-on-all"
IN_ORDER = Path(__file__).parents[1] / "dashboard/plugins/in_order.py"


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path) as api:
        yield api


def status(api, puzzle=PUZZLE):
    (item,) = (item for item in api.client.store().items if item.puzzle == puzzle)
    shown = {
        s.labels["verdict"] for s in samples(api, "last_audit_verdict", puzzle=puzzle) if s.value
    }
    assert shown - {"error"} == {item.status} - {None}
    return item.status, item.basis


def faults(api, puzzle=PUZZLE):
    return [value(api, name, puzzle=puzzle) for name in ("wrong_instances", "has_damage")]


def solve_and_audit(api, puzzle=PUZZLE, **bounds):
    api.finish(api.client.submit(puzzle, **bounds))
    return api.finish(api.client.audit(puzzle))


def test_only_an_audit_of_all_that_is_stored_makes_a_puzzle_pass(api, monkeypatch):
    api.finish(api.client.audit(PUZZLE))
    assert status(api) == (None, "Nothing is stored.")
    api.finish(api.client.submit(PUZZLE, R=(1, 3), C=3))
    api.finish(api.client.audit(PUZZLE, R=1, C=3))
    unaudited = "3 results are verified. No audit of all that is stored is on record."
    assert status(api) == (None, unaudited)

    api.finish(api.client.audit(PUZZLE))
    monkeypatch.setattr(store_status, "_RECENT_AUDITS", 1)
    assert api.finish(api.client.audit(PUZZLE, R=9, C=9)).verdict == "incomplete"
    api.sql("UPDATE jobs SET finished_at = 86400")
    api.finish(api.client.submit(PUZZLE, R=4, C=3))
    basis = "4 results are verified. An audit on 1970-01-02 covered all that was stored then: 3."
    assert status(api) == ("passed", basis)

    api.sql("DELETE FROM blocks")
    assert status(api) == (None, "Nothing is stored.")


def test_damage_fails_a_puzzle_until_it_is_mended(api):
    solve_and_audit(api, R=(1, 3), C=3)
    api.sql(f"UPDATE blocks SET payload = 'damaged' WHERE {sizes_sql((2, 3))}")
    api.finish(api.client.audit(PUZZLE))
    assert api.finish(api.client.audit(PUZZLE, R=1, C=3)).verdict == "passed"
    verdict, basis = status(api)
    assert (verdict, faults(api)) == ("failed", [0, 1])
    assert basis.startswith("1 result is damaged. 2 results are verified.")
    assert value(api, "instances", puzzle=PUZZLE, state="failed") == 1

    api.finish(api.client.submit(PUZZLE, damaged=True))
    assert (status(api)[0], faults(api)) == ("passed", [0, 0])


def test_a_wrong_answer_is_not_damage_and_an_unproven_claim_does_not_pass(api, monkeypatch):
    put_on_path(monkeypatch, api.folder, IN_ORDER.read_text())
    solve_and_audit(api, "in-order", R=3, C=(1, 3))
    verdict, basis = status(api, "in-order")
    assert verdict == "incomplete"
    assert basis.startswith("1 result is unproven.")

    solve_and_audit(api, "in-order", R=2, C=2)
    verdict, basis = status(api, "in-order")
    assert (verdict, faults(api, "in-order")) == ("failed", [1, 0])
    assert basis.startswith("1 result is wrong.")


@pytest.mark.parametrize(("part", "expected"), [("solver", "passed"), ("validator", "incomplete")])
def test_stale_results_pass_unless_they_await_a_replay(api, part, expected):
    solve_and_audit(api, R=1, C=(1, 3))
    api.sql(f"UPDATE blocks SET {part}_version = 99")
    assert status(api)[0] == expected
    assert value(api, "instances", puzzle=PUZZLE, state="stale") == 3


def test_an_audit_that_could_not_finish_shows_beside_the_status(api):
    audit = solve_and_audit(api, R=1, C=1).job
    api.sql("UPDATE jobs SET finished_at = finished_at - 5000")
    assert 5000 <= value(api, "last_audit_age_seconds", puzzle=PUZZLE) < 5500
    assert value(api, "last_audit_verdict", verdict="error") == value(api, "failed_jobs") == 0

    api.sql(f"UPDATE jobs SET state = 'failed' WHERE id = '{audit}'")
    assert status(api)[0] is None
    assert value(api, "last_audit_verdict", verdict="error") == value(api, "failed_jobs") == 1
    api.http.post(f"/v1/jobs/{audit}/dismiss").raise_for_status()
    assert value(api, "failed_jobs") == 0
