"""The parts of a contest package, and the mutation test, without problemtools."""

import subprocess
import sys

import pytest

from gridproof import registry
from gridproof.errors import InvalidInput, VerificationFailed
from gridproof.judge.folders import find_solutions
from gridproof.judge.options import JudgeOptions
from gridproof.package.choosing import greedy_cover
from gridproof.package.folder import STATEMENT, PackageFolder
from gridproof.package.mutation import is_sound, mutate
from gridproof.package.package import Package
from gridproof.space import Domain
from tests.support.plugins import LAMPS, counting, lamps, put_on_path
from tests.support.programs import need

INPUT = "input_validators/input/validate_input.py"
OUTPUT = "output_validators/output/validate_output.py"


@pytest.fixture
def domain_of(monkeypatch, tmp_path):
    def make(text):
        put_on_path(monkeypatch, tmp_path, text)
        return Domain.standard(registry.get("counting"))

    return make


@pytest.fixture
def solutions(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / "solutions" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "solutions" / name).write_text(text)
        return find_solutions(tmp_path / "solutions")

    return write


def counter(fault):
    lines = ["class Counting:", " def solve(self, R, C):", f"  {fault}", "  return range(R * C)"]
    return "\n".join(lines)


def run(folder, script, stdin, test="", answer=""):
    """In a Python that has nothing but its own library."""
    for name, text in {"script.py": script, "in": test, "ans": answer}.items():
        (folder / name).write_text(text, "utf-8")
    command = [sys.executable, "-I", "-S", "script.py", "in", "ans", "."]
    return subprocess.run(command, input=stdin.encode(), cwd=folder, capture_output=True)


def test_greedy_cover_takes_the_test_that_kills_most_and_then_the_smallest():
    a, b, c, d = (((n, n, 1),) for n in range(1, 5))
    failing = {"p": [a, c], "q": [b, c], "r": [c, d], "s": [d, b], "right": []}
    assert greedy_cover(failing) == [(c, ["p", "q", "r"]), (b, ["q", "s"])]


def test_the_validators_of_a_plug_in_stand_alone(monkeypatch, tmp_path):
    files = Package(Domain.checked(lamps(monkeypatch), (1, 4))).files
    inputs = {"1\n4 16\n": 42, "1\n4 17\n": 43, "1\n5 5\n": 43, "1\n04 4\n": 43, "2\n2 2\n": 43}
    assert {text: run(tmp_path, files[INPUT], text).returncode for text in inputs} == inputs

    right, none = "Case #1:\n*.\n.*\n", "Case #1: IMPOSSIBLE\n"
    statuses = {
        ("Case #1:\r\n.*\r\n*.", right): 42,
        ("Case #1:\n**\n..\n", right): 43,
        (none, right): 43,
        (right + "more", right): 43,
        (right, none): 3,
        (right, "Case #1:\n**\n..\n"): 3,
    }
    for (output, jury), status in statuses.items():
        assert run(tmp_path, files[OUTPUT], output, "1\n2 2\n", jury).returncode == status, output


@pytest.mark.parametrize("name", registry.BUILTIN)
def test_a_built_in_puzzles_solver_and_validator_stand_alone(name, tmp_path):
    package = Package(Domain.standard(registry.get(name)))
    files, largest = package.files, next(n for n in package.tests.values() if "largest" in n)
    test, answer = files[f"{largest}.in"], files[f"{largest}.ans"]
    assert run(tmp_path, files["submissions/accepted/jury/jury.py"], test).stdout.decode() == answer
    outputs = {
        answer.strip("{ }\n").replace(",", ""): 42,
        answer.replace("}", ", 0}"): 43,
        "{ }": 43,
        "": 43,
    }
    for output, status in outputs.items():
        assert run(tmp_path, files[OUTPUT], output, test, answer).returncode == status
    assert any(text == "{ }\n" for text in files.values()) == (name != "lilypads")


def test_only_the_solver_may_need_a_library(domain_of):
    text = "import numpy.linalg\nimport gridproof" + counting("return numpy.arange(R * C)")
    assert Package(domain_of(text)).files["data/sample/01-sample.ans"] == "{0, 1, 2, 3, 4, 5 }\n"
    with pytest.raises(VerificationFailed, match=r"numpy\.arange is not part of plain Python"):
        Package(domain_of(text.replace("== list(range(", "== list(numpy.arange(")))


def test_an_installed_plug_in_is_packaged_with_its_modules(embedded):
    embedded.install_plugin("counting", counting())
    embedded.run("package", "counting", "-o", "out")
    assert "'plugin_counting': '''" in (embedded.folder / "out" / OUTPUT).read_text()


def test_an_unproven_instance_is_left_out_and_a_wrong_solver_is_an_error(domain_of):
    package = Package(domain_of(counting("if R == 4: return Impossible()")))
    assert {case["R"] for case in package.jury.unproven} == {4}
    assert {text[0] for text in package.tests} == {"1", "2", "3"}
    with pytest.raises(VerificationFailed, match="wrong on 4×4"):
        Package(domain_of(counting("if R * C == 16: return [1]")))


def test_every_kind_of_wrong_solution_gets_its_test(domain_of, solutions):
    found = solutions(
        {
            "time_limit_exceeded/slow.py": counter("while R > 2: pass"),
            "unsorted.py": counter("assert (R, C) != (3, 2)"),
        }
    )
    package = Package(domain_of(counting()), found, JudgeOptions(time_limit=0.3))
    assert [(kill.cases, kill.solutions) for kill in package.kills] == [
        ([{"R": 3, "C": 2}], ["unsorted.py"]),
        ([{"R": 4, "C": 4}], ["time_limit_exceeded/slow.py"]),
    ]
    assert "submissions/run_time_error/unsorted.py" in package.files


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wrong_answer/a.py", counter("pass"), "should get wrong_answer, but nothing kills it"),
        ("accepted/a.py", counter("if R == 3: return [9]"), "but gets order on 3×1"),
        ("wrong_answer/a.py", "class (", "but gets compile_error"),
    ],
    ids=range(3),
)
def test_a_solution_in_the_wrong_folder_is_an_error(domain_of, solutions, name, text, cause):
    with pytest.raises(VerificationFailed, match=cause):
        Package(domain_of(counting()), solutions({name: text}))


@pytest.mark.parametrize(
    ("name", "tool", "text"),
    [
        (
            "one.cpp",
            "g++",
            "#include <array>\nstruct Lamps { auto solve(int, int) { return std::array{1}; }};",
        ),
        (
            "one.java",
            "javac",
            "class Lamps { public int[] solve(int N, int K) { return new int[] {1}; } }",
        ),
    ],
    ids=["C++", "Java"],
)
def test_a_compiled_class_speaks_a_contests_format(
    monkeypatch, solutions, tmp_path, name, tool, text
):
    need(tool)
    package = Package(Domain.checked(lamps(monkeypatch), (1, 2)), solutions({name: text}))
    PackageFolder(tmp_path / "out").write(package.files)
    folder = tmp_path / "out/submissions/wrong_answer/one"
    subprocess.run(["./build"], cwd=folder, check=True)
    assert subprocess.check_output([folder / "run"], input=b"1\n1 1\n") == b"Case #1:\n*\n"


def test_writing_again_gives_the_same_and_loses_no_edit(monkeypatch, tmp_path):
    large, again, small = (
        Package(Domain.checked(lamps(monkeypatch), (1, n))).files for n in (9, 9, 2)
    )
    assert large == again
    PackageFolder(tmp_path).write(large)
    (tmp_path / STATEMENT).write_text("Mine.")
    for _ in range(2):
        PackageFolder(tmp_path).write(small)
    written = {p.relative_to(tmp_path).as_posix() for p in tmp_path.rglob("*") if p.is_file()}
    assert written == {*small, "generated.json"} != {*large, "generated.json"}
    assert (tmp_path / STATEMENT).read_text() == "Mine."

    (tmp_path / OUTPUT).write_text("Mine too.")
    with pytest.raises(InvalidInput, match="has changes that would be lost"):
        PackageFolder(tmp_path)
    with pytest.raises(InvalidInput, match="neither an empty folder"):
        PackageFolder(tmp_path / "data")


@pytest.mark.parametrize(
    ("rule", "lax", "accepted", "crashed"),
    [
        ("len(answer) != N * N", "len(answer) != N * N", set(), set()),
        ("len(answer) != N * N", "len(answer) < N * N", {"repeat"}, set()),
        ("value not in (0, 1)", "(0, 1)[value] != value", set(), {"huge", "out of range"}),
        ("next(words, None) is not None", "False", {"text"}, set()),
    ],
)
def test_mutants_find_a_lax_validator(monkeypatch, tmp_path, rule, lax, accepted, crashed):
    put_on_path(monkeypatch, tmp_path, LAMPS.read_text("utf-8").replace(rule, lax))
    scores = mutate(Domain.checked(registry.get("lamps"), (3, 4)))
    assert {kind for kind, score in scores.items() if score.accepted} - {"swap", "copy"} == accepted
    assert {kind for kind, score in scores.items() if score.crashed} == crashed
    assert is_sound(scores) == (rule == lax)
