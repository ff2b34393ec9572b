"""Run the real `gridproof` command, as a user would, on a home of its own."""

import contextlib
import functools
import json
import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

import httpx
import psutil

from db.migrate import open_database
from gridproof import Client
from gridproof.settings.model import Settings
from tests.support import forking
from tests.support.forking import GRIDPROOF
from tests.support.servers import free_port
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def children_of(pid, recursive=False):
    """The processes that it started, whether they were forked or not."""
    found = list(forking.started_by(pid))
    with contextlib.suppress(psutil.NoSuchProcess):
        found += psutil.Process(pid).children()
    below = [each for child in found for each in children_of(child.pid, True)] if recursive else []
    return found + below


def _contents(file, text):
    file.seek(0)
    return file.read().decode().replace("\r\n", "\n") if text else file.read()


class Process:
    """A running `gridproof up`, `api` or `worker`."""

    def __init__(self, command, env, log, cwd):
        self.log = log
        with log.open("w") as output:
            self.popen = forking.popen(
                command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def children(self, recursive=False):
        return children_of(self.popen.pid, recursive) if self.popen.poll() is None else []

    def kill(self):
        """kill -9 of the process and of its workers."""
        children = self.children()
        self.popen.kill()
        self.popen.wait()
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()

    def terminate(self):
        self.popen.terminate()
        return self.popen.wait(timeout=60)


class Stack:
    """Keyword arguments are settings, such as `token="…"` for GRIDPROOF_TOKEN.

    `url`, `http` and `client` reach whichever API was started on the stack's port. Processes are
    forked, unless the stack is `cold`: for a test of what a process imports, or of its memory.
    """

    def __init__(self, folder, *, cold=False, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / "home"
        self.settings = {"home": self.home, **settings}
        self.cold, self.extra_env = cold, {}
        self.processes = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._opened = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self._opened.close()

    @property
    def env(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GRIDPROOF_")}
        if self.cold or os.environ.get("GRIDPROOF_TEST_COLD"):
            inherited["GRIDPROOF_TEST_COLD"] = "1"
        own = {f"GRIDPROOF_{name.upper()}": str(value) for name, value in self.settings.items()}
        return inherited | own | self.extra_env

    @functools.cached_property
    def http(self):
        token = self.settings.get("token")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False
        )
        return self._opened.enter_context(client)

    @functools.cached_property
    def client(self):
        return self._opened.enter_context(Client(self.url, self.settings.get("token")))

    @functools.cached_property
    def database(self):
        return self._opened.enter_context(open_database(Settings(**self.settings)))

    def sql(self, statement):
        with self.database.write() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else result.rowcount

    def patch(self, source):
        """Run `source` first in every process started from now on. This is how faults get in."""
        self.add_module("sitecustomize", source)

    def add_module(self, name, source):
        site = self.folder / "site"
        site.mkdir(exist_ok=True)
        (site / f"{name}.py").write_text(textwrap.dedent(source))
        self.extra_env |= {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        return site

    def install_plugin(self, puzzle_id, source):
        """Install a module that defines `PUZZLE`, for processes started from now on."""
        name = f"plugin_{puzzle_id.replace('-', '_')}"
        info = self.add_module(name, source) / f"{name}-1.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(
            f"[gridproof.puzzles]\n{puzzle_id} = {name}:PUZZLE\n"
        )

    def run(self, *words, expect=0, input="", stdin=None, text=True, timeout=200, **options):
        """Run a command to its end, and check its exit code."""
        command = [GRIDPROOF, *map(str, words)]
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            options.pop("encoding", None)  # it is always UTF-8
            options = {"env": self.env, "cwd": self.folder, "stdout": stdout} | options
            process = forking.popen(
                command, stdin=stdin or subprocess.PIPE, stderr=stderr, **options
            )
            try:
                if process.stdin:
                    with contextlib.suppress(BrokenPipeError), process.stdin:
                        process.stdin.write(input.encode() if isinstance(input, str) else input)
                process.wait(timeout)
            finally:
                process.kill()
            outputs = [_contents(file, text) for file in (stdout, stderr)]
        done = subprocess.CompletedProcess(command, process.returncode, *outputs)
        assert done.returncode == expect, (done.returncode, done.stdout, done.stderr)
        assert "Traceback" not in str(done.stderr)
        return done

    def run_json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def start(self, *words):
        log = self.folder / f"{len(self.processes)}-{words[0]}.log"
        self.processes.append(Process([GRIDPROOF, *map(str, words)], self.env, log, self.folder))
        return self.processes[-1]

    def start_api(self, port=None):
        port = port or self.port
        return self._await(self.start("api", "--port", port), f"http://127.0.0.1:{port}/healthz")

    def start_workers(self, count=1):
        return self.start("worker", "--workers", count)

    def start_up(self, workers=1, *flags):
        process = self._await(
            self.start("up", "--port", self.port, "--workers", workers, *flags), "/healthz"
        )
        self.await_workers(workers, of=process)
        return process

    def workers(self):
        return self.http.get("/v1/workers").json()["items"]

    def await_workers(self, count, of):
        def ready():
            own = {child.pid for child in of.children()}
            found = [
                w for w in self.workers() if w["pid"] in own and w["state"] in ("idle", "busy")
            ]
            return found if len(found) >= count else None

        return eventually(ready)

    def finish(self, job):
        """Wait for a job to succeed, and return its report."""
        done = self.client.wait(getattr(job, "id", job), timeout=150)
        assert done.state == "succeeded", done
        return self.client.report(done.id)

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)

    def _await(self, process, path):
        def answers():
            assert process.popen.poll() is None, process.log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return self.http.get(path).is_success

        eventually(answers)
        return process
