"""Repeat a duty in a thread of its own, whatever goes wrong in one of its turns."""

import logging
import threading
from collections.abc import Callable
from typing import Self

from gridproof.errors import GridproofError

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 2


class Duty:
    """It runs inside a `with` block, or from `start` until the process ends.

    With `last_turn`, it is performed once more when it is stopped.
    """

    def __init__(
        self, name: str, seconds: float, perform: Callable[[], object], last_turn: bool = False
    ) -> None:
        self._name, self._seconds, self._perform = name, seconds, perform
        self._last_turn = last_turn
        self._woken, self._stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._logged: str | None = None

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Take the next turn now."""
        self._woken.set()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self.wake()
        self._thread.join(_SHUTDOWN_SECONDS)

    def _repeat(self) -> None:
        while not self._stopping:
            self._take_turn()
            self._woken.wait(self._seconds)
            self._woken.clear()
        if self._last_turn:
            self._take_turn()

    def _take_turn(self) -> None:
        """No error may end the thread, or its process would look healthy and do nothing."""
        try:
            self._perform()
            self._logged = None
        except Exception as error:
            if str(error) == self._logged:  # An outage is logged once, and not on every turn.
                return
            if isinstance(error, GridproofError):
                log.warning("The %s thread has to wait. %s", self._name, error)
            else:
                log.exception("The %s thread failed, and tries again.", self._name)
            self._logged = str(error)
