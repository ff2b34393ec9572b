"""Judge a Topcoder-style class.

Topcoder starts a process for every case, so a class may leave its globals in any state. That is
too slow for a million cases. So many cases share a process, and only what is accepted there counts.
Every other case runs again in a fresh process, which has the last word.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from gridproof.judge.driver import Driver
from gridproof.judge.findings import Accepted, Finding, Rejected, Ruling, Unconfirmed
from gridproof.judge.limits import Limits
from gridproof.judge.plan import Stretch, Task
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import instance_at


@dataclass
class TopcoderClass:
    tasks_per_core: ClassVar[int] = 8

    driver_command: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace
    _can_share: bool = True
    _drivers: dict[int, Driver] = field(default_factory=dict)

    def judge(self, task: Task) -> Iterator[Finding]:
        driver = self._own_driver()
        for stretch in task:
            if self._can_share and len(stretch.indices) > 1:
                yield from self._together(driver, stretch)
            else:
                yield from (self._alone(driver, stretch, index) for index in stretch.indices)

    def _own_driver(self) -> Driver:
        """Each thread keeps one. It only forks and never runs a case, so it stays fresh."""
        thread = threading.get_ident()
        if thread not in self._drivers:
            driver = Driver(self.driver_command, self.limits, self.workspace)
            self._drivers[thread] = self.workspace.cleanup.enter_context(driver)
        return self._drivers[thread]

    def _together(self, driver: Driver, stretch: Stretch) -> Iterator[Finding]:
        blocks, _ = driver.run(stretch)
        suspects = self.referee.suspects(stretch, blocks)
        yield Accepted(stretch.R, stretch.C, len(stretch.indices) - len(suspects))
        confirmed = False
        for index in suspects:
            finding = self._alone(driver, stretch, index)
            confirmed |= not isinstance(finding, Accepted)
            yield finding
        if suspects and not confirmed:
            self._can_share = False  # from here on, most cases would only run twice
            yield Unconfirmed()

    def _alone(self, driver: Driver, stretch: Stretch, index: int) -> Ruling:
        params = instance_at(self.referee.puzzle, stretch.R, stretch.C, index)
        blocks, fault = driver.run(replace(stretch, indices=range(index, index + 1)))
        return Rejected.of(params, fault) if fault else self.referee.rule(params, blocks[0][0])
