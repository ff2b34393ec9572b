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
from contextlib import contextmanager
from typing import IO

from gridproof.errors import GridproofError
from gridproof.settings import Settings
from workers.runtime import threads

log = logging.getLogger(__name__)

_STOP_SECONDS = 9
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
        self._flags = ["--judge"] if judge else []
        self._children: set[subprocess.Popen[bytes]] = set()
        self._stopping = threading.Event()
        self._changing = threading.Lock()

    @contextmanager
    def running(self, count: int) -> Iterator["Supervisor"]:
        keepers = []
        try:
            for _ in range(count):
                keepers.append(threads.start("supervisor", self._keep_one))
            yield self
        finally:
            for number, seconds in ((signal.SIGTERM, _STOP_SECONDS), (signal.SIGKILL, 2)):
                with self._changing:
                    self._stopping.set()
                    for child in self._children:
                        child.send_signal(number)
                deadline = time.monotonic() + seconds
                for keeper in keepers:
                    keeper.join(deadline - time.monotonic())

    def _keep_one(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            name, began = f"w-{secrets.token_hex(4)}", time.monotonic()
            status = self._run_worker(name)
            self.failed_starts = self.failed_starts + 1 if status > 0 else 0
            if status != 0 and not self._stopping.is_set():
                self._account_for(name, status)
            crash_loop = status > 0 and time.monotonic() - began < 30
            pause = min(2 * pause + 0.25, _MAX_PAUSE_SECONDS) if crash_loop else 0

    def _run_worker(self, name: str) -> int:
        with self._changing:
            if self._stopping.is_set():
                return 0
            child = subprocess.Popen(
                # -P keeps the user's own db.py or services/ off the path.
                [sys.executable, "-P", "-m", "workers", name, *self._flags],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},  # NumPy's idle threads spin
                stdin=subprocess.PIPE,  # closes when we die, however we die
                stdout=self._log_file or sys.stderr,
                stderr=self._log_file,
                process_group=0,  # Ctrl-C reaches us alone, and we drain the workers
            )
            self._children.add(child)
        with child:
            status = child.wait()
        with self._changing:
            self._children.remove(child)
        return status

    def _account_for(self, name: str, status: int) -> None:
        # Deferred, so that workers can be started before SQLAlchemy has been imported.
        from db.connection.database import Database
        from workers.queue.recovery import recover_from_death

        how = (
            f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
        )
        cause = f"Its worker died with {how}."
        log.warning("Worker %s died with %s. Starting another.", name, how)
        try:
            with Database(self._settings) as database:
                recover_from_death(database, self._settings, name, cause)
        except GridproofError as error:
            log.warning("Its lease will have to run out. %s", error)
