"""What a command says while it waits for a job, and how --timeout ends the wait."""

import signal
import socket

import pytest

from db.queue import fleet
from services.cli.connection import Connection
from services.cli.following import Wait
from services.cli.terminal import ProgressBars
from tests.support.api import Api
from tests.support.relay import Relay
from tests.support.servers import free_port
from tests.support.stack import ROOT
from tests.support.waiting import eventually

SMALL = ("lilypads", "--rows", 2, "--cols", 2)
#: Its solver leaves a file when it finds another process solving at the same moment.
CROWDED = """
import fcntl, pathlib, time
from gridproof import Puzzle, Verdict

def solve(N):
    with open("solving", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pathlib.Path("together").touch()
        time.sleep(0.01)
    return [N]

PUZZLE = Puzzle(
    id="crowded", rules="Say N.", parameters={"N": range(50_000)},
    solve=solve, validate=lambda answer, N: Verdict.accept(),
)
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """It has no workers, so every job stays open."""
    with Api(tmp_path_factory.mktemp("waiting"), token="secret") as api:
        yield api


@pytest.fixture
def remote(embedded, api):
    embedded.settings |= {"url": api.url, "token": "secret"}
    return embedded


def timed_out(stack, *words, then=lambda: None):
    """The time runs out as soon as the command shows its job, however slow the machine is."""
    command = stack.start(*words, "--timeout", 500)
    eventually(lambda: ": 0" in stack.logs() or command.popen.poll() is not None)
    then()
    command.popen.send_signal(signal.SIGALRM)
    assert command.popen.wait(60) == 1, stack.logs()
    return stack.logs().partition("Stopped waiting after 500 s (--timeout).\n")[2]


@pytest.mark.parametrize(
    "words",
    [
        ("precompute", *SMALL, "--all"),
        ("audit", *SMALL, "--all", "--json"),
        ("answer", "lilypads", 3, 3, 1, 1),
        ("grade", "lilypads", "class.csv"),
        ("judge", "collect-all-coins", ROOT / "tests/solutions/coins_right.py", "--queue"),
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
    (remote.folder / "class.csv").write_text("R,C,r0,c0,answer\n1,1,0,0,0 0\n")
    said, job = timed_out(remote, *words), next(api.client.jobs())
    assert not job.finished
    assert said.endswith(f"The server goes on.\nTo follow: gridproof jobs watch {job.id}\n")


def test_a_timeout_ends_the_wait_for_a_server_that_is_away_or_never_answers(embedded):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        for port in (mute.getsockname()[1], free_port()):
            embedded.settings["url"] = f"http://127.0.0.1:{port}"
            ended = embedded.run("precompute", "--timeout", 0.2, "--json", expect=1, timeout=30)
            assert ended.stderr.startswith("Stopped waiting after 0.2 s")
            assert (ended.stdout, "If the server has made a job" in ended.stderr) == ("", True)


def test_a_timeout_names_the_job_of_a_server_that_has_gone_silent(remote, api):
    job = api.client.submit("lilypads", R=1, C=1)
    with Relay(api) as relay:
        remote.settings["url"] = f"http://127.0.0.1:{relay.port}"
        said = timed_out(remote, "jobs", "watch", job.id, then=relay.go_silent)
        relay.resume()  # This closes the connections that were left hanging.
    assert said.startswith("The server does not answer.")
    assert said.endswith(f"gridproof jobs watch {job.id}\n")


def test_a_timeout_cancels_the_job_of_a_temporary_stack(embedded):
    with embedded.database.write() as connection:
        fleet.pause(connection)
    said = timed_out(embedded, "precompute", *SMALL)
    ((job_id, state),) = embedded.sql("SELECT id, state FROM jobs")
    assert (state, f"Job {job_id} (lilypads): cancelled" in said) == ("cancelled", True)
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
    said = shown(long, long)
    assert "lilypads: 50/9,000  2.5/s  ETA 59 min 40 s" in said
    assert said.count("--sample") == 1
    assert "--sample" not in shown(long | {"sampled": True}, long | {"eta_seconds": 5})


def test_a_long_sweep_of_a_plug_in_uses_both_of_two_cores_without_a_server(embedded):
    (embedded.folder / "crowded.py").write_text(CROWDED)
    embedded.settings["puzzle_path"] = embedded.folder / "crowded.py"
    embedded.patch("import os; os.sched_getaffinity = lambda _: {0, 1}")
    command = embedded.start("precompute", "crowded")
    eventually((embedded.folder / "together").exists)
    command.popen.send_signal(signal.SIGINT)
    assert command.popen.wait(60) == 130, embedded.logs()
