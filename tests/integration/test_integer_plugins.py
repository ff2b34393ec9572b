"""A plug-in that is no grid, in its real child process."""

import pytest

import gridproof
from gridproof import Impossible, registry
from gridproof.domain import Domain
from gridproof.engine.checking import check_answers
from gridproof.engine.sweeping import engine_for
from gridproof.errors import PluginError
from gridproof.judge.folders import kattis_verdict
from gridproof.space import Run
from tests.support.plugins import TERMS, put_on_path


@pytest.fixture
def load(monkeypatch, tmp_path):
    def load(*changes):
        text = TERMS
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        put_on_path(monkeypatch, tmp_path, text)
        return registry.get("terms")

    return load


@pytest.mark.parametrize(
    ("answer", "N", "code"),
    [
        ("-4 -2\r\n", -6, "ok"),
        ("", 0, "ok"),
        ("2 2 2", 6, "not_optimal"),
        ("2", 6, "wrong_sum"),
        ("two", 2, "malformed"),
        ([2], 2, "malformed"),
        ("NO\n", 7, "ok"),
        (Impossible(), 7, "ok"),
        ("", 7, "wrong_sum"),
        ("NO", 0, "solution_exists"),
    ],
)
def test_text_is_checked_against_the_rules_and_the_puzzles_own_score(load, answer, N, code):
    puzzle = load()
    assert gridproof.check("terms", answer, N=N, K=4).code == code
    assert [v.code for v in check_answers(puzzle, [{"N": N, "K": 4}], [answer])] == [code]


def test_fractions_that_are_equal_as_floats_are_told_apart(load):
    load(("score=len(terms)", "score=1 + __import__('fractions').Fraction(len(terms), 10**20)"))
    best, worse = (gridproof.check("terms", answer, N=6, K=4) for answer in ("4 2", "2 2 2"))
    assert (best.code, worse.code) == ("ok", "not_optimal")
    assert (type(best.score), type(worse.score)) == (float, float)


def test_huge_numbers_and_empty_answers_come_back_from_a_batch_exactly(load):
    puzzle, K = load(), 10**100 - 2
    assert gridproof.solve("terms", N=K + 2, K=K) == f"{K} 2"
    assert gridproof.solve("terms", N=1, K=2) == Impossible()
    run, engine = Run((0,), 2, 3), engine_for(puzzle)
    batch = engine.solve(run)
    assert (batch.result(0, text=True), batch.holds(0), engine.replay(run, batch)) == ("", True, {})


def test_a_better_answer_is_accepted_and_refutes_the_puzzle(load):
    load(("divmod(abs(N), K)", "divmod(abs(N), K := 2)"))
    verdict = gridproof.check("terms", "4", N=4, K=4)
    assert (verdict.valid, verdict.refutes, verdict.score) == (True, True, 1)


@pytest.mark.parametrize(
    ("trust", "code", "proof"),
    [
        ("trust_impossible=True", "ok", "asserted"),
        ("trust_impossible=False", "unproven", None),
        ("trust_impossible=True, search=lambda N, K: 0", "ok", "search"),
    ],
)
def test_a_verdict_says_what_an_impossibility_rests_on(load, trust, code, proof):
    load(("trust_impossible=True", trust))
    verdict = gridproof.check("terms", "NO", N=1, K=2)
    assert (verdict.code, verdict.proof) == (code, proof)


def test_its_sample_is_drawn_in_its_process(load):
    domain = Domain.select(load(), {}, sample=200)
    assert (domain.sampled, domain.instances) == (True, 200)
    assert {"N": 10, "K": 4} in domain.sample.instances
    assert {"N": -(10**100), "K": 10**100} in domain.sample.instances


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("score=len(terms)", "", r"validate on N=2, K=2: .*Verdict.accept\(score=NUMBER\)"),
        ("text=True", "text=False", "solve on N=2, K=2: .*text needs text=True"),
        ("(10, 4)", "(10, 3)", "one of its samples is no instance. K must be"),
        ("lambda N:", "lambda M:", "K depends on 'M', which must come before it"),
        ("trust_impossible=True", "trust_impossible='no'", "must each be True or False"),
        ("rules=", "rules=None and ", "rules must be a string"),
        ("objective=", "rows=range(1, 3), objective=", r"leave out rows.*my_problem.py:"),
    ],
)
def test_a_setters_mistake_is_named(load, old, new, cause):
    with pytest.raises(PluginError, match=cause):
        gridproof.solve(load((old, new)).id, N=2, K=2)


@pytest.mark.parametrize("certificate", ["'It is odd.'", "[1]"])
def test_a_certificate_that_could_not_be_served_is_refused(load, certificate):
    with pytest.raises(PluginError, match=r"solve on N=1, K=2: .*a certificate is a dict"):
        gridproof.solve(load(("Impossible()", f"Impossible({certificate})")).id, N=1, K=2)


@pytest.mark.parametrize("code", ["crashed", "time_limit", "unproven"])
def test_a_rejection_is_a_wrong_answer_whatever_its_code(load, code):
    load(("wrong_sum", code))
    verdict = gridproof.check("terms", "2", N=6, K=4)
    assert (verdict.code, kattis_verdict(verdict.code)) == (f"answer_{code}", "wrong_answer")


def test_half_a_character_is_replaced_in_whatever_a_plug_in_says(load):
    puzzle = load(
        ("Write N", r"\udce9Write N"),
        ('"wrong_sum", "These', r'"\udce9", "\udce9These'),
        ("Impossible()", r'Impossible(explanation="\udce9")'),
    )
    verdict = gridproof.check("terms", "2", N=6, K=4)
    assert (puzzle.rules[:6], verdict.code, verdict.message[:6]) == ("?Write", "?", "?These")
    assert gridproof.solve("terms", N=1, K=2).explanation == "?"
