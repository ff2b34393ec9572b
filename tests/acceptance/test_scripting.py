"""What a script or an operator does with the commands, with and without a server."""

import os
import pty

import pytest

from tests.support.api import Api
from tests.support.programs import need
from tests.support.scene import Scene
from tests.support.stack import ROOT

SMALL = ("--rows", "4-5", "--cols", 4)


def stored(stack):
    return stack.sql("SELECT count(*) FROM blocks")[0][0]


def test_submit_pause_and_watch_later_without_a_server(embedded):
    assert embedded.run_json("queue", "pause")["paused"]
    ids = embedded.run("precompute", "click-on-all", "lilypads", *SMALL, "--no-wait").stdout.split()
    assert "paused" in embedded.run("jobs", "show", ids[0]).stdout
    assert "not paused" in embedded.run("queue", "resume").stdout
    assert [job["verdict"] for job in embedded.run_json("jobs", "watch", *ids)] == ["passed"] * 2

    (unmet,) = embedded.run(
        "audit", "lilypads", "--rows", 9, "--cols", 9, "--no-wait"
    ).stdout.split()
    assert "incomplete" in embedded.run("jobs", "watch", ids[0], unmet, expect=1).stdout
    for name in ("gridproof.db", "gridproof.log", "broker"):
        assert (embedded.home / name).stat().st_mode & 0o077 == 0


def test_watching_a_judging_without_a_server_starts_workers_that_judge(embedded):
    need("bwrap")
    source = ROOT / "tests/solutions/coins_right.py"
    words = ("judge", "collect-all-coins", source, *SMALL, "--queue", "--no-wait")
    (job_id,) = embedded.run(*words).stdout.split()
    assert embedded.run_json("jobs", "watch", job_id)["verdict"] == "passed"


def test_no_command_prunes_and_a_job_is_deleted_on_purpose(embedded):
    embedded.settings["keep_jobs_days"] = 1
    embedded.run("grade", "collect-all-coins", "-", input="R,C,answer\n1,1,0\n")
    embedded.sql("UPDATE jobs SET finished_at = 1")
    (job,) = embedded.run_json("jobs", "list")
    assert embedded.run_json("jobs", "delete", job["id"]) == {"deleted": job["id"]}
    assert embedded.sql("SELECT 1 FROM jobs UNION SELECT 1 FROM chunks") == []


def test_listing_and_changing_by_filter(embedded):
    embedded.start_up()
    assert "lilypads" in [puzzle["id"] for puzzle in embedded.run_json("puzzles")]
    assert "R C r0 c0" in embedded.run("puzzles").stdout
    (worker,) = embedded.run_json("workers")
    assert worker["id"] in embedded.run("workers").stdout

    embedded.client.pause()
    nightly = [embedded.client.submit("click-on-all", R=4, labels={"run": "n"}).id for _ in "12"]
    embedded.client.submit("click-on-all", R=5, C=5)
    for unclear in ((), (nightly[0], "--label", "run=n"), ("--state", "queued", "--puzzle", "")):
        embedded.run("jobs", "cancel", *unclear, expect=2)
    assert [job["id"] for job in embedded.run_json("jobs", "cancel", "--label", "run=n")] == nightly
    embedded.client.resume()
    retried = embedded.run_json("jobs", "retry", "--state", "cancelled")
    assert {job["id"]: job["verdict"] for job in retried} == dict.fromkeys(nightly, "passed")


@pytest.fixture
def served(embedded):
    """A server on the command's own home, with two blocks."""
    with Api(embedded.folder) as api:
        api.finish(api.client.submit("lilypads", R=(4, 5), C=4))
        yield api


def test_the_store_commands_refuse_when_the_server_has_another_store(embedded, served, tmp_path):
    target = tmp_path / "copy.db"
    with Api(tmp_path / "elsewhere") as other:
        embedded.settings["url"] = other.url
        for words in (("delete", "lilypads"), ("copy", f"sqlite:///{target}")):
            assert "another store" in embedded.run("store", *words, expect=2).stderr
    assert (stored(embedded), target.exists()) == (2, False)

    embedded.settings["url"] = served.url
    target.touch(0o644)
    for words in (("copy", f"sqlite:///{target}"), ("delete", "lilypads")):
        assert str(embedded.home / "gridproof.db") in embedded.run("store", *words).stderr
    assert (stored(embedded), target.stat().st_mode & 0o777) == (0, 0o600)


def test_on_a_terminal_deleting_a_whole_puzzle_asks_first(embedded, served):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        keys.write(b"\n")
        declined = embedded.run("store", "delete", "lilypads", stdin=stdin, expect=1)
        assert ("Delete all results of lilypads?" in declined.stderr, stored(embedded)) == (True, 2)
        embedded.run("store", "delete", "lilypads", "--rows", 4, stdin=stdin)
        keys.write(b"y\n")
        assert embedded.run_json("store", "delete", "lilypads", stdin=stdin)["deleted"] == 20


def test_a_restart_after_kill_9_does_not_wait_for_the_lease(embedded):
    scene = Scene(embedded)
    embedded.settings["lease_seconds"] = 3600
    up = embedded.start_up()
    scene.sweep_until_held(1)
    up.kill()
    scene.gate.open()
    embedded.start_up()
    scene.assert_promise_kept()
    assert scene.errors() == ["Its worker died with its supervisor."]
