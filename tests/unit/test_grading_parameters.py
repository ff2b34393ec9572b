"""Puzzles that are no grids: any names, huge numbers, text answers and objectives."""

import json
from dataclasses import replace

import pytest

from gridproof import Impossible, Puzzle, Verdict
from gridproof.domain import Domain
from gridproof.reading.text import inert
from tests.unit.test_grading import grade, within
from tests.unit.test_grading_workbooks import xlsx

HUGE = range(-(10**100), 10**100 + 1)


def adds_up(answer, n, N):
    if sum(answer) != n + N:
        return Verdict.reject("wrong_sum", f"The sum is {sum(answer)}.")
    return Verdict.accept(score=len(answer))


SUM = Puzzle(
    id="sum",
    rules="Give as few numbers as you can that add up to n + N.",
    parameters={"n": HUGE, "N": HUGE},
    objective="min",
    solve=lambda n, N: [n + N],
    validate=adds_up,
)
TEXTS = ["", "007", "1.50", "-1", "(a, b", "#.\n.#", "sum", "'=1"]
ECHO = Puzzle(
    id="echo",
    rules="Write text number K. There is none past the last.",
    parameters={"K": range(len(TEXTS) + 1)},
    text=True,
    trust_impossible=True,
    solve=lambda K: TEXTS[K] if TEXTS[K:] else Impossible(),
    validate=lambda text, K: (
        Verdict.accept() if [text] == TEXTS[K : K + 1] else Verdict.reject("other", "It differs.")
    ),
)


def test_parameters_may_differ_only_in_case():
    for content in ("N,n (small),Answer\n5,-2,3\n", '{"N":5,"n":-2,"answer":[3]}'):
        _, [row] = grade(content, SUM)
        assert (row["n"], row["N"], row["result"]) == ("-2", "5", "accepted")


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (str(10**100), 10**100),
        (str(-(2**64) - 1), -(2**64) - 1),
        ("−7", -7),
        ("-7.0", -7),
        ("1e+05", 100_000),
        ("1.2345E+04", 12_345),
        ("1,234,567", 1_234_567),
        ("-1 234", -1234),
    ],
)
def test_numbers_are_read_exactly(cell, number):
    _, [row] = grade(f"n;N;answer\n{cell};0;{number}\n", SUM)
    assert (row["n"], row["result"]) == (str(number), "accepted")


@pytest.mark.parametrize(
    "content",
    [
        "n,N,answer\n1.23457E+11,0,1\n",
        "n,N,answer\n-1E+18,0,1\n",
        "n,N,answer\n1.23E+05,0,1\n",
        '{"n":9007199254740992.0,"N":0,"answer":[1]}',
        xlsx([["n", "N", "answer"], [10**17 + 1, 0, 1]]),
        xlsx([["n", "N", "answer"], [str(10**17 + 1), 0, 10**17 + 1]]),
    ],
    ids=range(6),
)
def test_a_rounded_number_is_refused_with_the_cause(content):
    [failure] = grade(content, SUM)[0].failures
    assert failure.code == "malformed"
    assert "rounded" in failure.message
    assert "Format the column as text" in failure.message


def test_an_answer_is_weighed_against_the_puzzles_own():
    content = "name,n,N,answer\nAnn,1,2,3\nBob,1,2,1 2\n"
    grades, lines = grade(content, SUM)
    assert [student.verdict for student in grades.students] == ["passed", "failed"]
    assert lines[1]["code"] == "not_optimal"
    grades, _ = grade(content, replace(SUM, solve=lambda n, N: [n, N]))
    assert (grades.verdict, grades.accepted, grades.refuted) == ("failed", 2, [{"n": 1, "N": 2}])


def quoted(texts):
    return "".join(f'"{text}",{K}\n' for K, text in enumerate(texts))


@pytest.mark.parametrize(
    "content",
    [
        "answer,K\n" + quoted([*TEXTS, "IMPOSSIBLE"]),
        json.dumps([{"K": K, "answer": text} for K, text in enumerate([*TEXTS, None])]),
        xlsx([["answer", "K"], *([text, K] for K, text in enumerate([*TEXTS, "IMPOSSIBLE"]))]),
    ],
    ids=["csv", "json", "xlsx"],
)
def test_text_stays_text(content):
    grades, _ = grade(content, ECHO, required=within(ECHO))
    assert (grades.verdict, grades.accepted, grades.asserted) == ("passed", len(TEXTS) + 1, 1)


def test_an_export_of_text_is_read_as_it_was_written():
    rows = "".join(f'{K},true,"{inert(text)}"\n' for K, text in enumerate(TEXTS))
    grades, _ = grade(f"K,solvable,answer\n{rows}{len(TEXTS)},false,\n", ECHO)
    assert (grades.accepted, grades.rejected, grades.asserted) == (len(TEXTS) + 1, 0, 1)


def test_rejected_text_is_shown_as_text():
    grades, _ = grade("K,answer\n1,7\n4,(a, b\n", ECHO)
    assert [failure.answer for failure in grades.failures] == ["7", None]
    assert "Put quotes" in grades.failures[1].message


def test_a_range_is_required_by_any_parameter():
    required = within(SUM, n=(-1, 0), N=(10**30, 10**30))
    grades, _ = grade(f"n,N,answer\n0,{10**30},{10**30}\n1,1,2\n", SUM, required=required)
    assert (grades.verdict, grades.sampled) == ("incomplete", False)
    assert [row.params for row in grades.missing_rows] == [{"n": -1, "N": 10**30}]


def test_a_sample_that_misses_most_of_its_range_does_not_pass():
    sides = dict.fromkeys("nN", range(10**9))
    thin = Puzzle(
        id="thin",
        rules="",
        parameters=sides,
        allowed=lambda n, N: pow(n, 3, 999_999_937) == N,
        solve=SUM.solve,
        validate=adds_up,
    )
    required = Domain.select(thin, {}, sample=5)
    rows = "".join(f"{p['n']},{p['N']},{p['n'] + p['N']}\n" for p in required.sample.instances)
    grades, _ = grade(f"n,N,answer\n{rows}", thin, required=required)
    assert (grades.verdict, grades.rejected, grades.missing) == ("incomplete", 0, 0)
    assert "generate" in grades.scope


def test_of_a_sampled_range_exactly_the_sample_is_required():
    required = Domain.select(SUM, {"n": (0, 10**18), "N": (0, 0)}, sample=30)
    numbers = [params["n"] for params in required.sample.instances]
    rows = [f"{n},0,{n}\n" for n in numbers]
    grades, _ = grade("n,N,answer\n" + "".join(rows), SUM, required=required)
    assert (grades.verdict, grades.sampled) == ("passed", True)
    assert grades.scope.startswith("Only a sample")

    rows[-1] = "123456789,0,123456789\n"
    grades, _ = grade("n,N,answer\n" + "".join(rows), SUM, required=required)
    assert [row.params["n"] for row in grades.missing_rows] == numbers[-1:]
