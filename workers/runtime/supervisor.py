"""Keep a number of worker processes running, and account for each one that dies."""

import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from gridproof.errors import GridproofError
from gridproof.settings.model import Settings
from workers.queue.duties import Duty

log = logging.getLogger(__name__)

_STOP_SECONDS = 9
_RESTART_SECONDS = 0.05
_MAX_PAUSE_SECONDS = 4


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 8)


class Supervisor:
    def __init__(
        self, settings: Settings, log_file: IO[str] | None = None, judge: bool = False
    ) -> None:
        """With `judge`, the workers also run uploaded solutions, in the sandbox."""
        #: How many workers in a row have exited with an error of their own.
        self.failed_starts = 0
        self._settings, self._log_file = settings, log_file
        self.judge = judge
        self._children: set[subprocess.Popen[bytes]] = set()
        self._stopping = threading.Event()
        self._changing = threading.Lock()

    @contextmanager
    def running(self, count: int) -> Iterator["Supervisor"]:
        with ExitStack() as stack:
            for _ in range(count):
                stack.enter_context(Duty("supervisor", _RESTART_SECONDS, self._keep_one))
            stack.callback(self._stop_workers)
            yield self

    def _stop_workers(self) -> None:
        with self._changing:
            self._stopping.set()
            children = list(self._children)
        for child in children:
            child.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(deadline - time.monotonic())
            child.kill()

    def _keep_one(self) -> None:
        """Run one worker until it ends. The more have failed in a row, the longer the pause."""
        name = f"w-{secrets.token_hex(4)}"
        status = self._run_worker(name)
        self.failed_starts = self.failed_starts + 1 if status > 0 else 0
        if status != 0 and not self._stopping.is_set():
            self._account_for(name, status)
        self._stopping.wait(min(self.failed_starts / 2, _MAX_PAUSE_SECONDS))

    def _run_worker(self, name: str) -> int:
        with self._changing:
            if self._stopping.is_set():
                return 0
            child = subprocess.Popen(
                # -P keeps the user's own db.py or services/ off the path.
                [sys.executable, "-P", "-m", "workers", name, *["--judge"] * self.judge],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},  # NumPy's idle threads spin.
                stdin=subprocess.PIPE,  # It closes however this process ends.
                stdout=self._log_file or sys.stderr,
                stderr=self._log_file,
                process_group=0,  # Ctrl-C reaches only this process, which drains the workers.
            )
            self._children.add(child)
        with child:
            status = child.wait()
        with self._changing:
            self._children.remove(child)
        return status

    def _account_for(self, name: str, status: int) -> None:
        # These imports are deferred, so that workers can start before SQLAlchemy has loaded.
        from db.connection.database import Database
        from workers.queue.recovery import requeue_from_dead

        how = (
            f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
        )
        cause = f"Its worker died with {how}."
        log.warning("Worker %s died with %s. Starting another.", name, how)
        try:
            with Database(self._settings) as database:
                requeue_from_dead(database, self._settings, name, cause)
        except GridproofError as error:
            log.warning("Its lease will have to run out. %s", error)
