"""Servers go away and disks fill up in mid-sweep."""

import contextlib
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.faults import SWEEP
from tests.support.problems import assert_problem
from tests.support.programs import unavailable
from tests.support.relay import Relay
from tests.support.scene import Scene
from tests.support.servers import PgBouncer, Postgres, Redis, via
from tests.support.stack import Stack
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def outages(tmp_path_factory):
    """Servers of its own, since they are going to be stopped, with PgBouncer in between."""
    with (
        Postgres() as postgres,
        PgBouncer(postgres) as pooler,
        Redis() as redis,
        Relay(redis) as relay,
    ):
        urls = {
            "database_url": via(pooler, postgres.new_database()),
            "broker_url": via(relay, redis.url),
        }
        with Stack(tmp_path_factory.mktemp("outages"), **urls) as stack:
            scene = Scene(stack)
            scene.postgres, scene.pooler, scene.redis = postgres, pooler, redis
            scene.relay = relay
            stack.start_up()
            yield scene


STORED = "/v1/puzzles/lilypads/answer?R=5&C=5&r0=0&c0=0"


@pytest.mark.parametrize(
    ("begin", "end"), [("stop", "start"), ("freeze", "thaw"), ("become_replica", "become_primary")]
)
def test_redis_restarted_empty_frozen_or_read_only(outages, begin, end):
    stack = outages.stack
    outages.sweep_until_held(1)
    getattr(outages.redis, begin)()
    outages.gate.open()
    eventually(lambda: "broker" in stack.http.get("/readyz").text)
    accepted_meanwhile = stack.client.submit(**SWEEP, force=True)
    assert accepted_meanwhile.waiting.code == "broker_unreachable"
    assert stack.http.get(STORED).is_success
    assert not stack.client.job(outages.job.id).finished
    getattr(outages.redis, end)()
    outages.assert_promise_kept()
    outages.assert_promise_kept(accepted_meanwhile)
    assert "no message arrives" not in stack.logs()  # the worker reconnected by itself


def test_an_idle_worker_replaces_a_connection_that_went_silent(outages):
    stack = outages.stack
    stack.await_workers(1, of=stack.processes[0])
    outages.relay.go_silent()
    eventually(lambda: "broker" in stack.http.get("/readyz").text)
    outages.relay.resume()
    outages.sweep_until_held(1)
    outages.gate.open()
    outages.assert_promise_kept()
    assert "no message arrives" not in stack.logs()  # it did not have to be restarted


def test_redis_flushed(outages):
    outages.sweep_until_held(1)
    queue = f"{outages.stack.database.identity()}:gridproof"
    eventually(lambda: outages.redis.command("LLEN", queue))
    outages.redis.command("FLUSHALL")
    outages.gate.open()
    outages.assert_promise_kept()


def test_postgresql_read_only(outages):
    stack = outages.stack
    outages.sweep_until_held(1)
    outages.postgres.become_read_only()
    outages.gate.open()
    assert_problem(stack.http.post("/v1/jobs", json=SWEEP | {"R": 4}), 503, "database_unavailable")
    eventually(lambda: not stack.workers())  # its heartbeat could not be written
    assert stack.http.get(STORED).is_success
    assert_problem(stack.http.get("/readyz"), 503, "not_ready")
    outages.postgres.become_writable()
    outages.assert_promise_kept()
    eventually(lambda: stack.http.get("/readyz").is_success)


def test_postgresql_frozen_under_more_requests_than_there_are_threads(outages):
    stack = outages.stack
    outages.sweep_until_held(1)
    outages.postgres.freeze()
    outages.gate.open()
    eventually(lambda: not stack.http.get(STORED).is_success)
    with ThreadPoolExecutor(90) as callers:
        responses = list(callers.map(stack.http.get, [STORED, "/readyz", "/v1/jobs"] * 30))
    assert {response.status_code for response in responses} == {503}
    outages.postgres.thaw()
    outages.assert_promise_kept()


def test_pgbouncer_and_then_postgresql_restarted(outages):
    stack = outages.stack
    outages.sweep_until_held(1)
    outages.pooler.stop()
    assert_problem(stack.http.get("/v1/jobs"), 503, "database_unavailable")
    outages.pooler.start()
    outages.postgres.stop()
    outages.gate.open()
    eventually(lambda: not stack.http.get(STORED).is_success)
    for response in (stack.http.get(STORED), stack.http.post("/v1/jobs", json=SWEEP)):
        assert_problem(response, 503, "database_unavailable")
        assert response.headers["retry-after"]
    assert_problem(stack.http.get("/readyz"), 503, "not_ready", hint="database")
    assert 'dependency="database"} 0.0' in stack.http.get("/metrics").text
    eventually(lambda: "Handing the shard back" in stack.logs())
    outages.postgres.start()
    outages.assert_promise_kept()


def test_an_api_and_a_worker_started_while_postgresql_is_down_wait_for_it(outages):
    stack = outages.stack
    outages.sweep_until_held(1)
    stack.processes[-1].kill()
    outages.postgres.stop()
    outages.gate.open()
    started = [
        stack.start("api", "--port", stack.port),
        stack.start_workers(),
        stack.start_workers(),
    ]
    eventually(lambda: all("Waiting to start" in process.log.read_text() for process in started))
    assert started.pop().terminate() == 0
    outages.postgres.start()
    eventually(lambda: "gridproof is at" in started[0].log.read_text())
    outages.assert_promise_kept()


def test_the_embedded_broker_damaged_and_then_the_home_deleted(embedded):
    scene = Scene(embedded)
    embedded.start_up()
    scene.sweep_until_held(1)
    for message in eventually(lambda: list(embedded.home.glob("broker/[0-9]*"))):
        message.write_bytes(b"damaged")
    scene.gate.open()
    scene.assert_promise_kept()

    embedded.home.rename(embedded.folder / "bin")
    refusal = embedded.http.post("/v1/jobs", json=SWEEP)
    assert_problem(refusal, 503, "database_unavailable", hint="was deleted")


@contextlib.contextmanager
def small_disk(folder):
    """Yields a function that fills the disk and returns the file that does so."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        unavailable("A small disk is needed. Run the tests as root on Linux, to mount a tmpfs.")

    def fill():
        with (folder / "filler").open("wb", buffering=0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(4096))
        return folder / "filler"

    try:
        yield fill
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fail_on_a_full_disk(scene, fill):
    stack = scene.stack
    stack.start_up()
    scene.sweep_until_held(1)
    with stack.database.write():  # no journal of another writer may hold space and then free it
        filler = fill()
    scene.gate.open()
    job = stack.client.wait(scene.job.id, timeout=90)
    assert (job.state, job.error_code, job.done < job.total) == ("failed", "disk_full", True)
    assert "make room" in job.error
    assert stack.http.get(STORED).is_success
    assert stack.sql("SELECT sum(solved) FROM blocks") == [(job.done,)]
    return filler


def test_a_full_disk_under_sqlite(embedded):
    with small_disk(embedded.home) as fill:
        scene = Scene(embedded)
        filler = fail_on_a_full_disk(scene, fill)
        assert embedded.sql("PRAGMA integrity_check") == [("ok",)]
        assert_problem(embedded.http.post("/v1/jobs", json=SWEEP), 507, "disk_full")
        filler.unlink()
        scene.assert_promise_kept(embedded.client.retry(scene.job.id))


def test_a_full_disk_under_postgresql(embedded, postgres):
    disk = postgres.folder / "small"
    with small_disk(disk) as fill:
        shutil.chown(disk, "postgres")
        postgres.execute(f"CREATE TABLESPACE small LOCATION '{disk}'")
        embedded.settings["database_url"] = postgres.new_database()
        embedded.sql("ALTER TABLE blocks SET TABLESPACE small")
        scene = Scene(embedded)
        fail_on_a_full_disk(scene, fill).unlink()
        scene.assert_promise_kept(embedded.client.retry(scene.job.id))
        embedded.sql("ALTER TABLE blocks SET TABLESPACE pg_default")
