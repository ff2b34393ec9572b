"""Upgrades and rollbacks of real processes, with a plug-in as the thing that changes."""

import pytest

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
#: With one API, nothing is gained by waiting for another to claim a job's versions.
NO_PATIENCE = """
import sys
if "api" in sys.orig_argv or "up" in sys.orig_argv:
    from workers.queue import recovery
    recovery._VERSIONS_GONE_SECONDS = 0
"""
ANSWER = "/v1/puzzles/any-order/answer?R=5&C=5"


def versions_in(reply):
    return reply.get("solver_version"), reply.get("validator_version")


@pytest.mark.parametrize("stack", ["servers"], indirect=True)
def test_a_rollout_in_steps(stack):
    stack.install_plugin("any-order", PLUGIN)
    stack.settings["lease_seconds"] = 4
    stack.patch(NO_PATIENCE)

    def start(how, release):
        stack.extra_env["RELEASE"] = release
        return how()

    def served_by():
        return versions_in(stack.http.get(ANSWER).json()["verification"])

    def release_of_api():
        return versions_in(stack.http.get("/v1/puzzles/any-order").json())

    def versions():
        return [versions_in(worker["versions"]["any-order"] or {}) for worker in stack.workers()]

    old_workers, api = start(stack.start_workers, "11"), start(stack.start_api, "11")
    stack.finish(stack.client.submit("any-order"))
    first = release_of_api()
    eventually(lambda: versions() == [first])

    api.terminate()
    api = start(stack.start_api, "21")
    job = stack.client.submit("any-order")
    assert (job.waiting.code, served_by()) == ("version_mismatch", first)
    coverage = stack.http.get("/v1/puzzles/any-order/coverage").json()["sizes"]
    assert [(size["state"], size["verified"]) for size in coverage] == [("stale", 1)] * 2

    new_workers = start(stack.start_workers, "21")
    report = stack.finish(job)
    assert (report.verdict, report.changed, len(report.changes)) == ("passed", 2, 2)
    second = release_of_api()
    assert served_by() == second == (second[0], first[1]) != first

    for workers in (old_workers, new_workers):
        workers.terminate()
    left_open = stack.client.submit("any-order", force=True)
    api.terminate()
    start(stack.start_api, "32")
    assert_problem(stack.http.get(ANSWER), 404, "not_computed", hint="stale")
    start(stack.start_workers, "32")
    report = stack.finish(left_open)
    third = release_of_api()
    assert (report.verdict, report.failures[0].code) == ("failed", "no")
    assert (report.solver_version, served_by()) == (third[0], (second[0], third[1]))
    eventually(lambda: versions() == [third])


EDITED = """
import pathlib, time
from gridproof import Puzzle, Verdict

LENGTH = int(pathlib.Path(__file__).with_name("length").read_text())

def solve(R, C):
    while pathlib.Path("hold").exists():
        pathlib.Path("held").touch()
        time.sleep(0.05)
    return list(range(R * C))

PUZZLE = Puzzle(
    id="edited", rules="List the cells.", rows=range(1, 3), cols=range(1, 3), numbers_per_move=1,
    parameters=("R", "C", "K"), ranges=lambda R, C: {"K": range(LENGTH)},
    solve=lambda R, C, K: solve(R, C), validate=lambda answer, R, C, K: Verdict.accept(),
    depends_on=["length"],
)
"""


def test_a_plug_in_is_added_and_edited_on_a_running_service(stack):
    folder, hold = stack.folder / "plugins", stack.folder / "hold"
    folder.mkdir()
    hold.touch()
    stack.settings |= {"puzzle_path": folder, "plugin_seconds": 60, "lease_seconds": 4}
    stack.patch(NO_PATIENCE)
    stack.start_up()

    (folder / "length").write_text("2")
    (folder / "edited.py").write_text(EDITED)
    job = stack.client.submit("edited")
    eventually((stack.folder / "held").exists)

    (folder / "length").write_text("3")
    eventually(lambda: stack.client.job(job.id).solver_version != job.solver_version)
    hold.unlink()
    report = stack.finish(job)
    assert (job.total, report.verdict, report.solved) == (8, "passed", 12)

    (folder / "edited.py").write_text(EDITED + "# A comment.")
    eventually(lambda: stack.http.get("/v1/puzzles/edited/answer?R=2&C=2&K=2").is_success)
    (replay,) = stack.client.jobs(kind="audit")
    assert (replay.labels, stack.finish(replay).solved) == ({"replay": "true"}, 12)
