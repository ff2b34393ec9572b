"""Release 1.0.0 itself, beside today's code: as a client, and as the writer of a store."""

import contextlib
import io
import subprocess
import sys

import pytest

from tests.support.released import check_out
from tests.support.waiting import eventually

CLASS_FILE = b"name,R,C,answer\na,1,3,0 1 2\nb,1,3,0 2 1\n"

OLD_CLIENT = """
import io, sys, gridproof
assert gridproof.__version__ == "1.0.0" and not hasattr(gridproof.Client, "judge")
with gridproof.Client(sys.argv[1]) as client:
    job = client.wait(client.submit("click-on-all", R=(1, 4), C=3).id)
    assert client.report(job.id).impossible == 3
    assert client.report(client.wait(client.audit("click-on-all").id).id).verdict == "passed"
    assert client.answer("lilypads", R=1, C=3, r0=0, c0=1).solutions == 2
    assert client.lookup("click-on-all", [{"R": 2, "C": 3}, {"R": 9, "C": 9}])[1] is None
    assert client.check("collect-all-coins", [0, 2], R=1, C=4).code == "wrong_length"
    assert b"".join(client.export("click-on-all", R=(1, 4), C=3)).count(b"\\n") == 4
    graded = client.wait(client.grade("collect-all-coins", io.BytesIO(sys.stdin.buffer.read())).id)
    assert client.report(graded.id).rejected == 1
    assert b"not_heads" in b"".join(client.results(graded.id))
    assert {job.kind for job in client.jobs()} == {"solve", "audit", "grade"}
"""

STUCK_ON_20_ROWS = """
import sys, time
if "workers" in sys.orig_argv:
    from gridproof.puzzles.lilypads import solver
    solve = solver.solve
    solver.solve = lambda R, C, indices: time.sleep(1000) if R == 20 else solve(R, C, indices)
"""


@pytest.fixture(scope="module")
def old_source(tmp_path_factory):
    source = check_out("1.0.0", tmp_path_factory.mktemp("release") / "source")
    (source / "sitecustomize.py").write_text(STUCK_ON_20_ROWS)
    return source


@contextlib.contextmanager
def as_old_release(stack, old_source):
    """Processes that start in here find the old packages first."""
    stack.extra_env["PYTHONPATH"] = str(old_source)
    yield
    del stack.extra_env["PYTHONPATH"]


def test_the_old_client_and_command_work_against_todays_server(embedded, old_source):
    embedded.start_up()
    embedded.client.judge("lilypads", io.BytesIO(b"pass"), filename="a.py", R=1, C=1)
    with as_old_release(embedded, old_source):
        command = [sys.executable, "-P", "-c", OLD_CLIENT, embedded.url]
        subprocess.run(command, input=CLASS_FILE, env=embedded.env, check=True)

        embedded.settings["url"] = embedded.url
        (report,) = embedded.run_json("precompute", "collect-all-coins", "--rows", 2)
        assert (report["impossible"], "changed" in report) == (15, False)
        assert len(embedded.run_json("jobs")) == 5
        exported = embedded.run("export", "collect-all-coins", "--rows", 2, "--format", "csv")
        assert exported.stdout.splitlines()[1] == '2,1,true,"[0,1]"'


def test_jobs_that_the_old_release_left_open_finish_after_the_upgrade(stack, old_source):
    sweep = {"puzzle": "lilypads", "R": [10, 20], "C": [40, 50]}
    key = {"Idempotency-Key": "nightly"}
    with as_old_release(stack, old_source):
        api = stack.start_api()
        assert stack.http.get("/v1/store").status_code == 404  # it is the old one
        half_done = stack.http.post("/v1/jobs", json=sweep, headers=key).json()["id"]
        workers = stack.start_workers()
        eventually(lambda: stack.client.job(half_done).done)
        workers.kill()
        assert not stack.client.job(half_done).finished
        grading = stack.client.grade("collect-all-coins", io.BytesIO(CLASS_FILE))
        audit = stack.client.audit("lilypads")
        api.kill()

    stack.start_up()
    report = stack.finish(half_done)
    assert (report.verdict, report.solved) == ("passed", sum(range(10, 21)) * sum(range(40, 51)))
    assert stack.finish(stack.client.audit("lilypads")).digest == report.digest
    assert (stack.finish(grading).rejected, stack.finish(audit).verdict) == (1, "passed")
    assert stack.http.post("/v1/jobs", json=sweep, headers=key).json()["id"] == half_done
