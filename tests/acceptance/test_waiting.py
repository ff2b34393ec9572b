"""What a command says while it waits for a job, and how --timeout ends the wait."""

import socket

import pytest

from services.cli.connection import Connection
from services.cli.following import Wait
from services.cli.terminal import ProgressBars
from tests.support.api import Api
from tests.support.relay import Relay
from tests.support.servers import free_port
from tests.support.waiting import eventually

SMALL = ("lilypads", "--rows", 2, "--cols", 2)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """It has no workers, so every job stays open."""
    with Api(tmp_path_factory.mktemp("waiting"), token="secret") as api:
        yield api


@pytest.fixture
def remote(embedded, api):
    embedded.settings |= {"url": api.url, "token": "secret"}
    return embedded


@pytest.mark.parametrize(
    "words",
    [
        ("precompute", *SMALL, "--all"),
        ("audit", *SMALL, "--all", "--json"),
        ("answer", "lilypads", 3, 3, 1, 1),
        ("jobs", "watch"),
        ("jobs", "retry"),
    ],
    ids=lambda words: "-".join(words[:2]),
)
def test_a_timeout_ends_the_wait_and_the_servers_job_goes_on(remote, api, words):
    if words[0] == "jobs":
        words = (*words, api.client.submit("lilypads", R=1, C=1).id)
    if "retry" in words:
        api.client.cancel(words[-1])
    ended = remote.run(*words, "--timeout", 1, expect=1)
    job = next(api.client.jobs())
    assert (ended.stdout, job.finished) == ("", False)
    assert f"The server goes on.\nTo follow: gridproof jobs watch {job.id}\n" in ended.stderr


def test_a_timeout_ends_the_wait_for_a_server_that_is_away_or_never_answers(embedded):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        for port in (mute.getsockname()[1], free_port()):
            embedded.settings["url"] = f"http://127.0.0.1:{port}"
            said = embedded.run("precompute", "--timeout", 0.2, expect=1, timeout=30).stderr
            assert said.startswith("Stopped waiting after 0.2 s")
            assert "If the server has made a job" in said


def test_a_timeout_names_the_job_of_a_server_that_has_gone_silent(remote, api):
    job = api.client.submit("lilypads", R=1, C=1)
    with Relay(api) as relay:
        remote.settings["url"] = f"http://127.0.0.1:{relay.port}"
        command = remote.start("jobs", "watch", job.id, "--timeout", 1.5)
        eventually(lambda: "lilypads: 0/1" in remote.logs())
        relay.go_silent()
        assert command.popen.wait(30) == 1
        relay.resume()  # This closes the connections that were left hanging.
    assert "The server does not answer." in remote.logs()
    assert f"gridproof jobs watch {job.id}" in remote.logs()


def test_a_timeout_cancels_the_job_of_a_temporary_stack(embedded):
    embedded.run("queue", "pause")
    said = embedded.run("precompute", *SMALL, "--timeout", 1.5, expect=1).stderr
    ((job_id, state),) = embedded.sql("SELECT id, state FROM jobs")
    assert (state, f"Job {job_id} (lilypads) is cancelled" in said) == ("cancelled", True)
    assert "Run the same command to go on" in said


@pytest.mark.parametrize("seconds", ["0", "nan", "1e99"])
def test_a_timeout_that_is_no_time_is_refused(embedded, seconds):
    said = embedded.run("precompute", "--timeout", seconds, expect=2).stderr
    assert "--timeout must be above 0" in said


def test_a_long_job_shows_its_rate_and_time_left_and_mentions_a_sample_once(api, capsys):
    job = api.client.submit("lilypads", R=1, C=1).model_copy(update={"waiting": None})

    def shown(*changes):
        wait = Wait(Connection(api.client))
        for change in changes:
            wait.show(ProgressBars(None), job.model_copy(update=change))
        return capsys.readouterr().err

    long = {"state": "running", "done": 50, "total": 9000, "rate": 2.5, "eta_seconds": 3580}
    said = shown({"total": 0}, long, long)
    assert "lilypads: 0  Planning" in said
    assert "lilypads: 50/9,000  2.5/s  ETA 59 min 40 s" in said
    assert said.count("--sample") == 1
    assert "--sample" not in shown(long | {"sampled": True}, long | {"eta_seconds": 5})
