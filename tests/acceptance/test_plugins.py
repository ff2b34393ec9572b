"""A fourth puzzle gets everything, and a broken one disturbs nothing."""

import subprocess
import sys

import pytest

from tests.support.judging import sandbox_flags
from tests.support.problems import assert_problem
from tests.support.stack import ROOT, Stack

EXAMPLE = ROOT / "examples/plugin"

#: Count from 0 to R * C - 1, which is said to be impossible if R is 2 or 3.
TEMPLATE = """
import os, time
from gridproof import Impossible, Puzzle, Verdict

def solve(R, C):
    print("noise on stdout")
    {fault}
    claims = {{2: Impossible({{"R": 2}}, "Two."), 3: Impossible()}}
    return claims.get(R, range(R * C))

def validate(answer, R, C):
    return Verdict.accept() if answer == list(range(R * C)) else Verdict.reject("order", "Count.")

PUZZLE = Puzzle(
    id="{id}", rules="Count.", rows=range(1, 5), cols=range(1, 3), numbers_per_move=1,
    solve=solve, validate=validate, check_certificate=lambda proof, R, C: proof == {{"R": R}},
)
"""
FAULTS = {
    "counting": "pass",
    "raises": "1 / 0",
    "hangs": "while True: pass",
    "dies": "os._exit(3)",
    "floats": "return [0.5]",
}


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    settings = {"plugin_seconds": 4, "lease_seconds": 3, "max_attempts": 2}
    with Stack(tmp_path_factory.mktemp("plugins"), **settings) as stack:
        for name, fault in FAULTS.items():
            stack.install_plugin(name, TEMPLATE.format(id=name, fault=fault))
        stack.install_plugin("no-import", "import something_absent")
        stack.install_plugin("slow-import", "import time; time.sleep(1000)")
        install = ["pip", "install", "--quiet", "--target", stack.folder / "site", EXAMPLE]
        subprocess.run([sys.executable, "-m", "uv", *install], check=True)
        workers = stack.start_workers(2)
        stack.start_api()
        stack.await_workers(2, of=workers)
        stack.settings["url"] = stack.url
        yield stack


def test_the_example_is_swept_served_exported_graded_and_judged(up):
    assert len((EXAMPLE / "distinct_jumps.py").read_text().splitlines()) < 80
    (report,) = up.run_json("precompute", "distinct-jumps")
    assert (report["verdict"], report["solved"], report["steps"]) == ("passed", 900, 216_225)
    sizes = up.http.get("/v1/puzzles/distinct-jumps/coverage").json()["sizes"]
    assert [size["state"] for size in sizes] == ["verified"] * 900
    assert up.run("answer", "DistinctJumps", 1, 3).stdout == "{0, 0, 0, 2, 0, 1 }\n"
    assert up.client.check("distinct-jumps", [0, 0, 0, 1, 0, 2], R=1, C=3).code == "repeated_jump"

    up.run("export", "distinct-jumps", "--rows", "1-5", "-o", "jumps.csv")
    assert up.run_json("grade", "distinct-jumps", "jumps.csv", "--rows", "1-5")["accepted"] == 150
    (up.folder / "naive.py").write_text(
        "class DistinctJumps:\n"
        "    def solve(self, R, C):\n"
        "        return [n for cell in range(R * C) for n in divmod(cell, C)]\n"
    )
    judged = up.run_json("judge", "distinct-jumps", "naive.py", *sandbox_flags(), expect=1)
    (failure,) = judged["failures"]
    assert (failure["params"], failure["code"]) == ({"R": 1, "C": 3}, "repeated_jump")


def test_an_impossible_without_a_certificate_is_unproven(up):
    report = up.finish(up.client.submit("counting"))
    assert (report.solved, report.impossible, report.unproven, report.missing) == (4, 2, 2, 2)
    assert (report.verdict, report.failures[0].code) == ("incomplete", "unproven")
    path = "/v1/puzzles/counting"
    assert up.http.get(f"{path}/answer?R=2&C=1").json()["certificate"] == {"R": 2}
    assert_problem(up.http.get(f"{path}/answer?R=3&C=1"), 404, "not_computed", hint="unproven")
    assert up.http.get(f"{path}/coverage?R=3&C=1").json()["sizes"][0]["state"] == "unproven"
    assert up.client.check("counting", [], R=3, C=1).code == "unproven"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("raises", "ZeroDivisionError: division by zero (plugin_raises.py:7)"),
        ("hangs", "no result within the limit of 4 s"),
        ("dies", "exit status 3"),
        ("floats", "'float' object cannot be interpreted as an integer"),
    ],
)
def test_a_faulty_solver_fails_its_own_job_only(up, name, cause):
    job = up.client.submit(name)
    assert up.finish(up.client.submit("click-on-all", R=5, C=5, force=True)).verdict == "passed"
    job = up.client.wait(job.id)
    assert (job.state, job.error_code) == ("failed", "plugin_error")
    assert f"The plug-in {name} failed in solve on 1×1" in job.error
    assert cause in job.error


def test_a_plug_in_that_cannot_be_imported_is_listed_with_the_cause(up):
    for name, cause in (("no-import", "something_absent"), ("slow-import", "no result within")):
        response = up.http.post("/v1/jobs", json={"puzzle": name})
        assert_problem(response, 424, "plugin_error", hint=cause)
    listed = up.http.get("/v1/puzzles").json()
    assert set(listed["unavailable"]) == {"no-import", "slow-import"}
    assert len(listed["items"]) == 3 + 1 + len(FAULTS)
