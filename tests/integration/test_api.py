"""The routes, on each database."""

import io
import json

import pytest

import gridproof
from tests.support.problems import assert_problem

PADS = "/v1/puzzles/lilypads"


@pytest.fixture(scope="module")
def service(shared_api):
    with shared_api.working():
        yield shared_api


def test_puzzles_are_described(service):
    listed = service.http.get("/v1/puzzles").json()["items"]
    assert [puzzle["domain"]["instances"] for puzzle in listed] == [900, 900, 1_625_625]
    assert service.http.get("/v1/puzzles/LILYPADS").json() == listed[2]
    assert listed[2]["parameters"] == ["R", "C", "r0", "c0"]
    assert listed[2]["limits"].items() >= {"max_steps": 10**11, "max_instances": 10**9}.items()


def test_a_job_from_request_to_stored_answer(service):
    params = {"R": 3, "C": 7, "r0": 1, "c0": 2}
    assert_problem(service.http.get(f"{PADS}/answer", params=params), 404, "not_computed")

    created = service.http.post("/v1/jobs", json={"puzzle": "lilypads", "R": [1, 9], "C": 7})
    assert created.status_code == 202
    report = service.finish(created.json()["id"])
    job = service.http.get(created.headers["location"]).json()
    assert (job["kind"], job["state"], job["total"], job["done"]) == (
        "solve",
        "succeeded",
        315,
        315,
    )
    assert (report.verdict, report.solved, report.searched, report.reused) == ("passed", 315, 21, 0)
    assert report.steps == sum((7 * R) ** 2 for R in range(1, 10))

    result = service.http.get(f"{PADS}/answer", params=params).json()
    assert gridproof.check("lilypads", result["answer"], **params).valid
    assert (result["solvable"], result["certificate"], result["solutions"]) == (True, None, None)
    assert result["verification"]["job"] == job["id"]

    again = service.finish(service.client.submit("lilypads", R=(1, 9), C=7))
    forced = service.finish(service.client.submit("lilypads", R=(1, 9), C=7, force=True))
    audited = service.finish(service.client.audit("lilypads", R=(1, 9), C=7))
    assert (again.reused, again.steps, again.searched) == (315, 0, 21)
    assert (forced.reused, forced.steps, audited.steps) == (0, report.steps, report.steps)
    assert report.digest == again.digest == forced.digest == audited.digest


def test_a_miss_is_computed_on_request_with_its_proof_and_count(service):
    impossible = service.http.post("/v1/puzzles/click-on-all/answer?R=3&C=3").json()
    assert (impossible["solvable"], impossible["answer"], impossible["solutions"]) == (False, [], 0)
    assert impossible["certificate"] == {"kind": "touches_all", "cell": [1, 1]}
    assert service.client.answer("lilypads", R=3, C=3, r0=1, c0=2).solutions == 62


@pytest.mark.parametrize(("R", "C"), [(1000, 1000), (1, 1_000_000)])
def test_one_start_of_a_huge_grid_is_stored_alone(service, R, C):
    answer = service.client.answer("lilypads", R=R, C=C, r0=R - 1, c0=77).answer
    assert (len(answer), answer[:2]) == (2_000_000, [R - 1, 77])
    assert service.client.lookup("lilypads", [{"R": R, "C": C, "r0": 0, "c0": 78}]) == [None]


def test_an_etag_spares_the_body(service):
    url = "/v1/puzzles/collect-all-coins/answer?R=1&C=3"
    etag = service.http.post(url).headers["etag"]
    assert service.http.get(url, headers={"If-None-Match": f'"x", {etag}'}).status_code == 304
    assert service.http.get(url, headers={"If-None-Match": '"x"'}).json()["answer"] == [0, 1, 2]


def test_a_bulk_lookup_reports_misses_one_by_one(service):
    service.client.answer("click-on-all", R=1, C=4)
    body = {"instances": [{"R": 99, "C": 4}, {"R": 1, "C": 4}]}
    miss, hit = service.http.post("/v1/puzzles/click-on-all/answers", json=body).json()["items"]
    assert (miss["result"], miss["error"]["code"]) == (None, "not_computed")
    assert (hit["error"], hit["result"]["solutions"]) == (None, 2)


def test_an_audit_of_a_range_counts_what_is_missing(service):
    service.finish(service.client.submit("collect-all-coins", R=(20, 21), C=20))
    report = service.finish(service.client.audit("collect-all-coins", R=(20, 24), C=20))
    assert (report.verdict, report.solved, report.impossible, report.missing) == (
        "incomplete",
        1,
        1,
        3,
    )
    sizes = service.http.get("/v1/puzzles/collect-all-coins/coverage?R=20-22&C=20").json()["sizes"]
    assert [size["state"] for size in sizes] == ["impossible", "verified", "missing"]


def test_coverage_includes_stored_sizes_beyond_the_standard_domain(service):
    service.client.answer("click-on-all", R=40, C=2)
    sizes = service.http.get("/v1/puzzles/click-on-all/coverage").json()["sizes"]
    assert (len(sizes), sizes[-1]["R"], sizes[-1]["state"]) == (901, 40, "verified")


def test_check_gives_a_verdict_right_or_wrong(service):
    def check(answer):
        verdict = service.client.check("collect-all-coins", answer, R=1, C=3)
        return verdict.valid, verdict.code, verdict.step

    assert check([0, 1, 2]) == check("Returns: {0, 1, 2 }") == (True, "ok", None)
    assert check([0, 2, 1]) == (False, "not_heads", 1)
    assert check([0, 1, 2**64 + 2]) == (False, "out_of_range", 2)
    assert check([0, True, 2]) == check([0, 1.0, 2]) == check("") == (False, "malformed", None)
    assert check([]) == (False, "solution_exists", None)


def test_jobs_are_paged_and_filtered(service):
    ids = [service.client.submit("click-on-all", R=25, C=C).id for C in range(1, 6)]
    seen, query = [], {"limit": 2, "puzzle": "ClickOnAll", "kind": "solve"}
    while query.get("cursor", "") is not None:
        page = service.http.get("/v1/jobs", params=query).json()
        seen += page["items"]
        query["cursor"] = page["next_cursor"]
    assert [job["id"] for job in seen[:5]] == ids[::-1]
    assert {job["puzzle"] for job in seen} == {"click-on-all"}
    assert len(seen) == len(list(service.client.jobs(puzzle="click-on-all", kind="solve")))


def test_cancel_then_retry(service):
    job = service.client.submit("lilypads", R=(44, 50), C=(40, 50))
    cancelled = service.client.cancel(job.id)
    assert (cancelled.state, cancelled.done < cancelled.total) == ("cancelled", True)
    assert service.client.report(job.id).verdict == "incomplete"
    assert service.finish(service.client.retry(job.id)).solved == job.total
    assert_problem(service.http.post(f"/v1/jobs/{job.id}/cancel"), 409, "conflict")
    attempts = service.http.get(f"/v1/jobs/{job.id}/attempts?outcome=committed").json()["items"]
    assert sum(attempt["instances"] for attempt in attempts) == job.total


def test_an_idempotency_key_names_one_request(service):
    def post(**body):
        body = {"puzzle": "click-on-all", "C": 9} | body
        return service.http.post("/v1/jobs", json=body, headers={"Idempotency-Key": "once"})

    assert post(R=9).json()["id"] == post(R=[9, 9]).json()["id"]
    assert_problem(post(R=8), 409, "idempotency_conflict", "Idempotency-Key")


def test_a_file_is_graded_as_a_job(service):
    rows = "Name;R;C;Answer\r\n=1+1;1;3;{0, 1, 2 }\r\nb;1;3;0 2 1\r\nb;x;3;0\r\n"
    job = service.client.grade(
        "collect-all-coins", io.BytesIO(rows.encode("utf-16")), R=1, C=(2, 3)
    )
    report = service.finish(job)
    assert (report.verdict, report.accepted, report.rejected, report.missing) == ("failed", 1, 2, 2)
    assert (report.failures[0].code, report.failures[0].line) == ("not_heads", 3)
    assert service.client.job(job.id).total == service.client.job(job.id).done == 3
    results = b"".join(service.client.results(job.id)).decode()
    assert ("'=1+1" in results, ",=1+1" in results) == (True, False)


def test_an_unreadable_file_fails_its_job_at_once(service):
    job = service.client.wait(service.client.grade("lilypads", io.BytesIO(b"\0\1\2 hello")).id)
    assert (job.state, job.error_code) == ("failed", "invalid_input")
    assert len(service.http.get(f"/v1/jobs/{job.id}/attempts").json()["items"]) == 1
    assert_problem(service.http.get(f"/v1/jobs/{job.id}/results"), 409, "conflict")


def test_bad_jobs_name_the_field_and_what_is_allowed(service):
    for body, code, field, hint in [
        ({"puzzle": "sudoku"}, "unknown_puzzle", "puzzle", "click-on-all, lilypads"),
        ({"rows": 3}, "invalid_input", "rows", "R, C, where, sample, seed, all, puzzle"),
        ({"R": 0}, "invalid_input", "R", "at least 1"),
        ({"C": [5, 2]}, "invalid_input", "C", "reversed"),
        ({"R": "3"}, "invalid_input", "R", "[1, 50]"),
        ({"R": [1, 2, 3]}, "invalid_input", "R", "[1, 50]"),
        ({"R": True}, "invalid_input", "R", "whole number"),
        ({"kind": "grade"}, "invalid_input", "kind", "'solve' or 'audit'"),
        ({"stored": True}, "invalid_input", "stored", "audit"),
        ({"R": [1, 10**18]}, "limit_exceeded", "R", "GRIDPROOF_MAX_CELLS"),
        ({"R": [1, 1000], "C": [1, 1000]}, "limit_exceeded", "R", "GRIDPROOF_MAX_STEPS"),
    ]:
        response = service.http.post("/v1/jobs", json={"puzzle": "lilypads"} | body)
        assert_problem(response, 422, code, field, hint)


def test_bad_lookups_name_the_field_and_what_is_allowed(service):
    for query, field, hint in [
        ("R=3&C=3&r0=1", "c0", "takes R, C, r0, c0"),
        ("R=3&C=3&r0=1&col=1", "col", "takes R, C, r0, c0"),
        ("R=0&C=3&r0=0&c0=0", "R", "at least 1"),
        ("R=3&C=3&r0=3&c0=0", "r0", "from 0 to 2"),
        ("R=3.5&C=3&r0=0&c0=0", "R", "whole number"),
        ("R=3&R=4&C=3&r0=0&c0=0", "R", "twice"),
    ]:
        for method in ("GET", "POST"):
            response = service.http.request(method, f"{PADS}/answer?{query}")
            assert_problem(response, 422, "invalid_input", field, hint)


def test_other_mistakes_have_the_same_shape(service):
    http, as_json = service.http, {"content-type": "application/json"}
    assert_problem(http.get("/v1/puzzles/sudoku/answer?R=1&C=1"), 404, "unknown_puzzle", "puzzle")
    assert_problem(http.get("/v1/jobs/%00"), 404, "job_not_found", "id")
    assert_problem(http.get("/v1/nothing"), 404, "not_found")
    assert_problem(http.delete("/v1/jobs"), 405, "method_not_allowed")
    assert_problem(http.get("/v1/jobs?cursor=x"), 422, "invalid_input", "cursor")
    assert_problem(http.post("/v1/jobs", json={}), 422, "invalid_input", "puzzle")
    assert_problem(http.post("/v1/jobs", content="{", headers=as_json), 422, "invalid_input")
    assert_problem(
        http.post("/v1/jobs", data={"R": 1}), 422, "invalid_input", hint="application/json"
    )
    lone_surrogate = json.dumps({"params": {"\ud800": 1}, "answer": "\ud800"})
    assert http.post(f"{PADS}/check", content=lone_surrogate, headers=as_json).status_code == 422
