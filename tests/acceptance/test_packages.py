"""`gridproof package`, and problemtools' opinion of what it writes.

problemtools is slow, so each package here holds as many forms of solution as it can.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.judging import sandbox_flags
from tests.support.plugins import LAMPS
from tests.support.programs import need
from tests.support.stack import ROOT

EXAMPLES = LAMPS.parent
BUGS = ["not_shortest", "off_by_one", "overflow", "rounding"]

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


def verifyproblem(package, parts=("config", "data", "validators", "submissions")):
    """What it printed, on a judge whose Python has no library but its own."""
    plain = package.parent / "plain"
    plain.mkdir()
    for name in ("python3", "pypy3"):  # problemtools runs Python submissions with the second.
        (plain / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -E -S "$@"\n')
        (plain / name).chmod(0o755)
    path = f"{plain}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [need("verifyproblem"), package, "--threads", "2", "--parts", *parts],
        env={**os.environ, "PATH": path, "TMPDIR": str(package.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def verdicts(printed):
    return sorted(re.findall(r"OK: (\w+)", printed))


@pytest.fixture
def package(embedded):
    """Write a package, in the sandbox if there is one, and return its folder and the output."""
    for program in ("verifyproblem", "g++"):
        need(program)
    embedded.settings["puzzle_path"] = str(EXAMPLES)

    def write(puzzle, solutions, *options):
        options += sandbox_flags()
        done = embedded.run("package", puzzle, "-o", "out", "--solutions", solutions, *options)
        return embedded.folder / "out", done.stdout

    return write


def killed(printed):
    return sorted(set(re.findall(r"wrong_answer/(\w+)", printed)))


def test_every_form_of_solution_works_under_problemtools(package):
    need("javac")
    solutions, sizes = ROOT / "tests/solutions/packaged", ("--rows", "2-3", "--cols", "2-3")
    folder, _ = package("collect-all-coins", solutions, *sizes, "--memory-limit", "300")
    printed = verifyproblem(folder, ["config", "submissions"])
    assert verdicts(printed) == ["AC"] * 8 + ["RTE", "TLE", "WA"]
    assert "setting timelim to 2 secs" in printed
    assert "  memory: 300\n  output: 8\n" in (folder / "problem.yaml").read_text()
    # Scripts are the last resort, since not every judge takes them.
    scripted = {script.parent.name for script in folder.glob("submissions/*/*/build")}
    java = {"in_a_package", "private_method", "returns_list", "gives_up"}
    assert scripted - java == {"global_named_data"}


def test_hooks_and_a_class_that_knows_nothing_of_them(package):
    folder, printed = package("lamps", EXAMPLES / "solutions", "--rows", "1-3")
    assert killed(printed) == ["from_the_top", "rounds_down"]
    assert verdicts(verifyproblem(folder, ["data", "submissions"])) == ["AC", "WA", "WA"]


def test_the_default_sample_of_a_huge_range_catches_the_usual_bugs(package):
    folder, printed = package("weights", EXAMPLES / "weights_solutions")
    assert killed(printed) == BUGS
    assert "Only a sample" in printed
    assert verdicts(verifyproblem(folder)) == ["AC"] + ["WA"] * 4


def test_the_same_with_negative_parameters_text_and_classes(package, tmp_path):
    need("javac")
    solutions = shutil.copytree(EXAMPLES / "pothole_solutions", tmp_path / "solutions")
    for name, text in POTHOLE_CLASSES.items():
        (solutions / "accepted" / name).write_text(text)
    folder, printed = package("pothole", solutions, "--time-limit", "5")
    assert killed(printed) == BUGS
    assert verdicts(verifyproblem(folder)) == ["AC"] * 4 + ["WA"] * 4


@pytest.mark.parametrize("name", ["weights", "pothole"])
def test_an_example_is_short(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 40


def test_solutions_run_in_the_sandbox_unless_it_is_turned_off(embedded):
    need("bwrap")
    trace, solution = embedded.folder / "trace", embedded.folder / "solutions/accepted/a.py"
    solution.parent.mkdir(parents=True)
    solution.write_text(
        f"import contextlib\nwith contextlib.suppress(OSError): open({str(trace)!r}, 'w')\n"
        "print(*range(int(input().split()[1])))"
    )
    words = ["package", "collect-all-coins", "-o", "out", "--rows", "1", "--cols", "1-2"]
    embedded.run(*words, "--solutions", "solutions")
    assert not trace.exists()
    embedded.run(*words, "--solutions", "solutions", "--no-sandbox")
    assert trace.exists()
