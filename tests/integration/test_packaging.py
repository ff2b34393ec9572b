"""Putting a package together, and the checks that it must pass, without problemtools."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gridproof.errors import InvalidInput, LimitExceeded, VerificationFailed
from gridproof.judge.folders import find_solutions
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.package.folder import OUTPUT_VALIDATOR, PackageFolder
from gridproof.package.package import Package
from gridproof.package.trials import greedy_cover
from tests.support.judging import has_sandbox, need_sandbox, sandbox_flags, saved
from tests.support.plugins import LAMPS, TERMS, counting, pairs
from tests.support.programs import need

SMALL, TINY = {"R": (1, 3), "C": (1, 2)}, {"R": (1, 1), "C": (1, 2)}
EXAMPLES = LAMPS.parent
#: Topcoder-style classes that answer a contest's format in text. Each relies on a fresh start.
POTHOLE_CLASSES = {
    "in_cpp.cpp": """#include <algorithm>
#include <string>
int count;
struct Pothole {
    std::string solve(long long A, long long B, long long K) {
        std::string hops;
        for (; A != B && count < 20; count++) {
            long long hop = std::max(-K, std::min(K, B - A));
            A += hop -= A + hop ? 0 : hop / K;
            hops += std::to_string(hop) + "\\n";
        }
        return A == B ? hops : "IMPOSSIBLE";
    }
};""",
    "in_java.java": """class Pothole {
    static int count;
    String solve(long A, long B, long K) {
        StringBuilder hops = new StringBuilder();
        for (; A != B && count < 20; count++) {
            long hop = Math.max(-K, Math.min(K, B - A));
            A += hop -= A + hop != 0 ? 0 : hop / K;
            hops.append(hop).append(' ');
        }
        return A == B ? hops.toString() : "IMPOSSIBLE";
    }
}""",
    "in_python.py": """hops = []
class Pothole:
    def solve(self, A, B, K):
        while A != B and len(hops) < 20:
            hop = max(-K, min(K, B - A))
            hops.append(hop if A + hop else hop - hop // K)
            A += hops[-1]
        return " ".join(map(str, hops)) if A == B else "IMPOSSIBLE"
""",
}


@pytest.fixture
def package_with(domain_of, tmp_path, monkeypatch):
    """Check a package, in whose folder the setter has put the `added` files, and write it."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def make(solutions=None, seconds=2, text=None, where=SMALL, added=None):
        saved(tmp_path / "solutions", solutions or {})
        saved(tmp_path / "out", {"generated.json": "{}", **added} if added else {})
        found = find_solutions(tmp_path / "solutions") if solutions else ()
        domain, folder = domain_of(text or counting(), where), PackageFolder(tmp_path / "out")
        limits = replace(DEFAULT_LIMITS, seconds=seconds)
        package = Package(domain, folder, found, limits, sandboxed=has_sandbox())
        folder.write(package.files, package.own)
        return package

    return make


def counter(fault):
    lines = ["class Counting:", " def solve(self, R, C):", f"  {fault}", "  return range(R * C)"]
    return "\n".join(lines)


def test_greedy_cover_takes_the_test_that_kills_most_and_then_the_smallest():
    failing = {"p": "ac", "q": "bc", "r": "cd", "s": "db", "right": ""}
    assert greedy_cover(failing, "abcd") == {"b": ["q", "s"], "c": ["p", "q", "r"]}


def test_answers_too_large_for_a_test_are_refused_before_any_drawing(package_with, tmp_path):
    calls = tmp_path / "calls"
    long_answers = (
        f"    open({str(calls)!r}, 'a').write('x')\n    return '2 ' * 10**6\n    if N % 2:"
    )
    with pytest.raises(
        LimitExceeded, match=r"50 answers like that .* past the limit of 32,000,000"
    ):
        package_with(text=TERMS.replace("    if N % 2:", long_answers), where={})
    assert calls.read_text() == "x"


def test_only_the_solver_may_need_a_library(package_with):
    text = "import numpy.linalg\nimport gridproof" + counting("return numpy.arange(R * C)")
    with pytest.raises(VerificationFailed, match=r"(?s)accepted/jury .*An accepted solution would"):
        package_with(text=text, where=TINY)
    package = package_with({"accepted/a.py": counter("pass")}, text=text, where=TINY)
    assert package.files["data/secret/01-small.ans"] == "{0, 1 }\n"
    with pytest.raises(VerificationFailed, match=r"numpy\.arange is not part of plain Python"):
        package_with(text=text.replace("== list(range(", "== list(numpy.arange("), where=TINY)


@pytest.mark.parametrize(
    ("before", "task"), [("Verdict.accept()", "accept"), ("Verdict.reject(", "reject a wrong")]
)
def test_a_validator_that_reads_the_setters_file_is_refused(package_with, tmp_path, before, task):
    need_sandbox()
    (tmp_path / "table").write_text("1")
    text = counting().replace(before, f"open({str(tmp_path / 'table')!r}) and {before}")
    with pytest.raises(VerificationFailed, match=f"(?s)output does not {task}.*table.*depends_on"):
        package_with(text=text, where=TINY)
    assert not (tmp_path / "out").exists()


def test_the_files_that_a_plug_in_depends_on_are_shipped(package_with, tmp_path):
    (tmp_path / "table").write_bytes(b"\xff")
    reads = "pathlib.Path(__file__).with_name('table').read_bytes()\n"
    package_with(text=counting(more="depends_on=['table']") + reads, where=TINY)
    assert (tmp_path / "out" / OUTPUT_VALIDATOR / "table").read_bytes() == b"\xff"


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ({"a.in": "junk\n", "a.ans": "0\n"}, "test data/secret/a is not valid. It must hold 2"),
        ({"a.ans": "0\n"}, "test data/secret/a is not valid. It needs a .in file"),
        ({"../a.in": "1 1\n"}, "test data/a is not valid"),
        ({"a.in": "1 1\n", "a.ans": "1\n"}, "On 1×1: Count."),
        ({"a.in": "1 1\n", "a.ans": "{ }\n"}, "test data/secret/a is not valid. On 1×1"),
        ({"group/a.in": "2 2\n"}, "does not accept data/secret/group/a. .* outside the limits"),
        ({"a.in": "1 1\r\n"}, r"Line 1 must be '1 1\\n', not '1 1\\r\\n'"),
    ],
    ids=range(7),
)
def test_an_added_test_that_is_not_valid_is_refused(package_with, added, cause):
    with pytest.raises(VerificationFailed, match=cause):
        package_with(where=TINY, added={f"data/secret/{n}": text for n, text in added.items()})


def test_added_submissions_and_added_tests_meet(package_with):
    added = {
        "data/secret/mine.in": "1 2\n",
        "submissions/accepted/mine.py": "input(); print(0)",
        "submissions/accepted/other.rs": "",
    }
    with pytest.raises(VerificationFailed, match=r"accepted/mine.py .* on data/secret/01-small"):
        package_with(where=TINY, added=added)
    added["submissions/accepted/mine.py"] = "print(*range(int(input()[2])))"
    package = package_with(where=TINY, added=added)
    assert [test.name for test in package.tests][-1] == "data/secret/mine"
    assert package.unchecked == ["submissions/accepted/other.rs"]
    assert not any(name.startswith("submissions/accepted/jury") for name in package.files)
    assert package_with(where=TINY).files == package.files
    with pytest.raises(InvalidInput, match=r"domjudge-problem\.ini needs --time-limit 5"):
        package_with(added={"domjudge-problem.ini": "timelimit = '5'\n"})


def test_an_added_submission_must_run_as_it_is(package_with):
    """problemtools would start in the first file by name."""
    files = {"a.py": "", "solve.py": "print(*range(int(input()[2])))"}
    added = {f"submissions/accepted/mine/{name}": text for name, text in files.items()}
    with pytest.raises(InvalidInput, match="cannot run the added accepted/mine as it is"):
        package_with(where=TINY, added=added)


def test_an_added_test_kills_what_no_other_does(package_with):
    layout = counting(more="layout=__import__('gridproof').Layout(cases=3)")
    wrong = (
        "cases = [int(input()[2]) for _ in range(int(input()))]\n"
        "for C in cases: print(*range(C + (cases == [1, 2, 2])))"
    )
    added = {"data/secret/mine.in": "3\n1 1\n1 2\n1 2\n"}
    package = package_with({"wrong_answer/a.py": wrong}, text=layout, where=TINY, added=added)
    assert (package.kills, package.files["submissions/wrong_answer/a.py"]) == ([], wrong)


def test_classes_answer_a_contests_format_in_text(package_with):
    need("g++"), need("javac")
    solutions = {f"accepted/{name}": text for name, text in POTHOLE_CLASSES.items()}
    text, where = (EXAMPLES / "pothole.py").read_text(), {"A": (-1, -1), "B": (-1, 1), "K": (1, 2)}
    files = package_with(solutions, text=text, where=where).files
    assert sum(name.endswith(("/gridproof_format.py", "/gridproof_call.py")) for name in files) == 3


def test_an_installed_plug_in_is_packaged_with_its_modules(embedded):
    embedded.install_plugin("counting", counting())
    embedded.run(
        "package", "counting", "-o", "out", "--rows", "1-2", "--cols", "1", *sandbox_flags()
    )
    validator = embedded.folder / "out" / OUTPUT_VALIDATOR / "validate_output.py"
    assert "'plugin_counting': '''" in validator.read_text()


def test_an_unproven_instance_is_left_out(package_with):
    package = package_with(text=counting("if R == 3: return Impossible()"))
    assert package.unproven == [{"R": 3, "C": 1}, {"R": 3, "C": 2}]
    assert {test.input[0] for test in package.tests} == {"1", "2"}


def test_a_solver_that_is_wrong_on_an_instance_that_no_test_has_is_an_error(embedded):
    text = counting("if (R, C) == (7, 5): return list(range(R * C))[::-1]")
    (embedded.folder / "wrong_jury.py").write_text(text.replace("range(1, 5)", "range(1, 13)"))
    embedded.settings["puzzle_path"] = str(embedded.folder / "wrong_jury.py")
    done = embedded.run("package", "counting", "-o", "out", *sandbox_flags(), expect=1)
    assert "The counting solver is wrong on 7×5." in done.stderr
    assert not (embedded.folder / "out").exists()


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["lilypads", "--rows", "1-200", "--cols", "1-200"], "GRIDPROOF_MAX_STEPS"),
        (["pothole", "--all"], "GRIDPROOF_MAX_INSTANCES"),
    ],
)
def test_a_range_past_the_limit_is_refused(embedded, words, limit):
    embedded.settings["puzzle_path"] = str(EXAMPLES / "pothole.py")
    assert limit in embedded.run("package", *words, "-o", "x", expect=2).stderr


def test_every_kind_of_wrong_solution_gets_its_test(package_with):
    solutions = {
        "time_limit_exceeded/slow.py": counter("while R > 1: pass"),
        "unsorted.py": counter("assert (R, C) != (3, 1)"),
        "right.py": "import time\n"
        + counter("while C * R == 1 and time.process_time() < 0.3: pass"),
    }
    package = package_with(solutions, seconds=0.5)
    assert sorted(((t.cases, killed) for t, killed in package.kills), key=str) == [
        ([{"R": 3, "C": 1}], ["unsorted.py"]),
        ([{"R": 3, "C": 2}], ["time_limit_exceeded/slow.py"]),
    ]
    assert "submissions/run_time_error/unsorted/main.py" in package.files
    assert package.files[".timelimit"] == "0.5\n"
    assert list(package.slow) == ["right.py"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wrong_answer/a.py", counter("pass"), "should get wrong_answer, but nothing kills it"),
        ("accepted/a.py", counter("if R == 3: return [9]"), "but gets order on 3×1"),
        ("wrong_answer/a.py", "class (", "but gets compile_error"),
        (
            "wrong_answer/a.py",
            counter("return [9] * (6 // (6 - R * C))"),
            "As shipped, .* gets run_time_error on data/sample/01-sample",
        ),
    ],
    ids=range(4),
)
def test_a_solution_in_the_wrong_folder_is_an_error(package_with, name, text, cause):
    with pytest.raises(VerificationFailed, match=cause):
        package_with({name: text})


def test_a_solution_that_only_problemtools_would_reject_is_an_error(package_with):
    """problemtools limits the address space, and so counts a table that is never touched."""
    need("g++")
    text = """#include <cstdio>
    char table[1 << 29];
    int main() {
        int R, C;
        scanf("%d %d", &R, &C);
        for (int n = 0; n < R * C; n++) printf("%d ", n + table[n]++);
    }"""
    with pytest.raises(VerificationFailed, match=r"As shipped, accepted/a.cpp .* run_time_error"):
        package_with({"accepted/a.cpp": text})


def test_no_package_is_written_from_a_sample_that_falls_short(package_with, tmp_path):
    text = pairs("range(10**9)", "allowed=lambda A, B: pow(A, 3, 10**9 + 7) == B")
    with pytest.raises(VerificationFailed, match=r"incomplete.*generate"):
        package_with(text=text, where={})
    assert not (tmp_path / "out").exists()


def test_a_solution_that_is_slow_on_a_full_file_is_killed_by_different_cases(package_with):
    slow = (
        "cases = [input().split() for _ in range(int(input()))]\n"
        "while sum(R == '3' for R, _ in cases) > 1: pass\n"
        "for R, C in cases: print(*range(int(R) * int(C)))"
    )
    layout = counting(more="layout=__import__('gridproof').Layout(cases=6)")
    package = package_with({"time_limit_exceeded/a.py": slow}, seconds=0.5, text=layout)
    assert all(len({*test.input.splitlines()[1:]}) == len(test.cases) for test in package.tests)
