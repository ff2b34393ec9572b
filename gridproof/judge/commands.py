"""Judge a command that reads the parameters on stdin and prints the answer."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from gridproof.findings.findings import Findings
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Params, Run, size_of


@dataclass(frozen=True)
class Command:
    """A process per case. All that it prints is the answer."""

    tasks_per_core: ClassVar[int] = 64

    words: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace

    def judge(self, runs: Sequence[Run]) -> Iterator[Findings]:
        return (self._alone(params) for params in self._cases(runs))

    def _cases(self, runs: Sequence[Run]) -> list[Params]:
        return [params for run in runs for params in run.cases(self.referee.puzzle)]

    def _start(self, cases: Iterable[Params]) -> Process:
        lines = "".join(" ".join(map(str, params.values())) + "\n" for params in cases)
        process = Process(self.words, self.limits, self.workspace)
        process.send(lines.encode(), last=True)
        return process

    def _alone(self, params: Params) -> Findings:
        try:
            with self._start([params]) as process:
                process.begin_case(math.prod(size_of(params)))
                process.finish()
        except Fault as fault:
            return self.referee.rule(params, fault)
        return self.referee.rule(params, bytes(process.stdout))


class BatchCommand(Command):
    """One process for a whole task: a line in and a line out for each case.

    It gets all its input at once, so it need not flush. Unlike a class, it has agreed to run many
    cases, and a failure counts even if that case passes on its own.
    """

    tasks_per_core: ClassVar[int] = 1

    def judge(self, runs: Sequence[Run]) -> Iterator[Findings]:
        waiting = deque(self._cases(runs))
        while waiting:
            try:
                yield from self._until_rejected(waiting)
            except Fault as fault:
                yield from self._trace(fault, waiting)

    def _until_rejected(self, waiting: deque[Params]) -> Iterator[Findings]:
        with self._start(waiting) as process:
            while waiting:
                line = _next_line(process, waiting[0], last=len(waiting) == 1)
                params = waiting.popleft()
                findings = self.referee.rule(params, line)
                if findings.rejected:
                    break
                yield findings
        if findings.rejected:
            yield findings if self._alone(params).rejected else _only_in_a_batch(findings)

    def _trace(self, fault: Fault, waiting: deque[Params]) -> list[Findings]:
        """Find the case at fault by running cases alone, or else blame the first unanswered one."""
        unanswered = _only_in_a_batch(self.referee.rule(waiting[0], fault))
        # Answers that were not flushed die with a process, so its last case may lie far ahead.
        reach = 1 if fault.code == "malformed" else len(waiting)
        found: list[Findings] = []
        for _ in range(reach):
            found.append(self._alone(waiting.popleft()))
            if found[-1].rejected:
                return found
        return [unanswered, *found[1:]]


def _only_in_a_batch(findings: Findings) -> Findings:
    (failure,) = findings.listed("failures")
    failure["message"] += " The case passes on its own, but not in a batch."
    failure["needs_other_cases"] = True
    return findings


def _next_line(process: Process, params: Params, *, last: bool) -> bytes:
    """The last answer counts only if the program then ends well, with nothing more to say."""
    printed, searched = process.stdout, 0
    process.begin_case(math.prod(size_of(params)))
    while (end := printed.find(b"\n", searched)) < 0:
        searched = len(printed)
        if not process.read():
            process.finish()
            if not printed:
                raise process.fault("malformed", "Its output ended before this case's line.")
            end = len(printed)
            break
    if last:
        process.finish()
        if printed[end:].strip():
            raise process.fault("malformed", "It printed more lines than there are cases.")
    return bytes(process.take(end + 1))
