"""A contest package's tests, validators and submissions, without problemtools."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from gridproof import Puzzle, registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput, LimitExceeded, VerificationFailed
from gridproof.judge.folders import find_solutions
from gridproof.judge.formats import Format
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.package import scripts
from gridproof.package.cases import standard_tests
from gridproof.package.config import draft, kept
from gridproof.package.folder import OUTPUT_VALIDATOR, STATEMENT, PackageFolder, opened
from gridproof.package.jury import Test as Case
from gridproof.package.jury import jury_output, verify_solver
from gridproof.package.package import Package
from gridproof.package.programs import is_instance
from gridproof.package.statement import statement
from gridproof.package.trials import greedy_cover
from tests.support.judging import has_sandbox, need_sandbox, sandbox_flags
from tests.support.plugins import LAMPS, TERMS, counting, lamps, put_on_path
from tests.support.programs import need

SMALL, TINY = {"R": (1, 3), "C": (1, 2)}, {"R": (1, 1), "C": (1, 2)}
EXAMPLES = LAMPS.parent
SIDES = {"rows": range(1, 5), "cols": range(1, 5)}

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

RARELY_SOLVABLE = """
from gridproof import Impossible, Layout, Puzzle, Verdict

def solve(A, B, C, D, E):
    fits = abs(A - C) * 50 <= A and abs(2 * B - D) * 50 <= B and abs(3 * A - E) * 50 <= A
    return [A + B] if fits and min(A, B) >= 3 else Impossible()

PUZZLE = Puzzle(
    id="rare", rules="", parameters=dict.fromkeys("ABCDE", range(1, 10**6 + 1)), solve=solve,
    validate=lambda a, **p: Verdict.accept() if a == solve(**p) else Verdict.reject("no", "No."),
    trust_impossible=True, samples=[(3, 4, 3, 8, 9)], layout=Layout(cases=100),
)
"""


def pairs(values, more):
    return f"""
from gridproof import Layout, Puzzle, Verdict
PUZZLE = Puzzle(
    id="pairs", rules="", parameters={{"A": {values}, "B": {values}}}, solve=lambda A, B: [A],
    validate=lambda answer, A, B: Verdict.accept(), {more}
)
"""


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.fixture
def domain_of(monkeypatch, tmp_path):
    def make(text, where=None):
        put_on_path(monkeypatch, tmp_path, text)
        name = next(name for name in registry.ids() if f'id="{name}"' in text)
        return Domain.select(registry.get(name), where or {})

    return make


@pytest.fixture
def package_with(domain_of, tmp_path, monkeypatch):
    """Check a package, in whose folder the setter has put the `added` files, and write it."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def make(solutions=None, seconds=2, text=None, where=SMALL, added=None):
        put(tmp_path / "solutions", solutions or {})
        put(tmp_path / "out", {"generated.json": "{}", **added} if added else {})
        found = find_solutions(tmp_path / "solutions") if solutions else ()
        domain, folder = domain_of(text or counting(), where), PackageFolder(tmp_path / "out")
        limits = replace(DEFAULT_LIMITS, seconds=seconds)
        package = Package(domain, folder, found, limits, sandboxed=has_sandbox())
        folder.write(package.files, package.own)
        return package

    return make


@pytest.fixture(scope="module")
def oldest_python():
    """Validators are promised to run on 3.8, so use that or the nearest that is installed."""
    for version in ("3.8", "3.9", "3.10"):
        managed = Path.home().glob(f".pyenv/versions/{version}.*/bin/python")
        for python in filter(None, (*managed, shutil.which(f"python{version}"))):
            if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
                return python
    return sys.executable


@pytest.fixture
def run(tmp_path, oldest_python):
    """Run a script in a Python that has nothing but its own library."""

    def run(script, stdin, test="", answer=""):
        for name, text in {"script": script, "in": test, "ans": answer}.items():
            (tmp_path / name).write_text(text, "utf-8")
        command = [oldest_python, "-I", "-S", "script", "in", "ans", "."]
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        return subprocess.run(command, input=data, cwd=tmp_path, capture_output=True)

    return run


def counter(fault):
    lines = ["class Counting:", " def solve(self, R, C):", f"  {fault}", "  return range(R * C)"]
    return "\n".join(lines)


def test_greedy_cover_takes_the_test_that_kills_most_and_then_the_smallest():
    failing = {"p": "ac", "q": "bc", "r": "cd", "s": "db", "right": ""}
    assert greedy_cover(failing, "abcd") == {"b": ["q", "s"], "c": ["p", "q", "r"]}


def test_the_validators_of_a_plug_in_with_hooks_stand_alone(monkeypatch, run):
    domain = Domain.select(lamps(monkeypatch), {"N": (1, 4)})
    script = scripts.script(domain.puzzle, "validate_input", domain.where)
    inputs = {"1\n4 16\n": 42, "1\n4 17\n": 43, "1\n5 5\n": 43, "1\n04 4\n": 43, "2\n2 2\n": 43}
    assert {text: run(script, text).returncode for text in inputs} == inputs

    script = scripts.script(domain.puzzle, "validate_output")
    right, none = "Case #1:\n*.\n.*\n", "Case #1: IMPOSSIBLE\n"
    statuses = {
        ("Case #1:\r\n.*\r\n*.", right): 42,
        ("Case #1:\n**\n..\n", right): 43,
        (none, right): 43,
        (right + "more", right): 43,
        (right, none): 3,
        (right, "Case #1:\n**\n..\n"): 3,
    }
    assert {
        pair: run(script, pair[0], "1\n2 2\n", pair[1]).returncode for pair in statuses
    } == statuses


def test_the_input_validator_enforces_ranges_allowed_and_the_number_of_cases(domain_of, run):
    script = scripts.script(domain_of(TERMS).puzzle, "validate_input", {"N": (-(10**100), 100)})
    inputs = {
        f"2\n-40 2\n{-(10**100)} {10**99}\n": 42,
        "50\n" + "2 2\n" * 50: 42,
        "51\n" + "2 2\n" * 51: 43,
        "2\n2 2\n-42 2\n": 43,  # `allowed` refuses it.
        "1\n10 3\n": 43,  # K is even,
        "1\n10 12\n": 43,  # and its range depends on N.
        "1\n102 10\n": 43,
        "1\n2  2\n": 43,
    }
    assert {text: run(script, text).returncode for text in inputs} == inputs


@pytest.mark.parametrize(
    "space",
    [
        {"parameters": {"A": [0, 3], "B": lambda A: range(A, 0, -2), "C": lambda **p: [p["B"]]}},
        {"parameters": dict.fromkeys("AB", range(4)), "allowed": lambda A, B: A % 2 and B},
        {"parameters": ("R", "C", "r0", "c0"), **SIDES},
        {"parameters": ("N", "K"), "ranges": lambda N: {"K": range(1, N, 2)}, **SIDES},
        {"parameters": ("R", "C", "K"), "ranges": lambda R, C: {"K": range(R - C)}, **SIDES},
    ],
)
def test_the_input_validator_has_the_same_instances_as_the_space(space):
    puzzle = Puzzle(id="any", rules="", solve=None, validate=None, **space)
    names, where = puzzle.space.names, dict.fromkeys(puzzle.space.names, (-1, 4))
    where |= dict.fromkeys({"R", "N"} & {*names}, (1, 4)) | ({"C": (1, 4)} if "R" in names else {})
    rows = product(*(range(low, high + 1) for low, high in where.values()))
    cases = [dict(zip(names, row, strict=True)) for row in rows]
    instances = [p for run in puzzle.space.runs(where) for p in puzzle.space.instances(run)]
    assert [case for case in cases if is_instance(puzzle, case)] == instances != []


def test_the_output_validator_weighs_text_against_the_jurys_score(domain_of, run):
    script = scripts.script(domain_of(TERMS).puzzle, "validate_output")
    test = "3\n-6 4\n3 2\n0 2\n"
    text = "Case #1: {}\nCase #2: NO\nCase #3:\n".format
    statuses = {
        ("-2\n-4", "-4 -2"): 42,
        ("-2 -2 -2", "-4 -2"): 43,
        ("NO", "-4 -2"): 43,
        ("-4 two", "-4 -2"): 43,
        ("-4 -2", "-2 -2 -2"): 3,
    }
    for (output, jury), status in statuses.items():
        assert run(script, text(output), test, text(jury)).returncode == status, output


@pytest.mark.parametrize(
    ("name", "test"),
    [("collect-all-coins", "3 4"), ("click-on-all", "5 4"), ("lilypads", "4 5 1 2")],
)
def test_a_built_in_puzzles_solver_and_validator_stand_alone(name, test, run):
    puzzle = registry.get(name)
    answer = run(scripts.script(puzzle, "solve"), test).stdout.decode()
    (case,) = Format(puzzle).read_input(test)
    assert json.loads(f"[{answer.strip().strip('{}')}]") == puzzle.solve(**case)
    outputs = {
        answer.strip("{ }\n").replace(",", ""): 42,
        f"Returns: {answer.replace(',', ';')}".encode("utf-16"): 42,  # as the judge reads it
        answer.replace("}", ", 0}"): 43,
        "{ }": 43,
        "": 43,
    }
    script = scripts.script(puzzle, "validate_output")
    assert {output: run(script, output, test, answer).returncode for output in outputs} == outputs


def test_a_grids_tests_cover_its_corners_and_impossible_sizes():
    tests = standard_tests(Domain.standard(registry.get("collect-all-coins")), [])
    sizes = {(group, case["R"], case["C"]) for group, (case,) in tests}
    assert sizes >= {
        *(("sample", 2, 3), ("sample", 2, 2), ("small", 1, 1), ("edge", 1, 30), ("edge", 30, 1)),
        *(("impossible", 2, 2), ("largest-impossible", 30, 30), ("largest", 29, 30)),
    }


def test_the_tests_have_the_samples_and_full_files_of_different_large_cases(domain_of):
    tests = standard_tests(domain_of((EXAMPLES / "weights.py").read_text("utf-8")), [])
    assert all(len({str(case) for case in cases}) == len(cases) for _, cases in tests)
    groups = dict(tests)
    assert groups["sample"] == [{"N": 11, "K": 5}, {"N": 7, "K": 3}]
    assert len(groups["largest"]) == 1000
    assert len({case["N"] for case in groups["large"]}) > 500
    assert all(10**17 < c["N"] <= c["K"] * (c["K"] + 1) // 2 for c in groups["largest"])
    assert max(case["N"] for case in groups["largest"]) == 10**18


@pytest.mark.parametrize("values", ["range(40)", "range(10**9)"])
def test_what_generate_yields_first_is_tested_if_the_range_holds_it(domain_of, values):
    text = pairs(values, "generate=lambda random: [(17, 23), (31, 5), (19, 11)]")
    tests = standard_tests(domain_of(text, {"A": (0, 30)}), [])
    chosen = [cases for group, cases in tests if group == "chosen"]
    assert chosen == [[{"A": 17, "B": 23}], [{"A": 19, "B": 11}]]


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


def limits(domain):
    tests = [Case("", [case := domain.example()], "", jury_output(domain.puzzle, [case]))]
    return re.findall(r"\\item (.*)", statement(domain, tests))


def test_the_statement_gives_every_parameters_bounds(domain_of, monkeypatch):
    assert limits(Domain.select(registry.get("lilypads"), {"R": (2, 5)})) == [
        *(r"$2 \le R \le 5$", r"$1 \le C \le 50$", r"$0 \le r0 \le 4$", r"$0 \le c0 \le 49$"),
        "$r0 < R$ and $c0 < C$",
    ]
    assert limits(domain_of(TERMS, {"N": (-(10**100), 7)})) == [
        *(r"$-10^{100} \le N \le 7$", r"$2 \le K \le 10^{100}$"),
        r"$2 \le K \le \max(|N|, 8)$, in steps of $2$",
        r"$|N| \le 20 \cdot K$",
    ]
    assert limits(Domain.standard(lamps(monkeypatch))) == [
        *(r"$1 \le N \le 20$", r"$1 \le K \le 400$", r"$1 \le K \le N \cdot N$"),
    ]


@pytest.mark.parametrize(
    ("python", "latex"),
    [
        ("A != 0 and (A + B) % 2 == 0", r"$A \ne 0$ and $(A + B) \bmod 2 = 0$"),
        ("A**2 >= B", r"$A^{2} \ge B$"),
        *((python, None) for python in ("A ^ B < 5", "A // 2 < B", "A % 2", "pow(A, 2, 7) == B")),
    ],
)
def test_the_statement_has_a_condition_as_a_formula_or_asks_for_it(domain_of, python, latex):
    domain = domain_of(pairs("range(9)", f"allowed=lambda A, B: {python}"))
    assert limits(domain)[2:] == [latex or r"\textbf{To do: say which combinations occur.}"]


def test_the_statement_takes_no_condition_from_another_puzzle(domain_of):
    text = pairs("range(9)", "allowed=lambda A, B: A <= B")
    other = text.replace("PUZZLE", "OTHER").replace("pairs", "other").replace("<=", ">")
    assert limits(domain_of(text + other))[2:] == [r"\textbf{To do: say which combinations occur.}"]


def test_the_statement_speaks_only_of_answers_that_occur(domain_of):
    def words(answer):
        test = Case("", [{"N": 4, "K": 2}], "", f"Case #1: {answer}\n")
        return re.findall(r"no answer, print \\texttt{NO}|several lines", statement(domain, [test]))

    domain = domain_of(TERMS, {"N": (1, 4)})
    assert (words("2 2"), words("2\n2")) == ([], ["several lines"])
    assert words("NO") == [r"no answer, print \texttt{NO}"]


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


def write(path, files):
    with opened(path) as folder:
        folder.write(files, folder.own)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_writing_again_loses_no_edit(tmp_path):
    validator = f"{OUTPUT_VALIDATOR}/run"
    files, mine = {STATEMENT: "Draft.", validator: "#!"}, {STATEMENT: "Mine.", "same": "1"}
    write(tmp_path, files | {"old/test": ""})
    put(tmp_path, mine)
    write(tmp_path, files | {"same": "1"})
    write(tmp_path, files)
    assert contents(tmp_path) == files | mine
    assert not (tmp_path / "old").exists()

    with pytest.raises(InvalidInput, match="same has changes that would be lost"):
        write(tmp_path, files | {"same": "2"})
    folder = PackageFolder(tmp_path)
    put(tmp_path, {STATEMENT: "Meanwhile."})
    with pytest.raises(InvalidInput, match="was changed during the checks"):
        folder.write(files, folder.own)
    for name, cause in {
        "statement/problem.en.tex": "would be lost",
        "output_validators/other/a.py": "one output validator",
        validator: "would be lost",
    }.items():
        put(tmp_path, {name: "Mine too."})
        with pytest.raises(InvalidInput, match=cause):
            PackageFolder(tmp_path)
        (tmp_path / name).unlink()
    with pytest.raises(InvalidInput, match="neither an empty folder"):
        PackageFolder(tmp_path / "problem_statement")


def test_a_zip_is_brought_up_to_date_like_a_folder(tmp_path):
    path = tmp_path / "a.zip"
    write(path, {"old": "1"})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("mine", "2")
    write(path, {"new": "3"})
    with zipfile.ZipFile(path) as archive:
        assert sorted(archive.namelist()) == ["generated.json", "mine", "new"]
    path.write_text("No zip.")
    with pytest.raises(InvalidInput, match=r"a\.zip is neither"):
        write(path, {})
    assert contents(tmp_path) == {"a.zip": "No zip."}


def test_a_zip_takes_the_edits_of_the_folder_of_its_name(tmp_path):
    folder, path = tmp_path / "a", tmp_path / "a.zip"
    write(folder, {STATEMENT: "Draft.", "test": "old"})
    put(folder, {STATEMENT: "Mine."})
    write(path, {STATEMENT: "Draft.", "test": "new"})
    with zipfile.ZipFile(path) as archive:
        assert (archive.read(STATEMENT), archive.read("test")) == (b"Mine.", b"new")
    assert contents(folder) == {STATEMENT: "Mine.", "test": "old"}
    put(folder, {STATEMENT: "Better."})
    write(path, {STATEMENT: "Draft."})
    with zipfile.ZipFile(path, "a") as archive:
        assert archive.read(STATEMENT) == b"Better."
        archive.writestr("mine", "2")
    with pytest.raises(InvalidInput, match=r"a\.zip has edits that .*a lacks"):
        write(path, {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("output: 16", "output: 64  # Mine.", None),
        ("memory: 256", "memory: 512", "lacks memory: 256"),
        ("output: 16", "output: 8", "lacks output: 16"),
        ("custom", "default", "lacks validation: custom"),
        ("limits:", "limits:\n  time_limit: 5", "time_limit is 5, not 2"),
        ("limits:", "source: a: b\nlimits:", "line 6"),
        ("limits:", "other:", "lacks memory: 256"),
    ],
)
def test_an_edited_problem_yaml_must_have_what_was_checked(old, new, cause):
    drafted = draft(registry.get("lilypads"), DEFAULT_LIMITS, 128)
    edited = b"\xef\xbb\xbf" + drafted.replace(old, new).replace("\n", "\r\n").encode()
    with pytest.raises(InvalidInput, match=cause) if cause else nullcontext():
        assert kept(edited, drafted, 2) == edited


def test_no_package_is_written_from_a_sample_that_falls_short(package_with, tmp_path):
    text = pairs("range(10**9)", "allowed=lambda A, B: pow(A, 3, 10**9 + 7) == B")
    with pytest.raises(VerificationFailed, match=r"incomplete.*generate"):
        package_with(text=text, where={})
    assert not (tmp_path / "out").exists()


def test_the_tests_have_large_solvable_cases_where_those_are_rare(domain_of):
    groups = dict(standard_tests(domain_of(RARELY_SOLVABLE), []))
    assert len(groups["largest"]) == 100
    assert all(case["A"] + case["B"] > 2**16 for case in groups["large"] + groups["largest"])


def test_the_tests_of_an_exhausted_range_have_what_no_sample_finds(domain_of):
    thin = "allowed=lambda A, B: (A * A + B) % 1009 == 0"
    rare = "lambda A, B: [A] if (A, B) == (777, 662) else [], trust_impossible=True"
    domain = domain_of(pairs("range(1, 1101)", thin).replace("lambda A, B: [A]", rare))
    tests = standard_tests(domain, verify_solver(domain).of_both_outcomes)
    assert ("largest", [{"A": 777, "B": 662}]) in tests


def test_a_solution_that_is_slow_on_a_full_file_is_killed_by_different_cases(package_with):
    slow = (
        "cases = [input().split() for _ in range(int(input()))]\n"
        "while sum(R == '3' for R, _ in cases) > 1: pass\n"
        "for R, C in cases: print(*range(int(R) * int(C)))"
    )
    layout = counting(more="layout=__import__('gridproof').Layout(cases=6)")
    package = package_with({"time_limit_exceeded/a.py": slow}, seconds=0.5, text=layout)
    assert all(len({*test.input.splitlines()[1:]}) == len(test.cases) for test in package.tests)
