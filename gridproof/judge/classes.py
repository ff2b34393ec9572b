"""Judge a Topcoder-style class.

Topcoder starts a process for every case, so a class may leave its globals in any state. That is
too slow for a million cases. So many cases share a process, and only what is accepted there counts.
Every other case runs again in a fresh process, which has the last word.
"""

import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

from gridproof.findings.untyped import Findings
from gridproof.judge.driver import Driver
from gridproof.judge.limits import Limits
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Run, instance_at


@dataclass
class TopcoderClass:
    command: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace
    _can_share: bool = True
    _drivers: dict[int, Driver] = field(default_factory=dict)

    def load(self) -> None:
        self._own_driver().start()

    def close(self) -> None:
        while self._drivers:
            self._drivers.popitem()[1].stop()

    def judge(self, runs: Sequence[Run]) -> Generator[Findings, None, None]:
        driver = self._own_driver()
        for run in runs:
            while self._can_share and run.instances > 1:
                run = run._replace(start=(yield from self._together(driver, run)))
            yield from (self._alone(driver, run, number) for number in run.numbers)

    def _own_driver(self) -> Driver:
        """Each thread keeps one. It only forks and never runs a case, so it stays fresh."""
        thread = threading.get_ident()
        if thread not in self._drivers:
            self._drivers[thread] = Driver(self.command, self.limits, self.workspace)
        return self._drivers[thread]

    def _together(self, driver: Driver, run: Run) -> Generator[Findings, None, int]:
        """Judge as much of `run` as one process gets through, and return the next number."""
        puzzle = self.referee.puzzle
        reply = driver.answer(puzzle, run)
        answered = run._replace(stop=run.start + reply.count)
        suspects = self.referee.suspects(answered, reply.blocks)
        if (
            reply.fault
        ):  # It may have struck on any case whose answer is missing, or after the last.
            first_unsure = min(answered.stop, run.stop - 1)
            suspects = sorted({*suspects, *range(first_unsure, run.stop)})

        slowest = instance_at(puzzle, run.R, run.C, run.start + reply.slowest), reply.seconds
        start, confirmed, explained = run.start, False, False
        for number in suspects:
            if start < number:
                yield self.referee.accept(run, number - start, slowest)
            findings, start = self._alone(driver, run, number), number + 1
            passes = bool(findings.accepted) and not findings.listed("refuted")
            confirmed |= not passes
            explained |= not passes and number >= answered.stop
            if number == suspects[-1] and not confirmed:
                self._can_share = False  # From here on, most cases would only run twice.
                findings.details["keeps_state"] = True
            yield findings
            if explained and passes:
                return start  # The fault lies behind us, so the rest can share a process again.
        if start < answered.stop:
            yield self.referee.accept(run, answered.stop - start, slowest)
        return max(start, answered.stop)

    def _alone(self, driver: Driver, run: Run, number: int) -> Findings:
        puzzle = self.referee.puzzle
        reply = driver.answer(puzzle, Run(run.R, run.C, number, number + 1))
        params = instance_at(puzzle, run.R, run.C, number)
        return self.referee.rule(params, reply.fault or reply.blocks[0][0], reply.seconds)
