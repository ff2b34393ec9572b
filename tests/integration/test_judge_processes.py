"""What needs the judge as a process of its own: signals, cleaning up and plug-ins."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from gridproof.errors import PluginError
from tests.support import plugins
from tests.support.judging import judge
from tests.support.waiting import eventually

GRIDPROOF = Path(sys.executable).with_name("gridproof")

# Starts two sleepers, one of them in a session of its own, and says who they and itself are.
STRAYS = """
import os, pathlib, subprocess, time

class CollectAllCoins:
    def collect(self, R, C):
        sleepers = [subprocess.Popen(["sleep", "600"], start_new_session=own) for own in (0, 1)]
        pathlib.Path("pids.part").write_text(str([os.getpid(), *(s.pid for s in sleepers)]))
        os.rename("pids.part", "pids")
        time.sleep({seconds})
        return [0]
"""

PLUGIN = """
from gridproof import Impossible, Puzzle, Verdict

def validate(answer, R, C):
    if C == 4:
        raise KeyError("a bug in the validator")
    return Verdict.accept() if answer == [C] else Verdict.reject("not_the_width", "It is not C.", 0)

PUZZLE = Puzzle(
    id="say-width", rules="Say C.", rows=range(1, 2), cols=range(1, 5), numbers_per_move=1,
    solve=lambda R, C: Impossible() if C == 2 else [C], validate=validate,
)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "temp").mkdir()
    environment = os.environ | {
        "GRIDPROOF_HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "temp"),
    }
    return lambda *arguments: subprocess.Popen(
        [GRIDPROOF, "judge", "--json", "--no-sandbox", *arguments],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture
def say_width(tmp_path, monkeypatch):
    (tmp_path / "puzzles").mkdir()
    plugins.put_on_path(monkeypatch, tmp_path / "puzzles", PLUGIN)
    solution = "class SayWidth:\n    def solve(self, R, C): return {2: [], 3: [0]}.get(C, [C])"
    (tmp_path / "width.py").write_text(solution)
    return lambda cols: judge("say-width", tmp_path / "width.py", f"--cols={cols}")


def survivors(folder):
    alive = []
    for pid in json.loads((folder / "pids").read_text()):
        with suppress(psutil.NoSuchProcess):
            alive += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return alive


def test_an_accepted_solution_leaves_nothing_behind(start, tmp_path):
    (tmp_path / "strays.py").write_text(STRAYS.format(seconds=0))
    (tmp_path / "services.py").write_text("raise SystemExit('shadowed')")

    stdout, _ = start("collect-all-coins", "strays.py", "--case=1,1").communicate()

    assert json.loads(stdout)["accepted"] == 1
    assert survivors(tmp_path) == []
    assert [*(tmp_path / "temp").iterdir()] == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda s: s.name)
def test_an_ended_judge_leaves_nothing_behind(start, tmp_path, ending):
    (tmp_path / "strays.py").write_text(STRAYS.format(seconds=600))
    judging = start("collect-all-coins", "strays.py", "--case=1,1", "--time-limit=600")
    while not (tmp_path / "pids").exists():
        assert judging.poll() is None
        time.sleep(0.02)

    judging.send_signal(ending)
    stdout, stderr = judging.communicate()

    eventually(lambda: not survivors(tmp_path) and not any((tmp_path / "temp").iterdir()))
    assert "Traceback" not in stderr
    if ending == signal.SIGINT:
        assert (judging.returncode, json.loads(stdout)["verdict"]) == (130, "incomplete")


def test_an_unproven_claim_is_neither_accepted_nor_rejected(say_width):
    report = say_width("1-2")

    assert (report["accepted"], report["unproven"], report["rejected"]) == (1, 1, 0)
    assert report["verdict"] == "incomplete"


def test_a_plugin_rejects_in_its_own_words(say_width):
    assert say_width(3)["reasons"] == {"not_the_width": 1}


def test_a_failing_plugin_is_not_the_solutions_fault(say_width):
    with pytest.raises(PluginError, match="say-width failed in validate on 1×4: KeyError"):
        say_width(4)
