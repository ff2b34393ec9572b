"""What a server does when a plug-in is edited, or when its workers lack it."""

from types import SimpleNamespace

import pytest

from db.queue import fleet, jobs
from gridproof import registry
from tests.support.plugins import counting, put_on_path
from tests.support.waiting import eventually
from workers.queue import recovery
from workers.queue.upkeep import Replayer

ACCEPTING = "    return Verdict.accept()"


@pytest.fixture
def edit(api, monkeypatch, tmp_path):
    """It puts a line at the start of the validator. Four answers are stored already."""

    def with_line(line):
        put_on_path(
            monkeypatch, tmp_path, counting().replace(ACCEPTING, f"    {line}\n{ACCEPTING}")
        )
        check_in(api, "worker", jobs.versions_of(registry.get("counting")))

    with_line("pass")
    api.finish(api.client.submit("counting", R=(1, 2), C=(1, 2)))
    return with_line


def check_in(api, worker, versions):
    status = {"state": "starting", "queues": [], "versions": {"counting": versions}}
    with api.database.write() as connection:
        fleet.check_in(connection, worker, 600, **status)


def replays(api):
    """Let two APIs that have just started take a turn each, and return all replays."""
    catalogue = SimpleNamespace(loaded=lambda: [registry.get("counting")])
    for _ in range(2):
        Replayer(api.server.context.submitter, catalogue).submit_due()
    return list(api.client.jobs(labels={"replay": "true"}))


def served(api):
    sizes = [{"R": R, "C": C} for R in (1, 2) for C in (1, 2)]
    return sum(result is not None for result in api.client.lookup("counting", sizes))


def test_each_edit_and_each_undoing_gets_one_replay_however_it_ends(api, edit):
    assert replays(api) == []
    rejecting = 'if R == 2: return Verdict.reject("no", "No.")'
    edits = [(rejecting, 2), ("pass", 4), (rejecting, 2), ("1 / 0", 0), ("pass", 4)]
    for number, (line, answers) in enumerate(edits, 1):
        edit(line)
        assert (served(api), len(replays(api))) == (0, number)
        api.work()
        assert (len(replays(api)), served(api)) == (number, answers)


def test_a_replay_waits_for_all_workers_and_follows_further_edits(api, edit, monkeypatch):
    check_in(api, "older", jobs.versions_of(registry.get("counting")))
    edit("'first'")
    assert replays(api) == []
    api.sql("DELETE FROM workers WHERE id = 'older'")
    (replay,) = replays(api)

    edit("'second'")
    assert len(replays(api)) == 1
    monkeypatch.setattr(recovery, "_VERSIONS_GONE_SECONDS", 0)
    eventually(lambda: api.client.job(replay.id).validator_version != replay.validator_version)
    assert api.finish(replay).verdict == "passed"
    assert (len(replays(api)), served(api)) == (1, 4)


def test_a_job_for_a_plug_in_that_no_worker_has_says_so_and_can_be_retried(api, edit):
    job = api.client.submit("counting", R=3, C=1)
    api.sql("UPDATE workers SET versions = '{}'")
    assert api.client.job(job.id).waiting.code == "plugin_missing"
    api.sql("UPDATE jobs SET updated_at = 1")
    assert "No running worker has the plug-in counting" in api.client.wait(job.id).error
    assert api.finish(api.client.retry(job.id)).solved == 1
