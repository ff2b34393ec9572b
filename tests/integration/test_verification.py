"""What fails, is damaged or goes stale is reported and never served, until it is mended."""

import pytest
from sqlalchemy import update

from db import schema
from db.results import storing
from db.results.addressing import key_of
from gridproof import ApiError, registry
from tests.support import releases
from tests.support.api import Api
from tests.support.problems import assert_problem
from tests.support.store import sizes_sql, within

PADS = "/v1/puzzles/lilypads"
RANGE = {"R": (3, 5), "C": 6}
ALL = 18 + 24 + 30


@pytest.fixture
def api(settings, tmp_path):
    with Api(tmp_path, database_url=settings.database_url) as api:
        yield api


def solve(api, **fields):
    return api.finish(api.client.submit("lilypads", **fields))


def audit(api, **fields):
    return api.finish(api.client.audit("lilypads", **fields))


def stored(api):
    return next(item for item in api.client.store().items if item.puzzle == "lilypads")


def states(api):
    return [size["state"] for size in api.http.get(f"{PADS}/coverage?R=3-5&C=6").json()["sizes"]]


def answer(api, R, c0=0, method="GET"):
    return api.http.request(method, f"{PADS}/answer?R={R}&C=6&r0=0&c0={c0}")


def damage(api, R, change="payload = 'junk'"):
    assert api.sql(f"UPDATE blocks SET {change} WHERE {sizes_sql((R, 6))}") == 1


def test_a_wrong_answer_is_withheld_and_a_new_validator_makes_results_stale(api, monkeypatch):
    releases.install(monkeypatch)
    monkeypatch.setitem(registry.BUILTIN, "lilypads", releases.release(releases.WRONG))
    report = solve(api, **RANGE)
    assert (report.verdict, report.solved, report.failed, report.missing) == ("failed", 71, 1, 0)
    (failure,) = report.failures
    assert failure.params == {"R": 3, "C": 6, "r0": 0, "c0": releases.UNLUCKY}
    assert (failure.code, failure.step, failure.answer[:2]) == ("wrong_start", 0, [0, 0])

    with api.working():
        for method in ("GET", "POST"):
            assert_problem(answer(api, 3, 1, method), 404, "not_computed", hint="wrong_start")
    assert api.client.lookup("lilypads", [failure.params]) == [None]
    assert answer(api, 3).is_success
    assert_problem(api.http.get(f"{PADS}/export?R=3&C=6"), 409, "incomplete")
    assert len(api.http.get(f"{PADS}/export?R=3&C=6&partial=true").text.splitlines()) == 17
    assert states(api) == ["failed", "verified", "verified"]
    assert 'puzzle="lilypads",state="failed"} 1.0' in api.http.get("/metrics").text
    assert audit(api).failed == 1
    assert (audit(api, R=4, C=6).verdict, stored(api).status) == ("passed", "failed")
    api.finish(api.client.submit("click-on-all", R=5, C=5))

    monkeypatch.setitem(registry.BUILTIN, "lilypads", releases.release(validator=2))
    assert_problem(answer(api, 4), 404, "not_computed", hint="stale")
    assert states(api) == ["stale"] * 3
    with api.working():
        assert answer(api, 4, method="POST").is_success
    assert api.finish(api.client.submit("click-on-all", R=5, C=5)).reused == 1
    assert (solve(api, **RANGE).verdict, answer(api, 3, 1).is_success) == ("passed", True)
    assert answer(api, 5).json()["verification"]["validator_version"] == 2


def test_damaged_bytes_are_never_served_named_by_an_audit_and_mended_by_a_solve(api):
    whole, right = solve(api, **RANGE), answer(api, 3).json()["answer"]
    damage(api, 3, "payload = substr(payload, 1, 90)")
    damage(api, 4, f"payload = (SELECT payload FROM blocks WHERE {sizes_sql((5, 6))})")
    assert_problem(answer(api, 4), 404, "not_computed", hint="damaged")

    job = api.client.audit("lilypads")
    with api.working():
        while not api.client.job(job.id).finished:
            served = answer(api, 3)  # This keeps the cache as warm as can be.
            assert served.status_code == 404 or served.json()["answer"] == right
        assert_problem(answer(api, 3), 404, "not_computed", hint="damaged")
    report = api.client.report(job.id)
    assert (report.verdict, report.failed, report.solved) == ("failed", 18 + 24, 30)
    assert (report.failures[0].code, report.failures[0].params["R"]) == ("damaged", 3)
    assert (report.damaged, report.covered["R"]) == ([{"R": 3, "C": 6}, {"R": 4, "C": 6}], (3, 5))
    assert states(api) == ["failed", "failed", "verified"]

    one = {"puzzle": "lilypads", "kind": "audit", "instance": {"R": 5, "C": 6, "r0": 1, "c0": 2}}
    report = api.finish(api.http.post("/v1/jobs", json=one).json()["id"])
    assert (report.verdict, report.expected, report.solved) == ("passed", 1, 1)

    damage(api, 5, "searched = 1")  # No audit has seen this one.
    mended = solve(api, **RANGE)
    assert (mended.verdict, mended.reused, mended.digest) == ("passed", 0, whole.digest)
    assert answer(api, 3).json()["answer"] == right


def test_a_status_and_each_report_follow_the_damage_that_remains(api):
    def since(report):
        return api.client.report(report.job).damage, api.client.job(report.job).needs_attention

    solve(api, **RANGE)
    assert stored(api).status is None
    damage(api, 3)
    damage(api, 4)
    third, fourth = audit(api, R=3, C=6), audit(api, R=4, C=6)
    passing = audit(api, R=5, C=6)
    assert (passing.verdict, passing.damage, stored(api).status) == ("passed", None, "failed")
    assert since(third) == since(fourth) == ("remains", True)

    solve(api, R=3, C=6)
    assert (since(third), since(fourth)) == (("mended", False), ("remains", True))
    assert (stored(api).status, stored(api).damaged) == ("failed", 24)

    storing.delete_results(api.database, "lilypads", within(R=(4, 4)))
    assert (since(third)[0], since(fourth)[0], stored(api).status) == (
        "mended",
        "deleted",
        None,
    )
    before = len(list(api.client.jobs()))
    with pytest.raises(ApiError, match="Nothing of lilypads is damaged") as refusal:
        api.client.submit("lilypads", damaged=True)
    assert (refusal.value.status, len(list(api.client.jobs()))) == (409, before)


COUNTS_AND_BYTES = [
    {"solved": 2**31 - 1, "impossible": 2**31 - 1},
    {"solved": -5},
    {"solved": 0},
    {"solved": 0, "asserted": 18},
    {"counts_copy": ""},
    {"verified_at": 1e300},
]
ONLY_IN_SQLITE = [
    "payload = CAST(payload AS TEXT)",
    "checksum = CAST(x'ff' AS TEXT)",
    "digest = 1.5",
    "solved = 'many'",
    "solved = 9223372036854775807",
    "verified_at = 'never'",
    "validator_version = x'01'",
]
KEYS = [
    {"key": key_of((99, 6, 0))},
    {"key": key_of((4, 6, 5))},  # It lies in the middle of another block.
    {"key": key_of((0, -1, 2**80))},
    {"key": b"junk"},
    {"members": key_of((7, 6, 0))},
    {"members": key_of((3, 6, 0)) + b"[17,3,6,17]\n"},
]
KEYS_ONLY_IN_SQLITE = ["key = 7", "key = CAST(x'ff' AS TEXT)", "members = 7"]


def harm_the_first(api, harm):
    if isinstance(harm, str):
        damage(api, 3, harm)
    else:
        with api.database.write() as connection:
            connection.execute(update(schema.blocks).filter_by(key=key_of((3, 6, 0))).values(harm))


def assert_nothing_is_overcounted(api):
    for item in api.client.store().items:
        assert 0 <= item.solved + item.failed + item.stale <= ALL * (item.puzzle == "lilypads")
        assert item.impossible == item.asserted == 0
    coverage = api.http.get(f"{PADS}/coverage?R=1-100&C=6").json()
    assert all(0 <= size["verified"] <= size["instances"] for size in coverage["sizes"])
    assert api.http.get("/metrics").is_success
    for path in ("results?R=3-5&C=6", "answer?R=3&C=6&r0=0&c0=0"):
        assert api.http.get(f"{PADS}/{path}").status_code in (200, 404)


def test_damage_to_any_field_is_found_and_mended_in_its_own_place(api):
    whole = solve(api, **RANGE)
    for harm in COUNTS_AND_BYTES + (ONLY_IN_SQLITE if api.database.file else []):
        harm_the_first(api, harm)
        assert_nothing_is_overcounted(api)
        found = audit(api)
        assert (found.failed, found.damaged) == (18, [{"R": 3, "C": 6}]), harm
        assert_nothing_is_overcounted(api)
        assert solve(api, damaged=True).solved == 18
        assert (audit(api).digest, stored(api).solved) == (whole.digest, ALL), harm


def test_a_block_that_names_no_instance_hides_no_other_and_an_audit_removes_it(api):
    solve(api, **RANGE)
    for harm in KEYS + (KEYS_ONLY_IN_SQLITE if api.database.file else []):
        harm_the_first(api, harm)
        assert_nothing_is_overcounted(api)
        assert (answer(api, 4, c0=5).is_success, stored(api).status) == (True, "failed"), harm
        found = audit(api)
        assert (found.verdict, found.solved, found.failed) == ("failed", ALL - 18, 1), harm
        assert "named no instance" in found.checks[-1]
        assert (solve(api, **RANGE).reused, stored(api).has_damage) == (ALL - 18, False), harm


@pytest.mark.parametrize("path", ["answer?R=4&C=6&r0=0&c0=0", "results", "export?partial=true"])
def test_damage_that_any_read_finds_is_recorded_and_can_be_mended(api, path):
    solve(api, **RANGE)
    damage(api, 4)
    reply = api.http.get(f"{PADS}/{path}")
    if path == "results":
        assert (len(reply.json()["items"]), reply.json()["verified"]) == (ALL - 24, ALL - 24)
    elif "export" in path:
        assert len(reply.text.splitlines()) == int(reply.headers["X-Total-Count"]) == ALL - 24
    assert (stored(api).status, stored(api).damaged) == ("failed", 24)
    assert states(api) == ["verified", "failed", "verified"]
    assert (solve(api, damaged=True).solved, stored(api).has_damage) == (24, False)
