"""Judge a Topcoder-style class.

Topcoder starts a process for every case, so a class may leave its globals in any state. That is
too slow for a million cases. So many cases share a process, and only what is accepted there counts.
Every other case runs again in a fresh process, which has the last word.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from gridproof.findings.findings import Findings
from gridproof.judge.driver import Driver
from gridproof.judge.limits import Limits
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Run, instance_at


@dataclass
class TopcoderClass:
    tasks_per_core: ClassVar[int] = 8

    driver_command: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace
    _can_share: bool = True
    _drivers: dict[int, Driver] = field(default_factory=dict)

    def judge(self, runs: Sequence[Run]) -> Iterator[Findings]:
        driver = self._own_driver()
        for run in runs:
            if self._can_share and run.instances > 1:
                yield from self._together(driver, run)
            else:
                yield from (self._alone(driver, run, number) for number in run.numbers)

    def _own_driver(self) -> Driver:
        """Each thread keeps one. It only forks and never runs a case, so it stays fresh."""
        thread = threading.get_ident()
        if thread not in self._drivers:
            driver = Driver(self.driver_command, self.limits, self.workspace)
            self._drivers[thread] = self.workspace.cleanup.enter_context(driver)
        return self._drivers[thread]

    def _together(self, driver: Driver, run: Run) -> Iterator[Findings]:
        blocks, _ = driver.answer(self.referee.puzzle, run)
        suspects = self.referee.suspects(run, blocks)
        yield self.referee.accept(run, run.instances - len(suspects))
        confirmed = False
        for number in suspects:
            findings = self._alone(driver, run, number)
            confirmed |= not findings.accepted
            yield findings
        if suspects and not confirmed:
            self._can_share = False  # From here on, most cases would only run twice.
            yield Findings(details={"keeps_state": True})

    def _alone(self, driver: Driver, run: Run, number: int) -> Findings:
        puzzle = self.referee.puzzle
        blocks, fault = driver.answer(puzzle, Run(run.R, run.C, number, number + 1))
        return self.referee.rule(instance_at(puzzle, run.R, run.C, number), fault or blocks[0][0])
