"""A contest package's tests, validators and submissions, without problemtools."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gridproof import registry
from gridproof.domain import Domain
from gridproof.errors import InvalidInput, LimitExceeded, VerificationFailed
from gridproof.judge.folders import find_solutions
from gridproof.judge.formats import Format
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.package import scripts
from gridproof.package.cases import greedy_cover, standard_tests
from gridproof.package.folder import SETTINGS, STATEMENT, PackageFolder
from gridproof.package.package import OUTPUT_VALIDATOR, Package
from gridproof.package.statement import statement
from tests.support.plugins import LAMPS, TERMS, counting, lamps, put_on_path
from tests.support.programs import need

SMALL = {"R": (1, 3), "C": (1, 2)}


@pytest.fixture
def domain_of(monkeypatch, tmp_path):
    def make(text, where=None):
        put_on_path(monkeypatch, tmp_path, text)
        name = next(name for name in registry.ids() if f'id="{name}"' in text)
        return Domain.select(registry.get(name), where or {})

    return make


@pytest.fixture
def package_with(domain_of, tmp_path):
    def make(solutions, seconds=2):
        for name, text in solutions.items():
            (tmp_path / "solutions" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "solutions" / name).write_text(text)
        found = find_solutions(tmp_path / "solutions")
        limits = replace(DEFAULT_LIMITS, seconds=seconds)
        return Package(domain_of(counting(), SMALL), found, limits, sandboxed=False)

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
    script = scripts.input_validator(domain)
    inputs = {"1\n4 16\n": 42, "1\n4 17\n": 43, "1\n5 5\n": 43, "1\n04 4\n": 43, "2\n2 2\n": 43}
    assert {text: run(script, text).returncode for text in inputs} == inputs

    script = scripts.output_validator(domain.puzzle)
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
    script = scripts.input_validator(domain_of(TERMS, {"N": (-(10**100), 100)}))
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


def test_the_output_validator_weighs_text_against_the_jurys_score(domain_of, run):
    script, test = scripts.output_validator(domain_of(TERMS).puzzle), "3\n-6 4\n3 2\n0 2\n"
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
    answer = run(scripts.own_solver(puzzle), test).stdout.decode()
    (case,) = Format(puzzle).read_input(test)
    assert json.loads(f"[{answer.strip().strip('{}')}]") == puzzle.solve(**case)
    outputs = {
        answer.strip("{ }\n").replace(",", ""): 42,
        f"Returns: {answer.replace(',', ';')}".encode("utf-16"): 42,  # as the judge reads it
        answer.replace("}", ", 0}"): 43,
        "{ }": 43,
        "": 43,
    }
    script = scripts.output_validator(puzzle)
    assert {output: run(script, output, test, answer).returncode for output in outputs} == outputs


def test_a_grids_tests_cover_its_corners_and_impossible_sizes():
    tests = standard_tests(Domain.standard(registry.get("collect-all-coins")))
    sizes = {(group, case["R"], case["C"]) for group, (case,) in tests}
    assert sizes >= {
        *(("sample", 2, 3), ("sample", 2, 2), ("small", 1, 1), ("edge", 1, 30), ("edge", 30, 1)),
        *(("impossible", 30, 30), ("largest", 29, 30), ("largest", 30, 29)),
    }


def test_the_tests_have_the_samples_and_full_files_of_the_largest_cases(domain_of):
    tests = dict(standard_tests(domain_of(LAMPS.with_stem("weights").read_text("utf-8"))))
    assert tests["sample"] == [{"N": 11, "K": 5}, {"N": 7, "K": 3}]
    assert len(tests["largest"]) == 1000
    assert min(case["N"] for case in tests["largest"]) > 10**16
    assert max(case["N"] for case in tests["largest"]) == 10**18


def test_answers_too_large_for_a_test_are_refused_before_any_sample_is_drawn(domain_of, tmp_path):
    calls = tmp_path / "calls"
    long_answers = (
        f"    open({str(calls)!r}, 'a').write('x')\n    return '2 ' * 10**6\n    if N % 2:"
    )
    with pytest.raises(
        LimitExceeded, match=r"50 answers like that .* past the limit of 32,000,000"
    ):
        Package(domain_of(TERMS.replace("    if N % 2:", long_answers)))
    assert calls.read_text() == "x"


def test_the_statement_gives_every_parameters_bounds(domain_of, monkeypatch):
    def limits(domain):
        return [line[6:] for line in statement(domain).splitlines() if line.startswith(r"\item ")]

    assert limits(Domain.select(registry.get("lilypads"), {"R": (2, 5)})) == [
        *(r"$2 \le R \le 5$", r"$1 \le C \le 50$", r"$0 \le r0 \le 4$", r"$0 \le c0 \le 49$"),
        "$r0 < R$ and $c0 < C$",
    ]
    assert limits(domain_of(TERMS, {"N": (-(10**100), 7)})) == [
        *(r"$-10^{100} \le N \le 7$", r"$2 \le K \le 10^{100}$"),
        r"\texttt{K in range(2, max(abs(N), 8) + 1, 2)}",
        r"\texttt{abs(N) $<$= 20 * K}",
    ]
    assert limits(Domain.standard(lamps(monkeypatch))) == [
        *(r"$1 \le N \le 20$", r"$1 \le K \le 400$", r"\texttt{K in range(1, N * N + 1)}"),
    ]


def test_only_the_solver_may_need_a_library(domain_of, tmp_path):
    text = "import numpy.linalg\nimport gridproof" + counting("return numpy.arange(R * C)")
    (tmp_path / "accepted").mkdir()
    (tmp_path / "accepted/a.py").write_text(counter("pass"))
    right = find_solutions(tmp_path / "accepted")
    package = Package(domain_of(text, SMALL), right, sandboxed=False)
    assert package.files["data/sample/01-sample.ans"] == "{0, 1, 2, 3, 4, 5 }\n"
    with pytest.raises(VerificationFailed, match=r"numpy\.arange is not part of plain Python"):
        Package(domain_of(text.replace("== list(range(", "== list(numpy.arange("), SMALL))


def test_an_installed_plug_in_is_packaged_with_its_modules(embedded):
    embedded.install_plugin("counting", counting())
    embedded.run("package", "counting", "-o", "out", "--rows", "1-2", "--cols", "1")
    assert "'plugin_counting': '''" in (embedded.folder / "out" / OUTPUT_VALIDATOR).read_text()


def test_an_unproven_instance_is_left_out(domain_of):
    package = Package(domain_of(counting("if R == 3: return Impossible()"), SMALL))
    assert package.unproven == [{"R": 3, "C": 1}, {"R": 3, "C": 2}]
    assert {test.input[0] for test in package.tests} == {"1", "2"}


def test_a_solver_that_is_wrong_on_an_instance_that_no_test_has_is_an_error(embedded):
    text = counting("if (R, C) == (7, 5): return list(range(R * C))[::-1]")
    (embedded.folder / "wrong_jury.py").write_text(text.replace("range(1, 5)", "range(1, 13)"))
    embedded.settings["puzzle_path"] = str(embedded.folder / "wrong_jury.py")
    done = embedded.run("package", "counting", "-o", "out", expect=1)
    assert "The counting solver is wrong on 7×5." in done.stderr
    assert not (embedded.folder / "out").exists()


def test_a_range_past_the_limit_is_refused(embedded):
    sides = ("--rows", "1-300", "--cols", "1-300")
    assert (
        "GRIDPROOF_MAX_STEPS"
        in embedded.run("package", "lilypads", "-o", "x", *sides, expect=2).stderr
    )


def test_every_kind_of_wrong_solution_gets_its_test(package_with):
    solutions = {
        "time_limit_exceeded/slow.py": counter("while R > 1: pass"),
        "unsorted.py": counter("assert (R, C) != (3, 1)"),
        "right.py": counter("pass"),
    }
    package = package_with(solutions, seconds=0.3)
    assert [(test.cases, killed) for test, killed in package.kills] == [
        ([{"R": 3, "C": 1}], ["unsorted.py"]),
        ([{"R": 3, "C": 2}], ["time_limit_exceeded/slow.py"]),
    ]
    assert "submissions/run_time_error/unsorted/main.py" in package.files
    assert "  time_limit: 0.3\n" in package.files[SETTINGS]
    assert package.files[".timelimit"] == "0.3\n"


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


def test_writing_again_gives_the_same_and_loses_no_edit(monkeypatch, tmp_path):
    domain = Domain.select(lamps(monkeypatch), {"N": (1, 2)})
    large, again = Package(domain).files, Package(domain).files
    small = {name: text for name, text in large.items() if not name.startswith("submissions/")}
    assert large == again
    PackageFolder(tmp_path).write(large)
    (tmp_path / STATEMENT).write_text("Mine.")
    (tmp_path / SETTINGS).write_text(mine := large[SETTINGS] + "source: Our contest\n")
    for _ in range(2):
        PackageFolder(tmp_path).write(small)
    written = {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*") if p.is_file()}
    assert written == {*small, "generated.json"}
    assert not (tmp_path / "submissions").exists()
    assert ((tmp_path / STATEMENT).read_text(), (tmp_path / SETTINGS).read_text()) == (
        "Mine.",
        mine,
    )

    (tmp_path / SETTINGS).write_text(mine.replace("memory: 256", "memory: 64"))
    with pytest.raises(InvalidInput, match=r"submissions were checked with: memory: 256\."):
        PackageFolder(tmp_path).write(small)
    (tmp_path / OUTPUT_VALIDATOR).write_text("Mine too.")
    with pytest.raises(InvalidInput, match="has changes that would be lost"):
        PackageFolder(tmp_path)
    with pytest.raises(InvalidInput, match="neither an empty folder"):
        PackageFolder(tmp_path / "data")
