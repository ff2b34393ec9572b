"""`gridproof package`, and problemtools' opinion of what it writes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.plugins import LAMPS
from tests.support.programs import need
from tests.support.stack import GRIDPROOF, ROOT, Stack

CLICKS_IN_CPP = """\
#include "numbers.hpp"
#define int long long
struct ClickOnAll {
    std::vector<int> click(int R, int C) {
        puts("thinking");
        std::vector<int> answer;
        for (int cell = 0; cell < R * C && (R > 3 || C > 3 || R * C == 1); cell++)
            answer.insert(answer.end(), {cell / C, cell % C});
        return answer;
    }
};
main() { return 1; }
"""


def verifyproblem(package):
    """The verdict that each submission got, on a judge whose Python has no library but its own."""
    need("g++")
    plain = package.parent / "plain"
    plain.mkdir()
    for name in ("python3", "pypy3"):  # problemtools runs Python submissions with the second
        (plain / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
        (plain / name).chmod(0o755)
    path = f"{plain}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [need("verifyproblem"), package, "--parts", "config", "data", "validators", "submissions"],
        env={**os.environ, "PATH": path, "TMPDIR": str(package.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return sorted(re.findall(r"OK: (\w+)", done.stdout))


def test_a_built_in_puzzles_package(embedded, tmp_path):
    wrong = tmp_path / "solutions/wrong_answer"
    wrong.mkdir(parents=True)
    shutil.copy(ROOT / "tests/solutions/click_narrow_grids.py", wrong)
    (wrong / "in order.cpp").write_text(CLICKS_IN_CPP)
    (wrong / "numbers.hpp").write_text("#include <cstdio>\n#include <vector>\n")
    small = ["--rows", "1-4", "--cols", "1-2"]
    done = embedded.run(
        "package", "click-on-all", "-o", "clicks", "--solutions", "solutions", *small
    )
    names = ["click_narrow_grids.py", "in order.cpp"]
    (kill,) = done.stdout.splitlines()[1:]
    assert kill.endswith("(4×1) kills " + ", ".join(f"wrong_answer/{name}" for name in names))
    assert verifyproblem(tmp_path / "clicks") == ["AC", "WA", "WA"]


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """A folder in which the manual's walk has been followed, and what each step printed."""
    with Stack(tmp_path_factory.mktemp("walk")) as stack:
        shutil.copytree(LAMPS.parent, stack.folder / "examples/plugin")
        env = stack.env | {"PATH": f"{Path(GRIDPROOF).parent}{os.pathsep}{os.environ['PATH']}"}
        blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)
        setting, *steps = [step.partition("\n") for b in blocks for step in b.split("$ ")[1:]]
        results = [
            (
                shown,
                subprocess.run(
                    ["sh", "-c", f"{setting[0]}; {command}"],
                    env=env,
                    cwd=stack.folder,
                    capture_output=True,
                    text=True,
                ),
            )
            for command, _, shown in steps
        ]
    return stack.folder, results


def test_the_manuals_walk(walked):
    _, results = walked
    assert [done.returncode for _, done in results] == [1, 0, 0, 0, 1, 0], results
    for shown, done in results:
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), done


def test_a_plug_ins_package(walked):
    assert verifyproblem(walked[0] / "lamps") == ["AC", "WA", "WA"]
