"""`gridproof package`, and what problemtools and BAPCtools make of what it writes.

Both tools are slow, so each package here holds as much as it can, in as few tests as it can.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.support.judging import sandbox_flags
from tests.support.plugins import LAMPS
from tests.support.programs import need
from tests.support.stack import ROOT

EXAMPLES = LAMPS.parent
MORE_SETTINGS = """\
# Ask about the licence.
credits: {authors: [A, {name: B}], testers: C}
source: {name: "Round #3", url: "https://example.org"}
keywords: [grids, parity]
"""


@pytest.fixture
def tool(tmp_path):
    """Run a tool in a package's folder, on a judge whose Python has no library but its own."""
    plain = tmp_path / "plain"
    plain.mkdir()
    for name in ("python3", "pypy3"):  # Both tools run Python submissions with the second.
        (plain / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -E -S "$@"\n')
        (plain / name).chmod(0o755)
    # Nothing else is inherited. bt prints in colour where CI is set, and it remembers each uuid
    # in its home, where it would find an earlier run's package.
    environment = {
        "PATH": f"{plain}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "LANG": "C.UTF-8",
    }

    def run(folder, program, *arguments):
        done = subprocess.run(
            [need(program), *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


def verdicts(printed):
    return sorted(re.findall(r"OK: (\w+)", printed))


def test_a_zip_with_every_form_of_solution_works_under_problemtools(embedded, tool):
    for program in ("verifyproblem", "g++", "javac"):
        need(program)
    embedded.run(
        *("package", "collect-all-coins", "-o", "coins.zip", "--rows", "2", "--cols", "2-4"),
        *("--solutions", ROOT / "tests/solutions/packaged", *sandbox_flags()),
        *("--memory-limit", "300", "--time-limit", "1.5"),
    )
    folder = embedded.folder / "coins"
    with zipfile.ZipFile(embedded.folder / "coins.zip") as archive:
        # This is what DOMjudge's import looks for.
        assert archive.read(".timelimit") == b"1.5\n"
        settings = yaml.safe_load(archive.read("problem.yaml"))
        assert (settings["validation"], settings["limits"]["memory"]) == ("custom", 300)
        assert "submissions/accepted/cpp_program/" in archive.namelist()
        hints = json.loads(archive.read("submissions.json"))
        assert hints["submissions/accepted/python_program/"] == {"entry_point": "main.py"}
        assert archive.read("output_validators/output/run").startswith(b"#!")
        for member in archive.infolist():
            Path(archive.extract(member, folder)).chmod(member.external_attr >> 16)
    printed = tool(folder, "verifyproblem", ".", "-j2", "-t1.5", "-p", "config", "submissions")
    assert verdicts(printed) == ["AC"] * 5 + ["RTE", "TLE", "WA", "WA"]
    # Scripts are the last resort, since not every judge takes them.
    scripted = {script.parent.name for script in folder.glob("submissions/*/*/build")}
    java = {"in_a_package", "gives_up"}
    assert scripted - java == {"global_named_data"}


def test_a_package_of_2_0_0_is_converted_and_works_under_both_tools(embedded, tool):
    for program in ("verifyproblem", "bt", "g++"):
        need(program)
    shutil.unpack_archive(ROOT / "tests/release/packages/2.0.0.tar.xz", embedded.folder)
    folder = embedded.folder / "lamps"
    for name, text in {
        "statement/problem.en.tex": "Mine.\n",
        "statement/figure.svg": "<svg/>\n",
        "problem.yaml": MORE_SETTINGS,
        "data/secret/mine.in": "1\n3 4\n",
    }.items():
        with (folder / name).open("a") as file:
            file.write(text)
    embedded.settings["puzzle_path"] = str(LAMPS)
    words = ["package", "lamps", "-o", "lamps", "--rows", "1-3", "--all", *sandbox_flags()]
    printed = embedded.run(*words, "--solutions", EXAMPLES / "solutions").stdout
    assert set(re.findall(r"wrong_answer/(\w+)", printed)) == {"from_the_top", "rounds_down"}
    assert "All 14 instances" in printed
    assert "Kept, but not checked: problem_statement/figure.svg\n" in printed

    assert (folder / "problem_statement/problem.en.tex").read_text().endswith("Mine.\n")
    assert (folder / "data/secret/mine.ans").read_text().startswith("Case #1:\n*.*\n")
    assert not {"statement", "output_validator"} & {path.name for path in folder.iterdir()}
    text = (folder / "problem.yaml").read_text()
    assert textwrap.indent(MORE_SETTINGS, "# ") in text
    kept = {"author": "A, B", "source": "Round #3", "keywords": "grids parity"}
    assert yaml.safe_load(text).items() >= {**kept, "source_url": "https://example.org"}.items()

    parts = ("config", "data", "validators", "submissions")
    assert verdicts(tool(folder, "verifyproblem", ".", "-j2", "-p", *parts)) == ["AC", "WA", "WA"]
    tool(folder, "bt", "upgrade")
    tool(folder, "bt", "validate", "--input", "--answer", "--generic", "valid_output")
    printed = tool(folder, "bt", "run", "--no-bar")
    assert re.findall(r"\b(AC|WA) +[\d.]+s @", printed) == ["AC", "WA", "WA"]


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
