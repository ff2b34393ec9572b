"""What the soak test strikes: one API, one supervisor with two workers, and their servers."""

import contextlib
import random
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from string import Template
from typing import Any

import psutil
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from db.errors import StoreUnavailable
from gridproof.engine import kernels
from tests.support.relay import Relay
from tests.support.servers import PgBouncer, Postgres, Redis, via
from tests.support.stack import Process, Stack
from tests.support.waiting import eventually

#: Repeats a call until the outage that it ran into is over.
patiently = retry(
    retry=retry_if_exception_type(StoreUnavailable),
    wait=wait_fixed(0.2),
    stop=stop_after_delay(60),
    reraise=True,
)

# Small jobs stay in flight for as long as large ones would, without using the processor.
_PATCH = """
import os, pathlib, sys, time
if "workers" in sys.orig_argv:
    from workers.queue import running
    run, slow = running.run, pathlib.Path(os.environ["GRIDPROOF_HOME"]).with_name("slow")

    def slowed(*arguments):
        for _ in range(12):
            if slow.exists():
                time.sleep(0.1)
        run(*arguments)

    running.run = slowed
if {"api", "workers"} & set(sys.orig_argv):
    from workers.kinds.sweep import planning
    planning._SHARD_COST = 2_000_000

if "GRIDPROOF_TEST_OTHER_VERSION" in os.environ:
    from gridproof import registry
    object.__setattr__(registry.get("lilypads"), "solver_version", 1000)
"""

_HALVES = Template("""
import time
from gridproof import Impossible, Puzzle, Verdict

def validate(answer, N):
    return Verdict.accept() if answer == [N // 2] * 2 else Verdict.reject("unequal", "Halve it.")

PUZZLE = Puzzle(
    id="$id", rules="Halve N.", parameters={"N": range(-(10**18), 10**18 + 1)}, allowed=$allowed,
    solve=lambda N: Impossible({"remainder": 1}) if N % 2 else [N // 2] * 2, validate=validate,
    check_certificate=lambda certificate, N: N % 2 == certificate["remainder"] == 1,
)
""")
#: The `allowed` of each plug-in. The last is too slow for an API to count a range with it.
_PLUGINS = {
    "sampled": "None",
    "whole": "None",
    "thinned": "lambda N: N % 3 > 0 if N % 1000 else bool(time.sleep(0.015))",
}


class Servers:
    """PostgreSQL is reached through PgBouncer or through a relay, and Redis through a relay."""

    def __init__(self, running: ExitStack) -> None:
        self.postgres = running.enter_context(Postgres(durable=True))
        self.pooler = running.enter_context(PgBouncer(self.postgres, sessions=10))
        self.redis = running.enter_context(Redis())
        self.postgres_relay = running.enter_context(Relay(self.postgres))
        self.redis_relay = running.enter_context(Relay(self.redis))
        self.database_url = self.postgres.new_database()


class Target:
    def __init__(self, stack: Stack, servers: Servers | None, chance: random.Random) -> None:
        self.stack, self.chance, self._servers = stack, chance, servers
        self.has_servers = servers is not None
        #: A copy of the kernel cache, since it is going to be damaged.
        self.kernels = stack.folder / "kernels"
        #: The ids of all workers that had another solver than the API.
        self.other_workers: set[str] = set()
        self._other_supervisor: Process | None = None
        self._api_is_pooled = False

        if kernels.CACHE:
            shutil.copytree(kernels.CACHE, self.kernels)
        stack.extra_env["NUMBA_CACHE_DIR"] = str(self.kernels)
        stack.patch(_PATCH)
        for name, allowed in _PLUGINS.items():
            stack.install_plugin(name, _HALVES.substitute(id=name, allowed=allowed))
        stack.extra_env["PYTHONDONTWRITEBYTECODE"] = ""  # a restart must not compile the sources
        if servers:
            stack.settings |= {
                "database_url": servers.database_url,
                "broker_url": servers.redis.url,
            }
        self.start()
        stack.await_workers(2, of=self.supervisor)

    @property
    def servers(self) -> Servers:
        assert self._servers
        return self._servers

    def start(self) -> None:
        self._api_is_pooled = not self._api_is_pooled
        self.start_supervisor()
        self.start_api()

    def start_supervisor(self) -> None:
        with self._routed(pooled=not self._api_is_pooled):
            self.supervisor = self.stack.start("worker", "--workers", 2, "--judge")

    def start_api(self) -> None:
        with self._routed(pooled=self._api_is_pooled):
            self.api = self.stack.start_api()

    def start_other_version(self) -> None:
        with self._routed(pooled=True, GRIDPROOF_TEST_OTHER_VERSION="1"):
            other = self._other_supervisor = self.stack.start_workers(1)

        def ready() -> set[str]:
            pids = {child.pid for child in other.children()}
            return {w["id"] for w in self._workers() if w["pid"] in pids and w["state"] == "idle"}

        self.other_workers |= eventually(ready, every=0.3)

    def stop_other_version(self) -> None:
        if self._other_supervisor:
            self._other_supervisor.terminate()
            self._other_supervisor = None

    def workers(self) -> list[psutil.Process]:
        """Busy ones first."""
        busy = {worker["pid"] for worker in self._workers() if worker["state"] == "busy"}
        return sorted(eventually(self.supervisor.children), key=lambda w: w.pid not in busy)

    @contextlib.contextmanager
    def slowed(self) -> Iterator[None]:
        (self.stack.folder / "slow").touch()
        yield
        (self.stack.folder / "slow").unlink()

    @patiently
    def call(self, method: str, path: str, **request: Any) -> Any:
        response = self.stack.http.request(method, path, **request)
        if response.status_code == 503:
            raise StoreUnavailable(response.text)
        assert response.is_success, response.text
        return response.json()

    @patiently
    def sql(self, statement: str) -> Any:
        return self.stack.sql(statement)

    def _workers(self) -> Any:
        return self.call("GET", "/v1/workers")["items"]

    @contextlib.contextmanager
    def _routed(self, pooled: bool, **variables: str) -> Iterator[None]:
        """The environment of the processes that are started inside."""
        if servers := self._servers:
            route = servers.pooler if pooled else servers.postgres_relay
            variables["GRIDPROOF_DATABASE_URL"] = via(route, servers.database_url)
            variables["GRIDPROOF_BROKER_URL"] = via(servers.redis_relay, servers.redis.url)
        usual = self.stack.extra_env
        self.stack.extra_env = usual | variables
        yield
        self.stack.extra_env = usual
