"""Judging as a job, on real workers."""

import io
import json
from contextlib import suppress

import psutil
import pytest

from tests.support.judging import SOLUTIONS, coins, judge
from tests.support.plugins import LAMPS
from tests.support.programs import need
from tests.support.receiver import Receiver
from tests.support.stack import Stack, is_gone
from tests.support.waiting import eventually

COINS = "collect-all-coins"
JUDGINGS = f"/v1/puzzles/{COINS}/judgings"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    """Two judging workers, which note each time that they start a C++ compiler."""
    need("bwrap")
    with Stack(tmp_path_factory.mktemp("judging"), puzzle_path=LAMPS, max_source_bytes=5000) as up:
        up.patch(f"""
            import sys
            def note(event, arguments):
                if event == "subprocess.Popen" and "-O2" in arguments[1]:
                    with open({str(up.folder / "builds")!r}, "a") as builds:
                        builds.write("x")
            sys.addaudithook(note)
        """)
        up.settings |= {"webhook_url": receiver.url, "webhook_secret": "whsec_" + "a" * 32}
        up.start_api()
        up.await_workers(2, of=up.start("worker", "--workers", 2, "--judge"))
        up.settings["url"] = up.url
        yield up


def submit(stack, source, **options):
    return stack.client.judge(
        COINS, io.BytesIO(source.read_bytes()), filename=source.name, **options
    )


def attempts(stack, job_id):
    return stack.http.get(f"/v1/jobs/{job_id}/attempts", params={"limit": 100}).json()["items"]


def test_the_report_is_that_of_a_local_judging(server, tmp_path):
    source = coins(tmp_path, "return list(range(C)) if R == 1 else [1 // (C - 4)]")
    asked = (COINS, source, "--rows=1-5", "--cols=1-5", "--keep-going")

    queued = server.run_json("judge", *asked, "--queue", "--label=build=41", expect=1)

    local = judge(*asked)
    for report in (queued, local):
        for failure in report["failures"]:
            del failure["reproduce"], failure["output"]
        del report["seconds"], report["slowest"]
    assert {name: queued[name] for name in local} == local
    assert local["reasons"] == {"wrong_length": 16, "crashed": 4}
    assert server.client.job(queued["job"]).labels == {"build": "41"}


def test_it_stops_at_the_smallest_failure_although_larger_ones_end_first(server, tmp_path):
    source = coins(tmp_path, "import time; time.sleep(1.5 * (R * C == 1)); return [-1]")

    report = server.finish(submit(server, source))

    assert [failure.params for failure in report.failures] == [{"R": 1, "C": 1}]
    assert (report.rejected, report.coverage.judged, len(report.failing_sizes)) == (1, 1, 1)
    assert report.failures[0].reproduce == f"gridproof judge {COINS} --case 1,1 coins.py"


def test_each_worker_builds_a_source_once(server):
    need("g++")
    with (SOLUTIONS / "coins_past_32_bits.cpp").open("rb") as source:
        job = server.client.judge(COINS, source, filename="a.cpp", R=1, keep_going=True)
    report = server.finish(job)

    assert (report.language, report.accepted, report.rejected) == ("C++17", 6, 24)
    assert len(attempts(server, job.id)) > 10
    assert (server.folder / "builds").read_text() in ("x", "xx")


def test_a_source_that_does_not_build_is_one_rejection(server, tmp_path):
    report = server.finish(submit(server, coins(tmp_path, "not Python at all"), keep_going=True))

    assert (report.reasons, len(report.failures)) == ({"compile_error": 1}, 1)
    assert "SyntaxError" in report.failures[0].output
    assert server.client.job(report.job).done == 0


def test_uploaded_code_runs_in_the_sandbox(server, tmp_path):
    source = coins(tmp_path, f"open({str(server.home / 'gridproof.db')!r}); return [0]")

    (failure,) = server.finish(submit(server, source, case="1,1")).failures

    assert "FileNotFoundError" in failure.output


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
    job = submit(server, source, R=1, C=(1, 20))
    eventually(lambda: server.client.job(job.id).done, every=0.05)
    assert server.client.cancel(job.id).done < 20

    report = server.finish(server.client.retry(job.id))

    assert (report.verdict, report.accepted) == ("passed", 20)
    eventually(lambda: announced() == {("cancelled", None), ("succeeded", "passed")})


def test_a_folder_of_contest_programs(server, tmp_path):
    (source := tmp_path / "wrong_answer/gives_up.py").parent.mkdir()
    source.write_text('for t in range(int(input())): print(f"Case #{t + 1}: IMPOSSIBLE")')
    (tmp_path / "too_long.py").write_text("#" * 5001)

    report = server.run_json("judge", "lamps", tmp_path, "--rows=2", "--queue")

    too_long, gives_up = report["solutions"]
    assert "GRIDPROOF_MAX_SOURCE_BYTES" in too_long["error"]
    assert gives_up["report"]["failures"][0]["message"].startswith("Case 2 of 4")


def test_a_file_is_judged_whatever_its_name(server, tmp_path):
    for stem in ("Zo\udceb", "x" * 250):  # The first is Latin-1, as an old zip file leaves it.
        (tmp_path / f"{stem}.py").write_bytes((SOLUTIONS / "coins_right.py").read_bytes())

    report = server.run_json("judge", COINS, tmp_path, "--rows=1", "--cols=1-3", "--queue")

    assert [solution["report"]["accepted"] for solution in report["solutions"]] == [3, 3]


def test_the_source_is_served_as_text(server):
    text = "# <script>alert('é')</script>\n"
    job = server.http.post(f"{JUDGINGS}?filename=a.py&case=1,1", content=text.encode("utf-16"))

    served = server.http.get(f"/v1/jobs/{job.json()['id']}/source")

    assert (served.text, served.headers["content-type"]) == (text, "text/plain; charset=utf-8")
    assert served.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "filename"),
        ("filename=a.rs", "not a .py, .cpp or .java file"),
        ("filename=a.py&time_limit=31", "time_limit"),
        ("filename=a.py&case=1,1&R=2", "names one instance"),
        ("filename=a.py&R=1-1000&C=1-1000", "GRIDPROOF_MAX_STEPS"),
        ("filename=a.py&batch=true", "has the Topcoder class"),
    ],
)
def test_what_cannot_be_judged_is_refused_at_once(server, query, cause):
    source = (SOLUTIONS / "coins_right.py").read_bytes()

    refusal = server.http.post(f"{JUDGINGS}?{query}", content=source)

    assert refusal.is_client_error
    assert cause in json.dumps(refusal.json())


@pytest.mark.parametrize("stack", ["servers"], indirect=True)
def test_it_waits_for_a_judging_worker_and_survives_one_that_is_killed(stack, tmp_path):
    need("bwrap")
    stack.settings["lease_seconds"] = 3
    body = "import time; time.sleep(0.2); print('\\0'); return list(range(C)) if C < 20 else 1 / 0"
    stack.start_up()
    job = submit(stack, coins(tmp_path, body), R=1, C=(1, 20))
    assert "--judge" in eventually(lambda: stack.client.job(job.id).waiting).message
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
    assert (report.accepted, report.reasons) == (19, {"crashed": 1})
    assert "\0" in report.failures[0].output
