"""The API and the client with plug-ins: one that is no grid, and ones that are broken."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from gridproof import ApiError, Impossible
from services.api.routes import answers, puzzles
from tests.support.api import Api
from tests.support.plugins import TERMS, counting, put_on_path
from tests.support.problems import assert_problem
from tests.support.waiting import eventually

PATH = "/v1/puzzles/terms"
HUGE = 10**100
ECHO = """from gridproof import Puzzle, Verdict
PUZZLE = Puzzle(
    id="{name}", rules="Write N.", parameters={parameters},
    solve=lambda N: [N], validate=lambda answer, N: Verdict.accept(),
)
"""


@pytest.fixture(scope="module")
def terms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    with pytest.MonkeyPatch.context() as monkeypatch:
        put_on_path(monkeypatch, folder, TERMS)
        with Api(folder) as api:
            yield api


def test_it_is_described_with_exact_bounds(terms):
    info = terms.client.puzzle("terms")
    assert (info.parameters, info.example) == (["N", "K"], {"N": 10, "K": 4})
    assert (info.text, info.objective, info.impossible_word) == (True, "min", "NO")
    domain = {"R": None, "C": None, "where": {"N": (-HUGE, HUGE)}, "instances": None}
    assert info.domain.model_dump() == domain | {"sampled": True}


def test_ranges_follow_the_earlier_parameters(terms):
    def ranges(**given):
        return terms.http.get(f"{PATH}/ranges", params=given)

    assert ranges().json()["ranges"]["N"]["last"] == HUGE
    following = {"K": {"first": 2, "last": HUGE, "step": 2, "values": None}}
    assert ranges(N=-HUGE).json()["ranges"] == following
    assert_problem(ranges(N=HUGE + 1), 422, "invalid_input", "N")
    assert_problem(ranges(K=2), 422, "invalid_input", "N", "is missing")
    assert_problem(ranges(R=2), 422, "invalid_input", "R", "terms takes N, K")
    start = terms.http.get("/v1/puzzles/lilypads/ranges?R=3&C=7").json()["ranges"]
    assert (start["r0"]["last"], start["c0"]["last"]) == (2, 6)


def test_a_check_takes_text_and_huge_numbers(terms):
    def check(answer, N=HUGE):
        verdict = terms.client.check("terms", answer, N=N, K=HUGE)
        return verdict.code, verdict.score, verdict.proof

    assert check(str(HUGE)) == ("ok", 1, None)
    assert check(f"{HUGE - 2} 2") == ("not_optimal", 2, None)
    assert check(str(HUGE - 2))[0] == "wrong_sum"
    assert check([HUGE])[0] == check("two")[0] == "malformed"
    for claim in ("NO", None, Impossible()):
        assert check(claim)[0] == "solution_exists"
    assert terms.client.check("terms", None, N=7, K=2).proof == "asserted"
    assert terms.client.check("terms", "", N=0, K=2).valid
    assert terms.client.check("click-on-all", Impossible(), R=3, C=3).proof == "certificate"
    with pytest.raises(ApiError, match="terms does not allow N=100, K=2"):
        terms.client.check("terms", "", N=100, K=2)


def test_one_instance_is_computed_alone_and_then_looked_up(terms):
    params, odd, empty = {"N": -HUGE, "K": HUGE // 2}, {"N": 7, "K": 2}, {"N": 0, "K": 2}
    assert terms.client.lookup("terms", [params]) == [None]
    with terms.working():
        results = [terms.client.answer("terms", **each) for each in (params, odd, empty)]
    assert [result.answer for result in results] == [f"{-HUGE // 2} {-HUGE // 2}", None, ""]
    assert [result.solvable for result in results] == [True, False, True]
    assert [result.verification.method for result in results] == ["replay", "asserted", "replay"]
    assert terms.client.lookup("terms", [params, odd, empty]) == results

    found = terms.http.get(f"{PATH}/answer", params=params)
    assert f'"params":{{"N":{-HUGE},"K":{HUGE // 2}}}' in found.text
    known = {"If-None-Match": found.headers["etag"]}
    assert terms.http.get(f"{PATH}/answer", params=params, headers=known).status_code == 304
    neighbour = terms.http.get(f"{PATH}/answer", params=params | {"K": HUGE // 2 + 2})
    assert_problem(neighbour, 404, "not_computed")


def test_coverage_says_what_is_exhausted_and_what_is_sampled(terms):
    def summary(*where):
        found = terms.http.get(f"{PATH}/coverage", params={"where": where}).json()
        assert found["sizes"] == []
        return found["summary"]

    assert summary("N=20-22") == "Nothing with N=20-22 is stored."
    job = terms.client.submit("terms", where={"N": (20, 22), "K": 4})
    assert (job.where, job.sampled, job.total) == ({"N": (20, 22), "K": (4, 4)}, False, 3)
    terms.finish(job)
    assert summary("N=20-22", "K=4").startswith("The range is exhausted: all 3 instances with N=")
    assert summary("N=20-22").startswith("Only a part is stored: 3 of the 31 ")  # K has 10, 10, 11
    assert summary("N=20-22").endswith("it may only assert that.")

    job = terms.client.submit("terms", where={"N": (100, HUGE)}, sample=40, seed=5)
    assert (job.sampled, terms.finish(job).sampled) == (True, True)
    assert summary(f"N=100-{HUGE}").startswith("Only a part is stored: 40 instances")
    assert (
        terms.finish(terms.client.audit("terms", where=job.where, sample=40, seed=5)).missing == 0
    )


def test_a_bulk_reply_is_bounded_also_where_lengths_are_unknown(terms, monkeypatch):
    with terms.working():
        stored = terms.client.answer("terms", N=8, K=2)
    monkeypatch.setattr(answers, "_MAX_REPLY_BYTES", 1000)
    refused = terms.http.post(f"{PATH}/answers", json={"instances": [stored.params] * 9})
    assert_problem(refused, 422, "limit_exceeded", "instances")
    assert terms.client.lookup("terms", [stored.params] * 9) == [stored] * 9


def test_text_that_is_not_unicode_is_refused(terms):
    body = rb'{"params": {"N": 2, "K": 2}, "answer": "\ud800"}'
    assert_problem(terms.http.post(f"{PATH}/check", content=body), 422, "invalid_input")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (counting().replace("range(1, 5)", "range(1, 5000)"), "GRIDPROOF_MAX_CELLS"),
        (counting(more="parameters=('R', 'C', 'k'), ranges=lambda R, C: 1 / 0"), "ZeroDivision"),
        (counting(more="parameters=('R', 'C', 'k'), ranges=lambda R, C: time.sleep(3)"), "still"),
        (counting() + "os._exit(3)", "counting"),
    ],
    ids=["too wide", "raises", "hangs", "exits"],
)
def test_a_bad_plugin_is_unavailable_and_takes_nothing_down(fault, cause, monkeypatch, tmp_path):
    monkeypatch.setattr(puzzles, "_PATIENCE_SECONDS", 1)
    put_on_path(monkeypatch, tmp_path, fault)
    with Api(tmp_path) as api:
        listed = api.client.puzzles()
        assert [p.id for p in listed.items] == ["collect-all-coins", "click-on-all", "lilypads"]
        assert cause in str(listed.unavailable)
        for path in ("/v1/store", "/v1/workers", "/metrics", "/v1/jobs"):
            assert api.http.get(path).is_success


def test_requests_that_wait_for_a_plugin_hold_up_no_other_request(monkeypatch, tmp_path):
    asked, released = tmp_path / "asked", tmp_path / "released"
    waiting = f"""
def ranges(R, C):
    if R == 77:
        pathlib.Path({str(asked)!r}).touch()
        while not os.path.exists({str(released)!r}):
            time.sleep(0.01)
    return {{"k": range(1)}}
"""
    plugin = counting(more="parameters=('R', 'C', 'k'), ranges=ranges")
    put_on_path(monkeypatch, tmp_path, plugin.replace("PUZZLE =", f"{waiting}\nPUZZLE ="))
    with Api(tmp_path) as api, ThreadPoolExecutor(60) as pool:  # The server has 40 threads.
        path = "/v1/puzzles/counting/answer?R=77&C=1&k=0"
        lookups = [pool.submit(api.http.get, path) for _ in range(50)]
        jobs = [pool.submit(api.client.submit, "counting", R=77, C=1) for _ in range(10)]
        eventually(asked.exists)
        assert api.http.get("/v1/jobs").is_success
        assert api.client.submit("lilypads", R=2, C=2).total == 4
        released.touch()
        assert {lookup.result().status_code for lookup in lookups} == {404}
        assert {job.result().total for job in jobs} == {1}


def test_a_puzzle_is_described_as_a_solve_job_would_cover_it_and_without_a_walk(api, monkeypatch):
    def described(name, parameters):
        source = ECHO.format(name=name, parameters=parameters)
        (api.folder / f"{name}.py").write_text(source)
        info = api.client.puzzle(name)
        return info.domain.instances, info.domain.sampled, info.example

    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(api.folder))
    assert described("swept", "{'N': range(10**7)}") == (10**7, False, {"N": 0})
    assert described("sampled", "{'N': range(10**7 + 1)}") == (10**7 + 1, True, {"N": 0})
    one_in_millions = "{'N': range(10**7)}, allowed=lambda N: N == 7_654_321"
    assert described("thin", one_in_millions) == (None, False, {})
    assert_problem(api.http.get("/v1/puzzles/thin/format"), 409, "conflict", hint="`samples`")
