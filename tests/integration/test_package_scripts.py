"""A package's validators and solver, as scripts that run without gridproof."""

import json
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from gridproof import Puzzle, registry
from gridproof.domain import Domain
from gridproof.judge.formats import Format
from gridproof.package import scripts
from gridproof.package.programs import is_instance
from tests.support.plugins import TERMS, lamps

SIDES = {"rows": range(1, 5), "cols": range(1, 5)}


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
