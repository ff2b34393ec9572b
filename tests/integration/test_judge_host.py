"""A fault of the machine is never the solution's verdict."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from gridproof.judge import host
from gridproof.judge.host import HostFault
from gridproof.judge.limits import COMPILER_LIMITS, DEFAULT_LIMITS
from gridproof.judge.workspace import Workspace
from tests.support.judging import coins, run, sandbox_flags


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))


def test_a_hard_limit_is_named_and_stops_a_whole_folder(tmp_path):
    folder = coins(tmp_path, "return [0]", "class/a.py").parent
    command = [Path(sys.executable).with_name("gridproof"), "judge", "collect-all-coins", folder]

    result = subprocess.run(
        [*command, *sandbox_flags()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)),
        capture_output=True,
        text=True,
        check=False,
    )

    assert (result.returncode, result.stdout) == (1, "")
    assert "hard RLIMIT_NOFILE is 200, but must be 256" in result.stderr


def test_a_compiler_needs_no_larger_stack_than_a_solution():
    stacks = (
        host.rlimits(each, sandboxed=True)["STACK"][0] for each in (COMPILER_LIMITS, DEFAULT_LIMITS)
    )

    assert [stack >> 20 for stack in stacks] == [64, 256]


def test_a_soft_limit_is_not_passed_on():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, before[1]))
    try:
        with Workspace(sandboxed=False) as workspace:
            assert workspace.run(["sh", "-c", "ulimit -n"], DEFAULT_LIMITS).stdout == b"256\n"
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_a_program_that_cannot_be_started_has_no_verdict(monkeypatch):
    monkeypatch.setattr(host, "rlimits", lambda *_, **__: {"NOFILE": (2, 1)})

    with Workspace(sandboxed=False) as workspace, pytest.raises(HostFault, match="cannot start"):
        workspace.run(["true"], DEFAULT_LIMITS)


def test_a_kill_for_lack_of_memory_is_told_from_a_solution_that_kills_itself(tmp_path, monkeypatch):
    (events := tmp_path / "vmstat").write_text("oom_kill 0")
    monkeypatch.setattr(host, "_MEMORY_EVENTS", events)
    case = ("collect-all-coins", "--case=1,1", "--", "sh", "-c")

    assert "crashed on 1×1" in run(*case, "kill -9 $$").stdout
    with pytest.raises(HostFault, match="ran out of memory"):
        run(*case, f"echo oom_kill 1 > {events}; kill -9 $$")
