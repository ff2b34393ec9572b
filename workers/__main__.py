"""`python -m workers NAME [--judge]` is one worker process. A supervisor starts it."""

import gc
import sys

gc.set_threshold(10_000)  # The imports make many objects and little garbage.

from workers.runtime.worker import main  # noqa: E402

main(*sys.argv[1:])
