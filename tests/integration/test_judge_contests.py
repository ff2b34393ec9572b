"""Plug-ins with other parameters, with a contest's formats, and with wrong claims."""

import pytest

from gridproof.domain import Domain
from gridproof.judge import judging
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.submissions import Submission
from tests.support import plugins
from tests.support.judging import judge, run, summary

LIGHT = """
def light(N, K):
    if not N <= K <= (N * N + 1) // 2:
        return []
    others = [(r, c) for r in range(N) for c in range(r % 2, N, 2) if r != c][: K - N]
    return [int(r == c or (r, c) in others) for r in range(N) for c in range(N)]
"""
PROGRAM = """
import re
for case in range(1, int(input()) + 1):
    N, K = map(int, input().split())
    %s
    marks = "".join(".*"[lamp] for lamp in light(N, K))
    print(f"Case #{case}:", *re.findall("." * N, marks) or ["IMPOSSIBLE"])
"""


@pytest.fixture(autouse=True)
def lamps(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return plugins.lamps(monkeypatch)


def program(tmp_path, fault="pass"):
    (source := tmp_path / "contestant.py").write_text(LIGHT + PROGRAM % fault)
    return source


def test_a_class_takes_the_puzzles_own_parameters(tmp_path):
    method = "class Lamps:\n    def solve(self, N, K): return light(N, K - ((N, K) == (3, 4)))"
    (tmp_path / "a.py").write_text(LIGHT + method)

    report = judge("lamps", "a.py", "--rows=1-3", "--keep-going")

    assert (report["accepted"], [*map(summary, report["failures"])]) == (13, ["wrong_count at 3,4"])


def test_a_source_without_the_class_is_a_program_that_gets_many_cases_at_once(tmp_path):
    source = program(tmp_path, "open('starts', 'a').write('x' * (case == 1))")

    assert judge("lamps", source, "--rows=1-7", "--no-sandbox")["accepted"] == 140
    assert len((tmp_path / "starts").read_text()) == 2 + 1 + 3  # One is alone, and three are full.


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("K += 1", "wrong_count"),
        ("raise SystemExit(3)", "crashed"),
        ("print('oops')", "malformed"),
    ],
)
def test_a_failure_names_its_case_and_the_others_are_judged(tmp_path, fault, code):
    source = program(tmp_path, f"if (N, K) == (3, 4): {fault}")

    report = judge("lamps", source, "--rows=1-4", "--keep-going")

    (failure,) = report["failures"]
    assert (report["accepted"], summary(failure)) == (29, f"{code} at 3,4")
    assert failure["message"].startswith("Case 9 of 30")
    assert "--case 3,4" in failure["reproduce"]


def test_a_case_that_fails_only_after_others_comes_with_its_input(tmp_path, lamps):
    source = program(tmp_path, "K -= case == 3")

    shown = run("lamps", source, "--rows=1-2").stdout
    plan = Plan(Domain.select(lamps, {"N": (1, 2)}), JudgeOptions())
    findings = judging.findings(Submission.read(source, lamps), plan, sandboxed=False)
    failing, *_ = [failure for found in findings for failure in found.failures.entries]

    assert "solution_exists on 2×2 with K=2: Case 3 of 5" in shown
    assert "The input:\n    5\n    1 1\n    2 1\n" in shown
    assert (len(failing.cases), failing.code) == (5, "solution_exists")


def test_a_valid_answer_refutes_a_plugins_claim(tmp_path, monkeypatch):
    solver = "if (R, C) == (2, 3): return Impossible()"
    plugins.put_on_path(monkeypatch, tmp_path, plugins.counting(solver))
    (source := tmp_path / "solutions/a.py").parent.mkdir()
    source.write_text("class Counting:\n    def solve(self, R, C): return range(R * C)")

    report = judge("counting", source)

    assert (report["verdict"], report["accepted"], report["failures"]) == ("failed", 16, [])
    assert report["refuted"] == [{"R": 2, "C": 3}]
    assert "THE PUZZLE IS WRONG: on 2×3, a valid answer" in run("counting", source).stdout
