"""Strike running jobs with random faults, and check the promise after each round of them.

Every job must finish by itself, within 20 s of the end of its faults, with the report of an
undisturbed run and one commit for each shard. Meanwhile every request must end within 10 s, with
an answer or 503. All settings are the defaults.
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import soak_faults
from benchmarks.soak_jobs import Caller, Jobs
from benchmarks.soak_target import Servers, Target
from tests.support.stack import Stack

RECOVERY_SECONDS = 20
REQUEST_SECONDS = 10


class Soak:
    def __init__(self, target: Target) -> None:
        self._target, self._jobs = target, Jobs(target)
        self._caller = Caller(target.stack.url)
        self._recoveries: dict[str, list[float]] = defaultdict(list)
        self._struck: Counter[str] = Counter()  # faults, by the kinds of job that were open
        self._began = time.monotonic()

    @property
    def faults(self) -> int:
        return sum(map(len, self._recoveries.values()))

    def run(self, faults: int, minutes: float) -> None:
        with self._caller.calling():
            while self.faults < faults or time.monotonic() < self._began + 60 * minutes:
                self._round()
        self._jobs.audit()
        assert "thread failed" not in self._target.stack.logs()
        assert max(map(max, self._recoveries.values())) <= RECOVERY_SECONDS
        assert self._caller.longest <= REQUEST_SECONDS

    def table(self) -> str:
        lines = ["| fault | strikes | median recovery | longest |", "| --- | --- | --- | --- |"]
        for name, seconds in sorted(self._recoveries.items()):
            figures = f"{len(seconds)} | {median(seconds):.1f} s | {max(seconds):.1f} s"
            lines.append(f"| {name} | {figures} |")
        minutes = (time.monotonic() - self._began) / 60
        lines.append(
            f"\n{self.faults} faults of {len(self._recoveries)} kinds in {minutes:.1f} min"
        )
        for kind, checked in sorted(self._jobs.checked.items()):
            lines.append(f"{checked} {kind} jobs, open during {self._struck[kind]} faults")
        lines.append(f"{self._caller.calls} requests, the longest {self._caller.longest:.1f} s")
        return "\n".join(lines)

    def _round(self) -> None:
        target, jobs = self._target, self._jobs
        faults = soak_faults.draw(target)
        with target.slowed():
            for fault in faults:
                self._struck.update(jobs.keep_in_flight())
                print(fault.__name__, end=" ", file=sys.stderr, flush=True)
                fault(target, jobs)
        ended = time.monotonic()
        jobs.await_all()
        seconds = time.monotonic() - ended
        print(f"→ {seconds:.1f} s at load {os.getloadavg()[0]:.1f}", file=sys.stderr, flush=True)
        jobs.check_all()
        assert not self._caller.errors, self._caller.errors
        for fault in faults:
            self._recoveries[fault.__name__].append(seconds)
        target.stop_other_version()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500, help="how many, at least")
    parser.add_argument("--minutes", type=float, default=0, help="for how long, at least")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedded", action="store_true", help="SQLite, not PostgreSQL and Redis")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))

    folder = Path(tempfile.mkdtemp(prefix="gridproof-soak-"))
    print(f"The logs are in {folder}, which is kept unless the run passes.", file=sys.stderr)
    with ExitStack() as running:
        servers = None if arguments.embedded else Servers(running)
        stack = running.enter_context(Stack(folder))
        soak = Soak(Target(stack, servers, random.Random(arguments.seed)))
        try:
            soak.run(arguments.faults, arguments.minutes)
        finally:
            print(soak.table(), flush=True)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
