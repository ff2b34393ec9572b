"""Workers of one `up` are killed and frozen in mid-sweep."""

import os
import signal

import psutil
import pytest

from tests.support import faults
from tests.support.faults import SWEEP
from tests.support.scene import Scene
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def running(shared_stack):
    scene = Scene(shared_stack, faults.HEEDLESS)
    shared_stack.start_up(workers=2)
    return scene


@pytest.fixture
def scene(running):
    running.stack.await_workers(2, of=running.stack.processes[0])
    return running


def test_the_late_commit_of_a_frozen_worker_is_refused(scene):
    frozen = scene.sweep_until_held(2)[0]
    with scene.stack.database.write():  # on SQLite, it must not freeze with the write lock in hand
        os.kill(frozen, signal.SIGSTOP)
        eventually(lambda: psutil.Process(frozen).status() == psutil.STATUS_STOPPED)
    scene.gate.open()
    scene.assert_promise_kept()
    assert any("lease ran out" in error for error in scene.errors())

    os.kill(frozen, signal.SIGCONT)
    eventually(lambda: "Attempt 1 no longer holds shard" in scene.stack.logs())
    scene.assert_promise_kept()


def test_killing_an_idle_worker(scene):
    scene.gate.close()
    one_shard = scene.stack.client.submit("lilypads", R=12, C=12, force=True)
    (busy,) = scene.gate.await_held(1)
    (idle,) = [worker["pid"] for worker in scene.stack.workers() if worker["state"] == "idle"]
    assert idle != busy
    os.kill(idle, signal.SIGKILL)
    scene.gate.open()
    assert scene.stack.finish(one_shard).solved == 144
    scene.assert_promise_kept(scene.stack.client.submit(**SWEEP, force=True))


def test_killing_all_workers_under_one_job_and_cancelling_another(scene):
    client = scene.stack.client
    held = scene.sweep_until_held(2)
    other = client.submit(**SWEEP, force=True)
    for pid in held:
        os.kill(pid, signal.SIGKILL)
    cancelled = client.cancel(other.id)
    scene.gate.open()
    scene.assert_promise_kept()
    assert scene.errors().count("Its worker died with signal 9 (Killed).") >= 2
    assert client.job(other.id) == cancelled
