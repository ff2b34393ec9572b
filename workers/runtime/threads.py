"""Background threads that cannot die unnoticed."""

import logging
import threading
from collections.abc import Callable

from tenacity import RetryCallState, Retrying, wait_exponential

log = logging.getLogger(__name__)


def start(name: str, target: Callable[[], object]) -> threading.Thread:
    """Run `target` in a daemon thread until it returns. If it raises, log why and call it again.

    A process that lost its heartbeat or its scheduler would look healthy and do nothing.
    """

    def report(state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        log.error("The %s thread failed, and starts again.", name, exc_info=error)

    retrying = Retrying(wait=wait_exponential(multiplier=0.25, max=4), before_sleep=report)
    thread = threading.Thread(target=retrying, args=(target,), name=name, daemon=True)
    thread.start()
    return thread
