"""A puzzle that is no grid: huge and negative parameters, text, an objective and samples."""

import shlex

import pytest

from gridproof.errors import InvalidInput
from tests.support import plugins
from tests.support.judging import judge, summary
from tests.support.programs import need

TERMS = """
def terms(N, K):
    if N % 2:
        return "NO"
    {}
    whole, rest = divmod(abs(N), K)
    return " ".join(str(term if N > 0 else -term) for term in [K] * whole + [rest] if term)
"""
CLASS = TERMS + "class Terms:\n    def solve(self, N, K): return terms(N, K)"
PROGRAM = (
    TERMS
    + """for case in range(int(input())):
    print(f"Case #{{case + 1}}:", terms(*map(int, input().split())))"""
)
IN_OTHER_LANGUAGES = {
    "a.java": """import java.math.BigInteger;
class Terms {
    String solve(BigInteger N, BigInteger K) {
        if (N.testBit(0)) return "NO";
        String terms = "";
        for (BigInteger term; N.signum() != 0; N = N.subtract(term))
            terms += (term = N.min(K).max(K.negate())) + " ";
        return terms;
    }
}""",
    "a.cpp": """#include <string>
struct Terms {
    std::string solve(long long N, long long K) {
        std::string terms = N % 2 ? "NO" : "";
        for (long long term; N && N % 2 == 0; N -= term)
            terms += std::to_string(term = std::max(std::min(N, K), -K)) + " ";
        return terms;
    }
};""",
}


@pytest.fixture(autouse=True)
def _terms(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "puzzles").mkdir()
    plugins.put_on_path(monkeypatch, tmp_path / "puzzles", plugins.TERMS)


def saved(tmp_path, text, name="a.py"):
    (tmp_path / name).write_text(text)
    return name


@pytest.mark.parametrize("form", [CLASS, PROGRAM], ids=["class", "program"])
def test_a_pass_on_a_sample_says_so(tmp_path, form):
    source = saved(tmp_path, form.format("pass"))

    report = judge("terms", source, "--sample=30")

    assert (report["verdict"], report["sampled"]) == ("passed", True)
    assert (report["coverage"]["requested"], report["failing_sizes"]) == (None, [])
    assert 0 < report["asserted"] < report["accepted"] == report["coverage"]["judged"]
    assert report["scope"].startswith("Only a sample")


def test_a_small_range_is_exhausted(tmp_path):
    report = judge("terms", saved(tmp_path, CLASS.format("pass")), "--where=N=-3..3")

    assert (report["accepted"], report["asserted"], report["sampled"]) == (28, 16, False)
    assert report["scope"] == (
        "All 28 instances with N=-3..3. Optimal means as good as the puzzle's own answer."
    )


def test_a_failure_is_shrunk_and_can_be_reproduced(tmp_path):
    source = saved(tmp_path, CLASS.format("if N < -10**30: N = int(float(N))"))

    (failure,) = judge("terms", source, "--sample=150")["failures"]

    assert failure["code"] == "wrong_sum"
    assert failure["shrunk_from"]["N"] < failure["params"]["N"] < -(10**30)
    assert failure["params"]["N"] > -(10**31)
    again = judge(*shlex.split(failure["reproduce"])[2:])["failures"]
    assert [(f["params"], f["answer"]) for f in again] == [(failure["params"], failure["answer"])]


def test_a_valid_answer_that_is_not_the_shortest_is_rejected(tmp_path):
    report = judge("terms", saved(tmp_path, CLASS.format("K = 2")), "--where=N=0-8")

    assert [*map(summary, report["failures"])] == ["not_optimal at 4,4"]
    assert report["failures"][0]["answer"] == "2 2"


def test_a_java_class_takes_huge_parameters(tmp_path):
    need("javac")
    source = saved(tmp_path, IN_OTHER_LANGUAGES["a.java"], "a.java")

    assert judge("terms", source, "--sample=30", "--time-limit=20")["verdict"] == "passed"


def test_a_cpp_class_takes_what_a_long_long_holds(tmp_path):
    need("g++")
    source = saved(tmp_path, IN_OTHER_LANGUAGES["a.cpp"], "a.cpp")

    report = judge("terms", source, "--sample=150", f"--where=N=-{10**18}..{10**18}")

    assert report["verdict"] == "passed"
    with pytest.raises(InvalidInput, match="goes beyond a long long"):
        judge("terms", source, "--sample=150")


def test_the_time_limit_is_for_a_file_full_of_the_largest_cases(tmp_path):
    slow = "sum(range(1_000_000 * ((N, K) == (4, 8))))"
    asked = ("terms", saved(tmp_path, PROGRAM.format(slow)), "--time-limit=0.1")

    report = judge(*asked, "--where=N=4")

    (failure,) = report["failures"]
    assert (report["accepted"], summary(failure)) == (3, "time_limit at 4,8")
    assert failure["input"] == "50\n" + "4 8\n" * 50
    assert "--where N=4" in failure["reproduce"]
    assert judge(*asked, "--case=4,8")["verdict"] == "passed"
