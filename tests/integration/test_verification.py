"""What fails, is damaged or goes stale is reported and never served."""

from tests.support import faults
from tests.support.problems import assert_problem

PADS = "/v1/puzzles/lilypads"


def states(stack, query, puzzle=PADS):
    return [size["state"] for size in stack.http.get(f"{puzzle}/coverage?{query}").json()["sizes"]]


def test_a_broken_solver_is_caught_then_mended_and_a_new_version_makes_results_stale(stack):
    stack.patch(faults.ONE_WRONG_ANSWER)
    broken = stack.start_up()
    report = stack.finish(stack.client.submit("lilypads", R=(5, 7), C=7))
    assert (report.verdict, report.solved, report.failed, report.missing) == ("failed", 125, 1, 0)
    (failure,) = report.failures
    assert failure.params == {"R": 6, "C": 7, "r0": 1, "c0": 3}
    assert (failure.code, failure.step, failure.answer[-2:]) == ("repeated_cell", 41, [1, 3])

    for method in ("GET", "POST"):
        response = stack.http.request(method, f"{PADS}/answer", params=failure.params)
        assert_problem(response, 404, "not_computed", hint="repeated_cell")
    assert stack.client.lookup("lilypads", [failure.params]) == [None]
    assert stack.http.get(f"{PADS}/answer?R=6&C=7&r0=1&c0=4").is_success
    assert_problem(stack.http.get(f"{PADS}/export?R=6&C=7"), 409, "incomplete")
    assert len(stack.http.get(f"{PADS}/export?R=6&C=7&partial=true").text.splitlines()) == 41
    assert states(stack, "R=5-7&C=7") == ["verified", "failed", "verified"]
    assert 'puzzle="lilypads",state="failed"} 1.0' in stack.http.get("/metrics").text
    assert stack.finish(stack.client.audit("lilypads")).failed == 1
    stack.finish(stack.client.submit("click-on-all", R=5, C=5))
    broken.terminate()

    stack.patch(faults.NEW_LILYPADS_VALIDATOR)
    stack.start_up()
    assert_problem(
        stack.http.get(f"{PADS}/answer?R=5&C=7&r0=0&c0=0"), 404, "not_computed", hint="stale"
    )
    assert states(stack, "R=5-7&C=7") == ["stale"] * 3
    assert stack.http.post(f"{PADS}/answer?R=5&C=7&r0=0&c0=0").is_success
    assert stack.finish(stack.client.submit("click-on-all", R=5, C=5)).reused == 1
    report = stack.finish(stack.client.submit("lilypads", R=(5, 7), C=7))
    assert (report.verdict, report.reused, report.validator_version) == ("passed", 35, 2)
    assert stack.client.answer("lilypads", **failure.params).verification.validator_version == 2


def test_damaged_bytes_are_never_served_named_by_an_audit_and_mended_by_a_solve(stack):
    stack.start_up()
    whole = stack.finish(stack.client.submit("lilypads", R=(5, 8), C=7))
    cached, cold = (f"{PADS}/answer?R={R}&C=7&r0=0&c0=0" for R in (5, 6))
    right = stack.http.get(cached).json()["answer"]
    stack.sql("UPDATE blocks SET payload = substr(payload, 1, 90) WHERE r = 5")
    stack.sql("UPDATE blocks SET payload = (SELECT payload FROM blocks WHERE r = 7) WHERE r = 6")
    assert_problem(stack.http.get(cold), 404, "not_computed", hint="damaged")

    audit = stack.client.audit("lilypads")
    while not stack.client.job(audit.id).finished:
        served = stack.http.get(cached)  # keeps the cache as warm as can be
        assert served.status_code == 404 or served.json()["answer"] == right
    assert_problem(stack.http.get(cached), 404, "not_computed", hint="damaged")
    report = stack.client.report(audit.id)
    assert (report.verdict, report.failed, report.solved) == ("failed", 35 + 42, 49 + 56)
    assert (report.failures[0].code, report.failures[0].params["R"]) == ("damaged", 5)
    assert states(stack, "R=5-7&C=7") == ["failed", "failed", "verified"]

    assert report.damaged == [{"R": 5, "C": 7}, {"R": 6, "C": 7}]
    one = {"puzzle": "lilypads", "kind": "audit", "instance": {"R": 7, "C": 7, "r0": 1, "c0": 2}}
    report = stack.finish(stack.http.post("/v1/jobs", json=one).json()["id"])
    assert (report.verdict, report.expected, report.solved) == ("passed", 1, 1)

    stack.sql("UPDATE blocks SET solved = 0 WHERE r = 8")  # no audit has seen this one
    mended = stack.finish(stack.client.submit("lilypads", R=(5, 8), C=7))
    assert (mended.verdict, mended.reused, mended.digest) == ("passed", 49, whole.digest)
    assert stack.http.get(cached).json()["answer"] == right
