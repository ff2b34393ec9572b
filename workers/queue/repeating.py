"""Repeat a duty that may be slow in a thread of its own, so that it delays no job."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gridproof.errors import GridproofError
from workers.runtime import threads

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 2


@contextmanager
def repeating(name: str, seconds: float, perform: Callable[[], object]) -> Iterator[None]:
    """The last turn is at the end, so that a server that lives for one command also takes one."""
    stopping = threading.Event()

    def run() -> None:
        logged = None
        while True:
            is_last = stopping.is_set()
            try:
                perform()
                logged = None
            except GridproofError as error:  # an outage is logged once, and not on every turn
                if logged != (logged := str(error)):
                    log.warning("The %s thread has to wait. %s", name, error)
            if is_last:
                return
            stopping.wait(seconds)

    thread = threads.start(name, run)
    try:
        yield
    finally:
        stopping.set()
        thread.join(_SHUTDOWN_SECONDS)
