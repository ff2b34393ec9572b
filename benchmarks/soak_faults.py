"""The soak test's faults. Each returns when it has ended."""

import contextlib
import os
import random
import signal
import time
from collections.abc import Callable

from gridproof import ApiError
from gridproof.settings import Settings
from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack
from workers.queue.names import BUILTIN_QUEUE
from workers.runtime.broker import Broker

SWEEP = {"puzzle": "lilypads", "R": (20, 40), "C": (20, 40)}


class Target:
    """One API, and one supervisor with two workers."""

    postgres: Postgres = None
    redis: Redis = None

    def __init__(self, stack: Stack, chance: random.Random) -> None:
        self.stack, self.chance = stack, chance
        self.jobs: list[str] = []

    def start(self) -> None:
        self.supervisor, self.api = self.stack.start_workers(2), self.stack.start_api()

    def faults(self) -> list[Callable[[], None]]:
        anywhere = [
            self.kill_a_worker,
            self.kill_all_workers,
            self.kill_the_supervisor,
            self.kill_the_api,
            self.kill_everything,
            self.drain_and_restart,
            self.freeze_a_worker,
            self.deliver_everything_again,
            self.overlap,
            self.cancel_and_retry,
            self.damage_a_block,
        ]
        servers = [self.restart_redis, self.flush_redis, self.freeze_redis, self.restart_postgresql]
        return [*anywhere, *(servers if self.redis else [])]

    def busy_workers(self) -> list[int]:
        return [worker["pid"] for worker in self.stack.workers() if worker["state"] == "busy"]

    def kill_a_worker(self) -> None:
        self._signal(self._workers()[:1], signal.SIGKILL)

    def kill_all_workers(self) -> None:
        self._signal(self._workers(), signal.SIGKILL)

    def kill_the_supervisor(self) -> None:
        self.supervisor.popen.kill()
        self.supervisor = self.stack.start_workers(2)

    def kill_the_api(self) -> None:
        self.api.kill()
        self.api = self.stack.start_api()

    def kill_everything(self) -> None:
        self.api.kill()
        self.supervisor.kill()
        self.start()

    def drain_and_restart(self) -> None:
        self.supervisor.terminate()
        self.supervisor = self.stack.start_workers(2)

    def freeze_a_worker(self) -> None:
        frozen = self._workers()[:1]
        self._signal(frozen, signal.SIGSTOP)
        time.sleep(self.chance.choice((1, 12)))  # within its lease, or past it
        self._signal(frozen, signal.SIGCONT)

    def deliver_everything_again(self) -> None:
        rows = self.stack.sql(f"SELECT id FROM shards WHERE job_id = '{self.jobs[0]}'")
        with contextlib.closing(Broker(Settings(**self.stack.settings))) as broker:
            broker.publish(BUILTIN_QUEUE, [shard_id for (shard_id,) in rows])

    def overlap(self) -> None:
        self.jobs.append(self.stack.client.submit(**SWEEP, force=True).id)

    def cancel_and_retry(self) -> None:
        with contextlib.suppress(ApiError):  # it has only just finished
            cancelled = self.stack.client.cancel(self.jobs[0])
            time.sleep(1)
            assert self.stack.client.job(cancelled.id) == cancelled
            self.stack.client.retry(cancelled.id)

    def damage_a_block(self) -> None:
        R, C = self.chance.randint(20, 40), self.chance.randint(20, 40)
        self.stack.sql(f"UPDATE blocks SET payload = substr(payload, 2) WHERE r = {R} AND c = {C}")
        self.overlap()  # the sweep under way may have passed this block already

    def restart_redis(self) -> None:
        self._outage(self.redis.stop, self.redis.start)

    def flush_redis(self) -> None:
        self.redis.command("FLUSHALL")

    def freeze_redis(self) -> None:
        self._outage(self.redis.freeze, self.redis.thaw)

    def restart_postgresql(self) -> None:
        self._outage(self.postgres.stop, self.postgres.start)

    def _outage(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        begin()
        time.sleep(self.chance.uniform(0, 5))
        end()

    def _workers(self) -> list[int]:
        """Busy ones first."""
        busy = self.busy_workers()
        return sorted(
            (child.pid for child in self.supervisor.children()), key=lambda p: p not in busy
        )

    def _signal(self, pids: list[int], number: int) -> None:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
