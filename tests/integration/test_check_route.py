"""`POST …/check`, with small bodies and large ones."""

import gridproof
from tests.support.plugins import counting, put_on_path
from tests.support.problems import assert_problem

PADS = "/v1/puzzles/lilypads/check"
LARGE = {"R": 300, "C": 300, "r0": 1, "c0": 2}


def test_a_verdict_has_the_first_illegal_move_everywhere(api, embedded):
    verdict = api.client.check("collect-all-coins", "0 2", R=1, C=4)
    assert verdict == gridproof.check("collect-all-coins", "0 2", R=1, C=4)
    assert (verdict.first_illegal.code, verdict.first_illegal.step) == ("not_heads", 1)
    printed = embedded.run("check", "collect-all-coins", 1, 4, input="0 2", expect=1).stdout
    assert printed.splitlines()[1].startswith("first illegal move: not_heads: Move 1 ")


def test_a_refutation_is_accepted_with_a_warning(api, embedded, monkeypatch, tmp_path):
    plugin = put_on_path(monkeypatch, tmp_path, counting("return Impossible()"))
    embedded.settings["puzzle_path"] = plugin
    assert api.client.check("counting", [0, 1], R=1, C=2).refutes
    assert "THE PUZZLE IS WRONG" in embedded.run("check", "counting", 1, 2, input="0 1").stderr


def test_a_large_answer_is_checked_and_echoed(api):
    answer = gridproof.solve("lilypads", **LARGE)
    for form in (answer, str(answer), [answer[n : n + 2] for n in range(0, len(answer), 2)]):
        reply = api.http.post(PADS, json={"answer": form, "params": LARGE}).json()
        assert (reply["code"], reply["answer"] == answer) == ("ok", True)
    reply = api.http.post(PADS, json={"answer": answer + answer[:4], "params": LARGE}).json()
    assert (reply["first_illegal"]["step"], reply["answer"]) == (90_000, None)


def test_a_large_body_that_is_no_request_is_refused_with_the_cause(api):
    bulky = api.http.post(PADS, json={"params": {"R": [{}] * 200_000}})
    assert_problem(bulky, 422, "invalid_input", "answer", "answer is missing")
    endless = api.http.post(PADS, content=iter([b" " * 2**20] * 17))
    assert_problem(endless, 413, "body_too_large")
