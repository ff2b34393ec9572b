"""Real processes audit the drivers, and a sample that cannot see passes nothing."""

import shlex

import pytest

from tests.support.judging import SOLUTIONS, judge, run, saved, summary, use_puzzles, zipped
from tests.support.programs import need

TOOLS = {"cpp": "g++", "java": "javac", "py": "python3"}
# The driver does not notice this way to `sys`, whose path outlives a case.
LEAKS = """import typing
class Split:
    def solve(self, N):
        typing.sys.path.append("")
        is_first = typing.sys.path.count("") == 1
        return [int(%s), N - 1]
"""


@pytest.fixture(autouse=True)
def _puzzles(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    use_puzzles(monkeypatch)


def kept(name):
    need(TOOLS[name.partition(".")[2]])
    return SOLUTIONS / "split" / name


@pytest.mark.parametrize("name", ["never_zeroed.cpp", "short_vector.cpp"])
def test_memory_that_only_a_driver_forgives(name):
    assert judge("split", kept(name), audit=True)["verdict"] == "failed"


@pytest.mark.parametrize("name", ["clock_seed.cpp", "Split.java", "set_order.py"])
def test_a_bug_that_shows_in_one_process_of_ten(name, monkeypatch):
    # With the real 60, this test would fail twice in a thousand runs.
    for module in ("plan", "solutions"):
        monkeypatch.setattr(f"gridproof.judge.{module}.SPREAD", 190)

    (failure,) = judge("split", kept(name), audit=True)["failures"]

    assert failure["answer"][0] == 0
    assert ("--case" in failure["reproduce"]) != failure["intermittent"]


def test_a_failure_that_comes_and_goes_is_one_and_says_so():
    script = "read N; [ -e ran ] && echo 1 $((N - 1)) || echo 0 $N; : > ran"

    result = run("split", "--where=N=10", "--", "sh", "-c", script)

    assert (result.exit_code, "This failure comes and goes" in result.stdout) == (1, True)
    assert "Reproduce: gridproof judge split --where N=10 -- sh" in result.stdout


def test_a_small_range_in_cpp_runs_in_real_processes():
    report = judge("split", kept("fresh_heap.cpp"), "--where=N=100-170", audit=True)

    assert (report["verdict"], report["accepted"], report["fresh"]) == ("passed", 71, 71)


def test_the_spread_catches_what_a_driver_passes_and_is_counted(tmp_path):
    saved(tmp_path, {"a.py": LEAKS % "N < 100 or not is_first"})

    report = judge("split", "a.py", audit=True)

    (failure,) = report["failures"]
    assert failure["params"]["N"] >= 100
    assert 15 < report["fresh"] < report["accepted"] / 2
    assert not failure["intermittent"]
    assert judge(*shlex.split(failure["reproduce"])[2:])["failures"] == [failure]


def test_what_only_a_driver_rejects_is_no_failure(tmp_path):
    saved(tmp_path, {"a.py": LEAKS % "is_first"})

    report = judge("split", "a.py", "--where=N=10-17")

    assert (report["verdict"], report["accepted"]) == ("passed", 8)
    assert report["unconfirmed"]
    assert report["fresh"] > 3


def test_a_package_starts_afresh_for_each_case(tmp_path):
    solver = "parts = []\nclass Split:\n    def solve(self, N):\n"
    solver += "        parts.extend([1, N - 1])\n        return parts"
    files = {"splitter/__init__.py": "from .solver import Split", "splitter/solver.py": solver}
    saved(tmp_path, {"a.zip": zipped(files)})

    report = judge("split", "a.zip", "--where=N=10-14")

    assert (report["verdict"], report["unconfirmed"]) == ("passed", [])


def test_cases_that_share_an_input_are_audited_alone_too():
    script = "read T; while read N; do echo $((N * (T > 1 ? 2 : 3))); done"

    (failure,) = judge("double", "--", "sh", "-c", script, audit=True)["failures"]

    assert (summary(failure), failure["input"]) == (
        "wrong at 1",
        "1\n1\n",
    )


@pytest.mark.parametrize("flags", [(), ("--keep-going",)])
def test_a_failure_in_a_full_input_stands_although_its_case_passed_in_its_place(flags):
    # It is wrong on 4 unless 3 came just before, as it does in the ordinary input.
    script = "NR > 1 { print ($1 == 4 && before != 3) ? 0 : 2 * $1; before = $1 }"

    report = judge("double", *flags, "--", "awk", script)

    assert (report["verdict"], report["accepted"], report["rejected"]) == ("failed", 4, 1)
    assert [*map(summary, report["failures"])] == ["wrong at 4"]


def test_online_judge_is_defined():
    assert judge("split", kept("online_judge.cpp"), "--case=10")["verdict"] == "passed"


# These are programs for awk, which starts quickly and has only floating-point numbers.
FLOATS = 'NR > 1 { printf "%d\\n", $1 * $2 % 1000000007 }'
GENERATE = """
def generate(random):
    while True:
        A = random.randrange(10**9)
        if pow(A, 3, P) < 10**9:
            yield A, pow(A, 3, P)

PUZZLE = Puzzle(generate=generate,"""
WRAPS_AROUND = """function near(a, b, unit) { return (a > b ? a - b : b - a) * 50 <= unit }
NR > 1 { fits = $1 > 2 && $2 > 2 && near($1, $3, $1) && near(2 * $2, $4, $2) && near(3 * $1, $5, $1)
         print fits ? ($1 + $2) % 65536 : "IMPOSSIBLE" }"""


def test_a_sample_that_misses_its_range_passes_nothing_until_there_is_a_generator(
    tmp_path, monkeypatch
):
    plugin = (SOLUTIONS / "puzzles/sparse.py").read_text().replace("PUZZLE = Puzzle(", GENERATE)
    saved(tmp_path, {"own/sparse.py": plugin})
    asked = ("sparse", "--sample=100", "--", "awk", FLOATS)

    blind = run(*asked)
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(tmp_path / "own"))
    seeing = judge(*asked)

    assert (blind.exit_code, "sparse incomplete" in blind.stdout) == (1, True)
    assert "generate" in blind.stdout
    assert (seeing["reasons"], seeing["sample"]["shortfall"]) == ({"wrong": 1}, None)


def test_rare_solvable_instances_are_found():
    report = judge("rarely-solvable", "--sample=500", "--", "awk", WRAPS_AROUND)

    assert report["reasons"] == {"wrong": 1}
    assert sum(list(report["sample"]["largest_solvable"].values())[:2]) > 65536
