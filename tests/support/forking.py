"""Start gridproof's processes by forking a Python that has already imported everything.

Imports take nine tenths of a start, and the tests start hundreds of processes. A forked one is as
real as any, with its own id, environment, signals and exit status. It differs in two ways: it holds
more modules in memory, and its parent is the fork server. GRIDPROOF_TEST_COLD=1 turns this off.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

GRIDPROOF = str(Path(sys.executable).with_name("gridproof"))
_PYTHON = [sys.executable, "-P", "-m"]
_WORKER, _PLUGIN = [*_PYTHON, "workers"], [*_PYTHON, "gridproof.plugins.host"]

# Python and the libraries read these while they load, so a fork would not notice a change.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "NUMBA_", "XDG_", "HOME", "TZ")
_SET_AFTER_FORK = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
_PACKAGES = (
    "services.cli",
    "services.api",
    "workers.runtime",
    "workers.kinds",
    "gridproof.plugins",
)
_IMPORTED_LATE = (
    *("alembic.command", "alembic.config", "psycopg", "redis", "uvloop"),
    *("sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
    *("celery.app.amqp", "celery.app.log", "celery.concurrency.solo", "kombu.transport.redis"),
    *("celery.app.control", "celery.app.events", "celery.backends.base", "celery.events"),
    *("celery.worker.components", "celery.worker.strategy", "numpy.ma", "httpcore"),
    *("uvicorn.protocols.http.h11_impl", "anyio.streams.tls", "encodings.idna"),
)

_server = _status = None


class ForkServer:
    """While this is entered, `popen` and plug-ins use it. It starts when it is first needed."""

    def __init__(self, folder):
        self.folder, self.env, self.process = Path(folder), _read_at_start(os.environ), None
        self.address, self.is_started = str(self.folder / "socket"), False
        self._starting = threading.Lock()

    def __enter__(self):
        global _server
        _server, subprocess.Popen = self, _ForkingPopen
        return self

    def __exit__(self, *_):
        subprocess.Popen = _ForkingPopen.__base__
        if self.process:
            self.process.communicate()  # it ends when its stdin closes, also if the tests crash

    def start(self):
        with self._starting:
            if self.is_started:
                return
            self.is_started = True
            with socket.create_server(self.address, family=socket.AF_UNIX) as listener:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", __file__, self.folder, "serve", str(listener.fileno())],
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # threads do not survive a fork
                    stdin=subprocess.PIPE,
                    pass_fds=[listener.fileno()],
                    process_group=0,
                )

    def connect(self):
        self.start()
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(self.address)
        return connection


class Forked:
    """The part of `subprocess.Popen` that the tests, the supervisor and plug-ins use."""

    def __init__(
        self, args, *, env, stdin, stdout, stderr=None, cwd=None, process_group=None, pass_fds=()
    ):
        self.args, self.returncode, self.stdin, self.stdout = args, None, None, None
        with contextlib.ExitStack() as opened:
            if stdin == subprocess.PIPE:
                reading, writing = os.pipe()
                stdin, self.stdin = (
                    opened.enter_context(os.fdopen(reading)),
                    os.fdopen(writing, "wb"),
                )
            elif stdin == subprocess.DEVNULL:
                stdin = opened.enter_context(Path(os.devnull).open())
            if stdout == subprocess.PIPE:
                reading, writing = os.pipe()
                stdout = opened.enter_context(os.fdopen(writing, "wb"))
                self.stdout = os.fdopen(reading, "rb")
            request = {"args": args, "env": dict(env), "cwd": str(cwd or Path.cwd())}
            request["group"] = os.getpgrp() if process_group is None else process_group
            files = [stdin.fileno(), stdout.fileno(), stderr.fileno() if stderr else 2, *pass_fds]
            self._connection = _server.connect()
            socket.send_fds(self._connection, [b"!"], files)
            self._connection.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._receive()
        assert self.pid > 0, "The fork server has ended."
        with (_server.folder / f"started-by-{os.getpid()}").open("a") as file:
            print(self.pid, file=file)
        self._ended = threading.Event()
        threading.Thread(target=self._await_end, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pipe in filter(None, (self.stdout, self.stdin)):
            pipe.close()
        self.wait()

    def wait(self, timeout=None):
        if not self._ended.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _await_end(self):
        with self._connection:
            self.returncode = self._receive()
        self._ended.set()

    def _receive(self):
        """When the fork server ends, it kills what it has started."""
        number = self._connection.recv(4, socket.MSG_WAITALL)
        return int.from_bytes(number, signed=True) if number else -signal.SIGKILL


class _ForkingPopen(subprocess.Popen):
    """Stands in for `subprocess.Popen`, so that workers and plug-ins' processes are forked too."""

    def __new__(cls, args, *more, **options):
        env = options.get("env", os.environ)
        if _is_started_by_gridproof(args) and _can_fork(args, env):
            return Forked(args, **options | {"env": env})
        return super().__new__(cls)


def popen(args, *, env, **options):
    """`subprocess.Popen`, by way of a fork where that makes no difference."""
    forks = _can_fork(args, env) and options.keys() <= {"stdin", "stdout", "stderr", "cwd"}
    return (Forked if forks else subprocess.Popen)(args, env=env, **options)


def search_path(env):
    """A PATH on which a shell finds our Python, and a `gridproof` that is forked if it can be."""
    folders = [str(Path(GRIDPROOF).parent), env["PATH"]]
    if _can_fork([GRIDPROOF], env):
        _server.start()
        relay = shlex.join([sys.executable, "-P", __file__, str(_server.folder), "run"])
        (_server.folder / "gridproof").write_text(f'#!/bin/sh\nexec {relay} "$@"\n')
        (_server.folder / "gridproof").chmod(0o755)
        folders.insert(0, str(_server.folder))
    return os.pathsep.join(folders)


def started_by(pid):
    """The live processes that would be its children, had they not been forked."""
    import psutil  # Each command in a shell runs this file, and should start quickly.

    record = _server and _server.folder / f"started-by-{pid}"
    for number in record.read_text().split() if record and record.exists() else ():
        with contextlib.suppress(psutil.NoSuchProcess):
            # The id of one that has ended may have gone to a stranger.
            if (process := psutil.Process(int(number))).ppid() == _server.process.pid:
                yield process


def _can_fork(args, env):
    is_ours = args[0] == GRIDPROOF or _is_started_by_gridproof(args)
    wanted = _server and not env.get("GRIDPROOF_TEST_COLD")
    return is_ours and wanted and _read_at_start(env) == _server.env


def _is_started_by_gridproof(args):
    return isinstance(args, list | tuple) and list(args[: len(_WORKER)]) in (_WORKER, _PLUGIN)


def _read_at_start(env):
    names = {name for name in env if name.startswith(_READ_AT_START)} - set(_SET_AFTER_FORK)
    return {name: env[name] for name in names}


# The rest runs in the fork server, and in the processes that it forks.


def _load_everything():
    gc.disable()
    for name in _IMPORTED_LATE:
        importlib.import_module(name)
    for name in _PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)

    from gridproof import registry
    from gridproof.engine import kernels

    kernels.load([*registry.BUILTIN.values()], on_compile=lambda _: None)
    gc.freeze()  # a collection would otherwise copy every page into each fork
    gc.enable()


def _serve(listener):
    """Return only in a forked process, with what it is to become."""
    running = {}
    wakeups, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([listener, wakeups, sys.stdin], [], [])[0]):
        if wakeups in ready:
            wakeups.recv(4096)
            while running and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with running.pop(ended[0]) as connection:
                    _send(connection, os.waitstatus_to_exitcode(ended[1]))
        if listener in ready:
            connection, _ = listener.accept()
            files = socket.recv_fds(connection, 1, 4)[1]
            with connection.makefile() as stream:
                request = stream.readline()
            if not request.endswith("\n"):  # its sender was killed
                continue
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in (listener, wakeups, waker, connection, *running.values()):
                    each.close()
                return json.loads(request) | {"files": files}
            running[pid] = connection
            _send(connection, pid)
            for file in files:
                os.close(file)
    for pid in running:
        os.kill(pid, signal.SIGKILL)
    os._exit(0)


def _send(connection, number):
    with contextlib.suppress(OSError):  # nobody is waiting any more
        connection.sendall(number.to_bytes(4, signed=True))


def _become(args, env, cwd, group, files):
    """Do what starting a new Python would have done, and run the program."""
    for number, file in enumerate(files[:3]):
        os.dup2(file, number)
        os.close(file)
    if passed := files[3:]:  # A plug-in's last argument is this file's number, which has changed.
        args[-1] = str(*passed)
    sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", 1 if env.get("PYTHONUNBUFFERED") else -1, closefd=False)
    sys.stderr = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    os.setpgid(0, group)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    subprocess.Popen = _ForkingPopen

    is_command = args[0] == GRIDPROOF
    sys.orig_argv = [sys.executable, *args] if is_command else args
    sys.argv = args if is_command else args[len(_PYTHON) :]
    sys.dont_write_bytecode = bool(env.get("PYTHONDONTWRITEBYTECODE"))
    if env.get("PYTHONPATH"):
        sys.path[:0] = env["PYTHONPATH"].split(os.pathsep)
        sys.modules.pop("sitecustomize", None)
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    if is_command:
        runpy.run_path(GRIDPROOF, run_name="__main__")
    else:
        sys.modules.pop("gridproof.plugins.host")  # runpy warns of a module that is loaded already.
        runpy.run_module(sys.argv[0], run_name="__main__")


def _exit_quickly():
    """Taking all the modules apart would copy their pages, and cost more than most commands."""
    if isinstance(_status, int):
        with contextlib.suppress(OSError, ValueError):  # Python then reports it in its own way.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(_status)


if __name__ == "__main__":
    folder, task, *words = sys.argv[1:]
    _server = ForkServer(folder)
    _server.is_started = True
    if task == "run":
        streams = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
        sys.exit(Forked([GRIDPROOF, *words], env=os.environ, **streams).wait())
    atexit.register(_exit_quickly)  # What is registered first runs last.
    _load_everything()
    try:
        _become(**_serve(socket.socket(fileno=int(words[0]))))
    except SystemExit as end:
        _status = end.code
        raise
