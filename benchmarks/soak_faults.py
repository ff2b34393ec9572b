"""The soak test's faults. Each returns when it has ended."""

import contextlib
import shutil
import time
from collections.abc import Callable
from typing import TypeAlias

import psutil

from benchmarks.soak_jobs import PLUGIN_SWEEPS, SIDES, Jobs
from benchmarks.soak_target import Target, patiently
from gridproof import ApiError
from gridproof.settings.model import Settings
from tests.support.store import sizes_sql
from workers.kinds.queues import BUILTIN_QUEUE
from workers.queue.broker import Broker

Fault: TypeAlias = Callable[[Target, Jobs], None]


def kill_a_worker(target: Target, jobs: Jobs) -> None:
    _each(target.workers()[:1], psutil.Process.kill)


def kill_all_workers(target: Target, jobs: Jobs) -> None:
    _each(target.workers(), psutil.Process.kill)


def kill_the_supervisor(target: Target, jobs: Jobs) -> None:
    target.supervisor.popen.kill()
    target.start_supervisor()


def kill_the_api(target: Target, jobs: Jobs) -> None:
    target.api.kill()
    target.start_api()


def kill_everything(target: Target, jobs: Jobs) -> None:
    target.api.kill()
    target.supervisor.kill()
    target.start()


def drain_and_restart(target: Target, jobs: Jobs) -> None:
    target.supervisor.terminate()
    target.start_supervisor()


def freeze_a_worker(target: Target, jobs: Jobs) -> None:
    _freeze(target, target.workers()[:1])


def freeze_all_workers(target: Target, jobs: Jobs) -> None:
    _freeze(target, [psutil.Process(target.supervisor.popen.pid), *target.workers()])


def mix_solver_versions(target: Target, jobs: Jobs) -> None:
    """The other worker stays until the round's jobs have finished, and must commit none."""
    target.start_other_version()


def damage_the_kernel_cache(target: Target, jobs: Jobs) -> None:
    files = target.chance.choice(("search.*.nbi", "search.*.nbc"))
    for file in target.kernels.glob(f"click_on_all*/{files}"):
        file.write_bytes(_damaged(target, file.read_bytes()))
    kill_a_worker(target, jobs)  # its successor is the first to read the cache


def damage_a_block(target: Target, jobs: Jobs) -> None:
    R, C = (target.chance.randint(SIDES[0] + 1, SIDES[1]) for _ in "RC")
    target.sql(f"UPDATE blocks SET payload = substr(payload, 2) WHERE {sizes_sql((R, C))}")
    overlap(target, jobs)  # the sweep under way may have passed this block already


def damage_a_plugins_block(target: Target, jobs: Jobs) -> None:
    name = target.chance.choice([*PLUGIN_SWEEPS])
    key = f"SELECT key FROM blocks WHERE puzzle = '{name}' ORDER BY random() LIMIT 1"
    damage = "UPDATE blocks SET payload = substr(payload, 2)"
    target.sql(f"{damage} WHERE puzzle = '{name}' AND key = ({key})")
    jobs.submit(name)


def overlap_on_a_plugin(target: Target, jobs: Jobs) -> None:
    name = target.chance.choice([*PLUGIN_SWEEPS])
    jobs.submit(name)
    jobs.submit(name)


def overlap(target: Target, jobs: Jobs) -> None:
    jobs.submit("solve")


def deliver_everything_again(target: Target, jobs: Jobs) -> None:
    rows = target.sql("SELECT id FROM shards ORDER BY id DESC LIMIT 20")
    with contextlib.closing(Broker(Settings(**target.stack.settings))) as broker:
        patiently(broker.publish)(BUILTIN_QUEUE.name, [shard_id for (shard_id,) in rows])


def cancel_and_retry(target: Target, jobs: Jobs) -> None:
    client = target.stack.client
    try:
        cancelled = client.cancel(target.chance.choice([*jobs.open_jobs()] or [*jobs.current]))
    except ApiError as error:
        if error.code != "conflict":  # else it has only just finished
            raise
    else:
        time.sleep(0.5)
        assert client.job(cancelled.id) == cancelled
        client.retry(cancelled.id)


def pause_the_queue(target: Target, jobs: Jobs) -> None:
    """A job is accepted during the pause, but does not start, even if the API is restarted."""
    target.call("POST", "/v1/queue/pause")
    job_id = jobs.submit("solve")
    if target.chance.random() < 0.2:
        kill_the_api(target, jobs)
    time.sleep(_duration(target))
    job = target.call("GET", f"/v1/jobs/{job_id}")
    assert (job["state"], job["waiting"]["code"]) == ("queued", "paused"), job
    target.call("POST", "/v1/queue/resume")


def lock_sqlite(target: Target, jobs: Jobs) -> None:
    """It can be read but not written, as during a backup."""
    with target.stack.database.write(timeout=60):
        time.sleep(_duration(target))


def damage_the_messages(target: Target, jobs: Jobs) -> None:
    for file in target.stack.home.glob("broker/*"):
        with contextlib.suppress(FileNotFoundError):  # A worker has just taken it.
            file.write_bytes(_damaged(target, file.read_bytes()))


def delete_the_messages(target: Target, jobs: Jobs) -> None:
    shutil.rmtree(target.stack.home / "broker", ignore_errors=True)


def flush_redis(target: Target, jobs: Jobs) -> None:
    target.servers.redis.command("FLUSHALL")


def _outage(name: str, server: str, begin: str, end: str) -> Fault:
    def strike(target: Target, jobs: Jobs) -> None:
        struck = getattr(target.servers, server)
        getattr(struck, begin)()
        time.sleep(_duration(target))
        getattr(struck, end)()

    strike.__name__ = name
    return strike


# Each fault has a weight. Those that start processes are rarer, since they cost the most.
_COSTING_AN_ATTEMPT = {
    kill_a_worker: 4,
    kill_all_workers: 2,
    kill_everything: 1,
    damage_the_kernel_cache: 1,
}
_ANYWHERE = _COSTING_AN_ATTEMPT | {
    kill_the_supervisor: 1,
    kill_the_api: 2,
    drain_and_restart: 1,
    mix_solver_versions: 2,
    freeze_a_worker: 6,
    freeze_all_workers: 4,
    damage_a_block: 4,
    damage_a_plugins_block: 2,
    overlap: 3,
    overlap_on_a_plugin: 2,
    deliver_everything_again: 6,
    cancel_and_retry: 6,
    pause_the_queue: 5,
}
_EMBEDDED = {lock_sqlite: 6, damage_the_messages: 8, delete_the_messages: 8}
_SERVERS = {
    flush_redis: 6,
    _outage("restart_redis", "redis", "stop", "start"): 4,
    _outage("freeze_redis", "redis", "freeze", "thaw"): 4,
    _outage("read_only_redis", "redis", "become_replica", "become_primary"): 4,
    _outage("black_hole_redis", "redis_relay", "go_silent", "resume"): 4,
    _outage("restart_postgresql", "postgres", "stop", "start"): 3,
    _outage("freeze_postgresql", "postgres", "freeze", "thaw"): 4,
    _outage("read_only_postgresql", "postgres", "become_read_only", "become_writable"): 5,
    _outage("black_hole_postgresql", "postgres_relay", "go_silent", "resume"): 4,
    _outage("restart_pgbouncer", "pooler", "stop", "start"): 5,
}


def draw(target: Target) -> list[Fault]:
    """A round's faults. Two at most kill workers, since a shard that dies five times must fail."""
    weights: dict[Fault, int] = {**_ANYWHERE, **(_SERVERS if target.has_servers else _EMBEDDED)}
    while True:
        number = target.chance.randint(4, 10)
        drawn = list(
            dict.fromkeys(target.chance.choices([*weights], [*weights.values()], k=number))
        )
        if len(_COSTING_AN_ATTEMPT.keys() & drawn) <= 2:
            return drawn


def _duration(target: Target) -> float:
    """Mostly short, but sometimes past a statement's timeout, or past a lease."""
    return target.chance.choices((target.chance.uniform(0.2, 1.5), 6, 12), (86, 8, 6))[0]


def _damaged(target: Target, data: bytes) -> bytes:
    half = len(data) // 2
    return target.chance.choice((b"", data[:half], data[:half] + bytes(half), data[::-1]))


def _freeze(target: Target, processes: list[psutil.Process]) -> None:
    try:
        _each(processes, psutil.Process.suspend)
        time.sleep(_duration(target))
    finally:
        _each(processes, psutil.Process.resume)


def _each(processes: list[psutil.Process], act: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            act(process)
