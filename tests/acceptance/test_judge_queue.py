"""Judging as a job, on real workers."""

import io
import json
from contextlib import suppress

import psutil
import pytest

from tests.support.judging import coins, need_sandbox
from tests.support.receiver import Receiver
from tests.support.stack import Stack, is_gone
from tests.support.waiting import eventually

COINS = "collect-all-coins"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    """Two judging workers."""
    need_sandbox()
    with Stack(tmp_path_factory.mktemp("judging")) as up:
        up.settings |= {"webhook_url": receiver.url, "webhook_secret": "whsec_" + "a" * 32}
        up.start_api()
        up.await_workers(2, of=up.start("worker", "--workers", 2, "--judge"))
        yield up


def submit(stack, source, **options):
    return stack.client.judge(
        COINS, io.BytesIO(source.read_bytes()), filename=source.name, **options
    )


def attempts(stack, job_id):
    return stack.http.get(f"/v1/jobs/{job_id}/attempts", params={"limit": 100}).json()["items"]


def test_it_stops_at_the_smallest_failure_although_larger_ones_end_first(server, tmp_path):
    source = coins(tmp_path, "import time; time.sleep(1.5 * (R * C == 1)); return [-1]")

    report = server.finish(submit(server, source))

    assert [failure.params for failure in report.failures] == [{"R": 1, "C": 1}]
    assert (report.rejected, report.coverage.judged, len(report.failing_sizes)) == (1, 1, 1)
    assert report.failures[0].reproduce == f"gridproof judge {COINS} --case 1,1 coins.py"


def test_a_slow_judging_saves_its_progress_gives_way_and_can_be_cancelled(server, tmp_path):
    source = coins(tmp_path, "import time; time.sleep(0.7); return []")
    slow = submit(server, source, keep_going=True)
    eventually(lambda: server.client.job(slow.id).done)

    server.finish(server.client.submit("click-on-all", R=(1, 3), C=(1, 3)))

    assert server.client.cancel(slow.id).state == "cancelled"
    report = server.client.report(slow.id)
    assert 0 < report.coverage.judged == server.client.job(slow.id).done < 900
    committed = [each for each in attempts(server, slow.id) if each["outcome"] == "committed"]
    assert max(each["instances"] for each in committed) <= 5


def test_a_retry_judges_the_rest_and_each_end_is_announced(server, receiver, tmp_path):
    def announced():
        jobs = (json.loads(body)["data"] for *_, body in receiver.requests)
        return {(each["state"], each["verdict"]) for each in jobs if each["id"] == job.id}

    source = coins(tmp_path, "import time; time.sleep(0.3); return list(range(C))")
    job = submit(server, source, R=1, C=(1, 12))
    eventually(lambda: server.client.job(job.id).done, every=0.05)
    assert server.client.cancel(job.id).done < 12

    report = server.finish(server.client.retry(job.id))

    assert (report.verdict, report.accepted) == ("passed", 12)
    eventually(lambda: announced() == {("cancelled", None), ("succeeded", "passed")})


@pytest.mark.parametrize("stack", ["servers"], indirect=True)
def test_it_waits_for_a_judging_worker_and_survives_one_that_is_killed(stack, tmp_path):
    need_sandbox()
    stack.settings["lease_seconds"] = 3
    body = "import time; time.sleep(0.2); print('\\0'); return list(range(C)) if C < 10 else 1 / 0"
    stack.start_up()
    job = submit(stack, coins(tmp_path, body), R=1, C=(1, 10))
    eventually(lambda: "--judge" in str(stack.client.job(job.id).waiting))
    assert attempts(stack, job.id) == []

    def sandboxes():
        with suppress(psutil.Error):
            family = first.children(recursive=True)
            return [process for process in family if process.name() == "bwrap"]

    first = stack.start("worker", "--workers", 1, "--judge")
    running = eventually(lambda: stack.client.job(job.id).done and sandboxes(), every=0.05)
    first.kill()
    eventually(lambda: all(map(is_gone, running)))
    stack.start("worker", "--workers", 1, "--judge")

    report = stack.finish(job)
    assert (report.accepted, report.reasons) == (9, {"crashed": 1})
    assert "\0" in report.failures[0].output
