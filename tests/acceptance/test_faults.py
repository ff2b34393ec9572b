"""Whole processes are killed, doubled and drained in the middle of a job."""

import psutil

from tests.support import faults
from tests.support.faults import SWEEP
from tests.support.plugins import counting
from tests.support.scene import Scene
from tests.support.servers import free_port
from tests.support.stack import is_gone
from tests.support.waiting import eventually


def test_a_restart_after_killing_up_finishes_the_job_and_no_worker_outlives_it(stack):
    scene = Scene(stack)
    up = stack.start_up()
    scene.sweep_until_held(1)
    up.kill()
    scene.gate.open()
    up = stack.start_up()
    scene.assert_promise_kept()
    assert scene.errors()

    scene.sweep_until_held(1)
    workers = up.children()
    up.popen.kill()  # this time the supervisor alone
    scene.gate.open()
    eventually(lambda: all(map(is_gone, workers)))


def test_killing_the_api_between_commit_and_publish(embedded):
    scene = Scene(embedded)
    api = embedded.start_api()  # it publishes nothing, because no worker is ready
    scene.job = embedded.client.submit(**SWEEP)
    api.kill()
    assert embedded.sql("SELECT DISTINCT state FROM shards") == [("pending",)]

    scene.gate.open()
    embedded.start_workers()
    eventually(lambda: embedded.sql("SELECT state FROM jobs") == [("succeeded",)])
    embedded.start_api()
    scene.assert_promise_kept()


def test_duplicate_messages_two_apis_overlapping_jobs_and_a_drain(stack):
    scene = Scene(stack, faults.DELIVER_TWICE)
    other_port = free_port()
    leaving, staying = stack.start_workers(), stack.start_up()
    stack.start_api(other_port)
    scene.sweep_until_held(2)
    body = SWEEP | {"force": True}
    overlapping = stack.http.post(f"http://127.0.0.1:{other_port}/v1/jobs", json=body).json()

    workers = leaving.children()
    leaving.popen.terminate()
    eventually(lambda: "Draining" in leaving.log.read_text())
    scene.gate.open()
    assert leaving.popen.wait() == 0
    assert all(map(is_gone, workers))

    scene.assert_promise_kept()
    scene.assert_promise_kept(stack.client.job(overlapping["id"]))
    assert scene.errors() == []
    assert [worker["pid"] for worker in stack.workers()] == [staying.children()[0].pid]
    assert stack.logs().count("delivered") > len(stack.sql("SELECT id FROM shards")) * 1.5


def test_a_shard_that_kills_its_worker_fails_its_job_and_no_other(embedded):
    embedded.settings["max_attempts"] = 2
    embedded.patch(faults.POISON)
    embedded.start_up()
    poisoned, other = (embedded.client.submit("lilypads", R=R, C=7) for R in (7, 8))
    job = embedded.client.wait(poisoned.id)
    assert (job.state, job.error_code) == ("failed", "worker_lost")
    assert "2 times" in job.error
    assert "signal 9" in job.error
    assert embedded.finish(other).verdict == "passed"


def test_a_worker_that_stops_consuming_is_replaced(embedded):
    scene = Scene(embedded, faults.DEAF_ONCE)
    embedded.settings["lease_seconds"] = 2
    embedded.start_up()
    scene.gate.open()
    scene.assert_promise_kept(embedded.client.submit(**SWEEP))
    assert "no message arrives" in embedded.logs()


HELD_SOLVER = """
    while pathlib.Path("hold").exists():
        pathlib.Path(f"solver-{os.getpid()}").touch()
        time.sleep(0.02)
"""


def test_a_job_that_is_being_planned_holds_up_nobody_and_is_never_lost(embedded):
    def held_solver():
        """The plug-in's process, which the only worker has asked for a sample."""
        (mark,) = eventually(lambda: list(embedded.folder.glob("solver-*")))
        return mark, psutil.Process(int(mark.name.removeprefix("solver-")))

    client, hold = embedded.client, embedded.folder / "hold"
    (embedded.folder / "counting.py").write_text(counting(HELD_SOLVER.strip()))
    embedded.settings |= {"puzzle_path": "counting.py", "plugin_seconds": 600, "lease_seconds": 3}
    hold.touch()
    embedded.start_up()
    job = client.submit("counting", sample=10)
    mark, solver = held_solver()
    assert client.job(job.id).waiting.code == "planning"
    client.cancel(client.submit("counting", sample=12).id)
    other = client.submit("click-on-all", R=4, C=4)

    client.cancel(job.id)
    assert embedded.finish(other).verdict == "passed"
    assert (is_gone(solver), client.report(job.id).verdict) == (True, "incomplete")

    mark.unlink()
    client.retry(job.id)
    _, solver = held_solver()
    psutil.Process(embedded.workers()[0]["pid"]).kill()
    eventually(lambda: is_gone(solver))
    hold.unlink()
    report = embedded.finish(job)
    assert (report.verdict, report.sampled, report.solved) == ("passed", True, 10)
