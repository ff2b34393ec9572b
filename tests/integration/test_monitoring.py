"""Events, workers, readiness, metrics, logs, and the client's patience."""

import contextlib
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from gridproof import ApiError, Client
from tests.support.problems import assert_problem
from tests.support.programs import need
from tests.support.servers import free_port
from tests.support.stack import ROOT
from tests.support.waiting import eventually


def events(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            yield fields["id"], json.loads(fields.pop("data"))


def stalled_seconds(stack):
    metrics = stack.http.get("/metrics").text
    return float(re.search(r"^gridproof_queue_stalled_seconds (.+)", metrics, re.MULTILINE)[1])


def test_watching_a_job_from_no_workers_to_its_end(stack):
    api = stack.start_api()
    job = stack.client.submit("lilypads", R=(40, 50), C=(40, 50))
    url = f"{stack.url}/v1/jobs/{job.id}/events"
    assert_problem(stack.http.get("/readyz"), 503, "not_ready", hint="Down: workers.")
    assert stack.http.get("/v1/workers").json()["waiting_shards"] > 1
    assert stalled_seconds(stack) > 0
    with pytest.raises(TimeoutError):
        stack.client.wait(job.id, timeout=0)

    with stack.http.stream("GET", url) as cut_short, ThreadPoolExecutor(1) as pool:
        lines = cut_short.iter_lines()
        last_id, first = next(events(lines))
        assert first["waiting"]["code"] == "no_workers"
        seen = []
        waiting = pool.submit(stack.client.wait, job.id, on_progress=seen.append, timeout=150)
        eventually(lambda: seen)
        assert api.terminate() == 0
        assert list(events(lines)) == []
        stack.start_api()

        with (
            httpx.Client(limits=httpx.Limits(), timeout=90, trust_env=False) as http,
            contextlib.ExitStack() as opened,
        ):
            resume = {"Last-Event-ID": last_id}
            streams = [
                opened.enter_context(http.stream("GET", url, headers=resume)) for _ in range(100)
            ]
            assert stack.http.get("/v1/jobs").is_success  # the pool is not exhausted
            stack.start_workers()
            histories = [list(events(stream.iter_lines())) for stream in streams]
        assert waiting.result().done == job.total

    assert {history[-1][1]["state"] for history in histories} == {"succeeded"}
    assert all(history[0][1] != first for history in histories)
    done = [event["done"] for _, event in histories[0]]
    assert done == sorted(done)
    assert any(0 < update.done < job.total and update.rate for update in seen)
    assert stack.http.get(url, headers={"Last-Event-ID": histories[0][-1][0]}).status_code == 204

    assert stack.http.get("/readyz").is_success
    assert [worker["state"] for worker in stack.workers()] == ["idle"]
    assert stalled_seconds(stack) == 0

    logged = [json.loads(line) for line in stack.processes[-1].log.read_text().splitlines()]
    assert any(entry.get("job") == job.id and entry.get("shard") == 1 for entry in logged)


def test_the_example_alerts_fire():
    command = [need("promtool"), "test", "rules", "alerts_test.yml"]
    assert subprocess.run(command, cwd=ROOT / "examples/prometheus").returncode == 0


def test_the_client_retries_until_a_server_appears_and_makes_one_job(embedded):
    with Client(embedded.url, retry_seconds=90) as client, ThreadPoolExecutor(1) as pool:
        submitting = pool.submit(client.submit, "click-on-all", R=4, C=4)
        embedded.start_api()
        assert [submitting.result().id] == [job.id for job in client.jobs()]
        with pytest.raises(ApiError, match="at least 1") as refused:
            client.submit("click-on-all", R=0)
    assert (refused.value.status, refused.value.code, refused.value.field) == (
        422,
        "invalid_input",
        "R",
    )


def test_the_client_gives_up_with_the_cause():
    nobody = Client(f"http://127.0.0.1:{free_port()}", retry_seconds=0.1)
    with nobody, pytest.raises(ApiError, match="refused") as raised:
        nobody.wait("123")
    assert raised.value.code == "unreachable"
