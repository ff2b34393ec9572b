"""Upgrades and rollbacks of real processes, with a one-file plug-in as the thing that changes."""

from tests.support.problems import assert_problem
from tests.support.waiting import eventually

PLUGIN = """
import os
from gridproof import Puzzle, Verdict

SOLVER, VALIDATOR = map(int, os.environ["RELEASE"])

def solve(R, C):
    cells = list(range(R * C))
    return cells[1:] if (SOLVER, R, C) == (3, 5, 5) else cells[:: 1 if SOLVER == 1 else -1]

def validate(answer, R, C):
    return Verdict.accept() if sorted(answer) == list(range(R * C)) else Verdict.reject("no", "No.")

PUZZLE = Puzzle(
    id="any-order", rules="List the cells.", rows=range(4, 6), cols=range(5, 6), numbers_per_move=1,
    solve=solve, validate=validate, solver_version=SOLVER, validator_version=VALIDATOR,
)
"""
ANSWER = "/v1/puzzles/any-order/answer?R=5&C=5"


def test_a_rollout_in_steps(stack):
    stack.install_plugin("any-order", PLUGIN)

    def start(how, release):
        stack.extra_env["RELEASE"] = release
        return how()

    def served_by():
        proof = stack.http.get(ANSWER).json()["verification"]
        return f"{proof['solver_version']}{proof['validator_version']}"

    def versions():
        return [worker["versions"]["any-order"] for worker in stack.workers()]

    old_workers, api = start(stack.start_workers, "11"), start(stack.start_api, "11")
    stack.finish(stack.client.submit("any-order"))
    eventually(lambda: versions() == [{"solver_version": 1, "validator_version": 1}])

    api.terminate()
    api = start(stack.start_api, "21")
    job = stack.client.submit("any-order")
    assert (job.waiting.code, served_by()) == ("version_mismatch", "11")
    coverage = stack.http.get("/v1/puzzles/any-order/coverage").json()["sizes"]
    assert [(size["state"], size["verified"]) for size in coverage] == [("stale", 1)] * 2

    new_workers = start(stack.start_workers, "21")
    report = stack.finish(job)
    assert (report.verdict, report.changed, report.changes[0]) == ("passed", 2, {"R": 4, "C": 5})
    assert served_by() == "21"

    for workers in (old_workers, new_workers):
        workers.terminate()
    left_open = stack.client.submit("any-order", force=True)
    api.terminate()
    start(stack.start_api, "32")
    assert_problem(stack.http.get(ANSWER), 404, "not_computed", hint="stale")
    start(stack.start_workers, "32")
    report = stack.finish(left_open)
    assert (report.verdict, report.solver_version, report.failures[0].code) == ("failed", 3, "no")
    assert served_by() == "22"
    eventually(lambda: versions() == [{"solver_version": 3, "validator_version": 2}])


EDITED = """
import pathlib, time
from gridproof import Puzzle, Verdict

def solve(R, C):
    while pathlib.Path("hold").exists():
        pathlib.Path("held").touch()
        time.sleep(0.05)
    return list(range(R * C))

PUZZLE = Puzzle(
    id="edited", rules="List the cells.", rows=range(1, 3), cols=range(1, 3), numbers_per_move=1,
    parameters=("R", "C", "K"), ranges=lambda R, C: {"K": range(LENGTH)},
    solve=lambda R, C, K: solve(R, C), validate=lambda answer, R, C, K: Verdict.accept(),
)
"""


def test_editing_a_plug_in_in_mid_job_starts_it_over_with_its_new_instances(embedded):
    source, hold = embedded.folder / "edited.py", embedded.folder / "hold"
    source.write_text(EDITED.replace("LENGTH", "2"))
    hold.touch()
    embedded.settings |= {"puzzle_path": source, "plugin_seconds": 60}
    embedded.start_up()
    job = embedded.client.submit("edited")
    eventually((embedded.folder / "held").exists)
    source.write_text(EDITED.replace("LENGTH", "3"))
    eventually(lambda: embedded.client.job(job.id).solver_version != job.solver_version)
    hold.unlink()
    report = embedded.finish(job)
    assert (job.total, report.verdict, report.solved) == (8, "passed", 12)
