"""One server through a team's day: the manual's pipeline, periodic audits, a deletion, a move."""

import base64
import json
import re
import signal
import subprocess
import sys

import pytest

from tests.support.programs import need
from tests.support.servers import free_port
from tests.support.stack import ROOT, Process, Stack
from tests.support.waiting import eventually

RECEIVER = f"127.0.0.1:{free_port()}"
SIZE = {"R": 4, "C": 4}
KILLED_WHILE_COPYING = """
    import os, signal
    from db import copying
    copying._continue_numbering = lambda _: os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    settings = {
        "token": "secret",
        "webhook_url": f"http://{RECEIVER}",
        "webhook_secret": "whsec_" + base64.b64encode(bytes(range(32))).decode(),
        "audit_every_seconds": 3,
    }
    with Stack(tmp_path_factory.mktemp("team"), **settings) as stack:
        stack.start_up()
        yield stack


def deliveries(up, **query):
    return up.http.get("/v1/webhooks", params=query).json()


def test_the_manuals_pipeline_outlasts_its_receivers_absence(up):
    need("curl")
    section = (ROOT / "docs/precompute.md").read_text().partition("## Act when a job ends")[2]
    section = section.replace(":8000", f":{up.port}").replace("9000", RECEIVER.partition(":")[2])
    build, program = re.findall(r"```\w[^\n]*\n(.*?)```", section, re.DOTALL)
    replies = [subprocess.check_output(["sh", "-c", build], env=up.env) for _ in range(2)]
    (job,) = up.client.jobs(labels={"build": "41"})
    assert [json.loads(reply)["id"] for reply in replies] == [job.id] * 2

    def its_delivery(state):
        listed = deliveries(up, state=state, limit=200)["items"]
        return next((each for each in listed if each["job"] == job.id and each["attempts"]), {})

    assert "could not be sent" in eventually(lambda: its_delivery("pending").get("error"))
    command = [sys.executable, "-c", program]
    up.processes.append(Process(command, up.env, up.folder / "receiver.log", up.folder))
    assert eventually(lambda: its_delivery("delivered"))["next_attempt_at"] is None
    table = (up.folder / f"{job.id}.jsonl").read_text().splitlines()
    assert (len(table), json.loads(table[3])) == (16, {"R": 1, "C": 4, "solutions": 2})

    first = eventually(lambda: (page := deliveries(up, limit=1))["next_cursor"] and page)
    (second,) = deliveries(up, limit=1, cursor=first["next_cursor"])["items"]
    assert second["id"] != first["items"][0]["id"]


def test_damage_is_found_without_anyone_looking(up):
    up.client.answer("collect-all-coins", R=3, C=3)
    up.sql("UPDATE blocks SET payload = x'00' WHERE puzzle = 'collect-all-coins'")
    periodic = {"kind": "audit", "labels": {"periodic": "true"}}
    (failed, *_) = eventually(lambda: list(up.client.jobs(**periodic, verdict="failed")))
    assert failed.puzzle == "collect-all-coins"
    assert not list(up.client.jobs(**periodic, puzzle="lilypads"))


def test_a_running_server_stops_serving_what_is_deleted(up):
    up.client.answer("click-on-all", **SIZE)
    assert up.client.lookup("click-on-all", [SIZE]) != [None]
    assert "reversed" in up.run("store", "delete", "click-on-all", "--rows", "4-1", expect=2).stderr
    assert up.run_json("store", "delete", "ClickOnAll", "--rows", 4, "--cols", 4)["deleted"] == 1
    assert up.client.lookup("click-on-all", [SIZE]) == [None]


def test_the_store_moves_to_postgresql_at_the_second_try(up, postgres, tmp_path):
    answer, url = up.client.answer("click-on-all", R=3, C=3), postgres.new_database()
    with Stack(tmp_path / "killed", home=up.home) as killed:
        killed.patch(KILLED_WHILE_COPYING)
        killed.run("store", "copy", url, expect=-signal.SIGKILL)
    assert "Copied and checked" in up.run("store", "copy", url).stdout
    assert "not empty" in up.run("store", "copy", url, expect=2).stderr
    with Stack(tmp_path, database_url=url) as moved:
        assert moved.run_json("answer", "click-on-all", 3, 3) == answer.model_dump(mode="json")
