"""A process that waits for the judge to end, however it ends, and then cleans up after it.

The judge kills each solution itself. That leaves those that broke away into a session of their
own, and all of them if the judge is killed. Both kinds still carry the run's mark.
"""

import shutil
import sys
import time
from contextlib import suppress

import psutil

#: The environment variable that every process of a run inherits.
MARK = "GRIDPROOF_JUDGE_RUN"


def main(mark: str, folder: str) -> None:
    sys.stdin.read()  # only the judge holds the other end
    while _kill_marked(mark):
        time.sleep(0.01)
    shutil.rmtree(folder, ignore_errors=True)


def _kill_marked(mark: str) -> bool:
    started, found = psutil.Process().create_time(), False
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= started and process.environ().get(MARK) == mark:
                process.kill()
                found = True
    return found


if __name__ == "__main__":
    main(*sys.argv[1:])
